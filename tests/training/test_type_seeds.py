import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from elgraph.entity_types import PERSON, PLACE, TYPES, UNTYPED
from elgraph.languages import rules_of
from elgraph.training.type_seeds import fitting_types, types_by_fields

# Categories of a person, an organisation, a place and a work, as each wiki words them.
CATEGORIES = {
    "en": ["1867 births", "Companies established in 1976", "Rivers of Kenya", "1994 films"],
    "de": ["Geboren 1867", "Unternehmensgründung 1976", "Fluss in Kenia", "Filmtitel 1994"],
    "fr": ["Naissance en 1867", "Entreprise fondée en 1976", "Lac du Kenya", "Film sorti en 1994"],
    "es": ["Nacidos en 1867", "Empresas fundadas en 1976", "Ríos de Kenia", "Películas de 1994"],
    "ru": ["Родившиеся в 1867 году", "Компании США", "Реки Кении", "Фильмы 1994 года"],
    "zh": ["1867年出生", "美國電腦公司", "肯尼亚河流", "1994年電影"],
}


@pytest.mark.parametrize("language", CATEGORIES)
def test_a_plain_category_gives_its_type_and_no_other(language):
    fits = fitting_types(language, category=pa.array([*CATEGORIES[language], "Zorb"]))
    found = [[name for name, fit in zip(TYPES, row, strict=True) if fit] for row in fits]
    assert found == [["person"], ["organisation"], ["place"], ["work"], []]


@pytest.mark.parametrize("language", CATEGORIES)
def test_every_type_has_seeds_and_no_pattern_fits_everything(language):
    assert set(rules_of(language).type_seeds) == set(TYPES)
    blank = dict.fromkeys(["category", "lead", "kind", "title", "field"], pa.array(["", "Zorb"]))
    assert not fitting_types(language, **blank).any()


def test_a_team_or_band_with_a_plural_name_is_an_organisation():
    leads = pa.array(
        ["The Zorb Owls are a professional hockey team based in Ohio.", "Zorbs were a rock band."]
    )
    assert fitting_types("en", lead=leads)[:, TYPES.index("organisation")].all()


def test_a_field_lends_its_type_only_if_many_of_its_values_agree(tmp_path):
    seeds = np.array([PERSON] * 20 + [PLACE] * 20 + [UNTYPED] * 100)
    values = {"coach": [*range(20), 40], "seen": [*range(40), 41], "rare": [0, 1, 42]}
    values["genre"] = [*range(20), *range(50, 140)]
    facts = [{"relation": field, "target": target} for field in values for target in values[field]]
    pq.write_table(pa.Table.from_pylist(facts), tmp_path / "facts.parquet")
    assert types_by_fields(tmp_path, seeds)[[40, 41, 42, 50]].tolist() == [PERSON, *[UNTYPED] * 3]


def test_a_stray_value_does_not_get_its_fields_type(tmp_path):
    seeds = np.array([PERSON] * 20 + [UNTYPED] * 2)
    values = {"spouse": range(22), "battles": [21] * 10}
    facts = [{"relation": field, "target": target} for field in values for target in values[field]]
    pq.write_table(pa.Table.from_pylist(facts), tmp_path / "facts.parquet")
    assert types_by_fields(tmp_path, seeds)[20:].tolist() == [PERSON, UNTYPED]
