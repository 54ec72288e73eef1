import pytest

from elgraph.linker.mentions.spelling import number_key, part_keys, spelling


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Darwin’s", "darwin"),
        ("an apple", "apple"),
        ("Dr. Ada Lovelace", "adalovelace"),
        ("Acme Corp.", "acme"),
        ("ACME HOLDINGS", "acme"),
        ("batteries", "battery"),
    ],
)
def test_noise_is_removed(name, key):
    assert key in spelling(name, "en").cleaned


def test_parts_of_names_and_hashtags():
    assert "lincoln" in part_keys("President Lincoln", "en")
    assert "adalovelace" in part_keys("Ada K. Lovelace", "en")
    assert "adalovelace" in part_keys("#AdaLovelaceDay", "en")
    assert "адалавлеис" in part_keys("#АдаЛавлеисДень", "ru")


@pytest.mark.parametrize(
    ("name", "part", "lost"),
    [("King Charles VI", "charlesvi", "kingcharles"), ("Uefa Euro 2024", "euro2024", "uefa")],
)
def test_a_part_keeps_the_numerals_of_its_name(name, part, lost):
    assert part in part_keys(name, "en") and lost not in part_keys(name, "en")


def look_ups(name, language):
    """The keys beside a name's exact one."""
    return {*spelling(name, language).cleaned, *part_keys(name, language), number_key(name, language)}


@pytest.mark.parametrize(
    ("name", "key", "language"),
    [
        ("Dr. Who", "who", "en"),
        ("Darwin’s", "darwin", "en"),
        ("Texans", "texan", "en"),
        ("seven", "7number", "en"),
        ("Die Welt", "welt", "de"),
        ("Les Halles", "halles", "fr"),
        ("Doña Ana", "ana", "es"),
    ],
)
def test_a_rule_runs_in_its_language_and_not_in_one_without_rules(name, key, language):
    def sure_keys(code):
        return look_ups(name, code) if " " not in name else spelling(name, code).cleaned

    assert key in sure_keys(language)
    assert key not in sure_keys("vi")


def test_one_languages_article_is_part_of_a_name_in_another():
    assert spelling("An Giang", "en").cleaned == ("giang",)
    assert spelling("An Giang", "vi").cleaned == ()
    assert spelling("Die Hard", "en").cleaned == spelling("The Hague", "de").cleaned == ()


def test_a_quoted_nickname_may_stand_for_the_given_name_or_be_left_out():
    assert {"adalovelace", "pixlovelace"} <= set(spelling("Ada “Pix” Lovelace", "en").cleaned)
