"""Training on tiny generated wikis in other languages, with the paper's preset, and tuning to labels."""

import json
import random

import numpy as np
import pytest

from elgraph import InputError, Linker
from elgraph.build.ingest import ingest, train
from elgraph.formats.labels import GoldDocument, GoldMention
from elgraph.home import Home
from elgraph.linker.calibration import KNOTS, UNTUNED_CURVE, calibrated, fit_curve
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress

QUIET = Progress(enabled=False)
QUICK = TrainingSettings.preset("quick")


def build(folder, server, language, pages, settings):
    xml = "".join(
        f"<page><title>{title}</title><ns>0</ns><id>{number}</id><revision><text>{text}</text></revision></page>\n"
        for number, (title, text) in enumerate(pages.items(), 1)
    )
    dump = folder / "dump.xml"
    dump.write_text(
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">\n<siteinfo>'
        f"<dbname>{language}wiki</dbname><base>https://{language}.wikipedia.org/wiki/A</base></siteinfo>\n"
        f"{xml}</mediawiki>\n",
        encoding="utf-8",
    )
    home = Home.at(folder / "home")
    ingest(home, [str(dump)], server=server, settings=settings, workers=1, progress=QUIET)
    return home


def titles(linker, text, **options):
    return [(link.text, link.title) for link in linker.link(text, **options).links]


def test_chinese_links_across_scripts_with_the_papers_preset(tmp_path, user_server):
    places, pick = ["臺灣", "德國", "长江", "澳門", "韩国"], random.Random(0)
    pages = {
        title: "我们去过[[{}]]，也喜欢[[{}]]。".format(*pick.sample(places, 2))
        for title in [*places, *(f"游记{number}" for number in range(40))]
    }
    settings = TrainingSettings.preset("paper").changed(["scorer_epochs=1", "skipgram_epochs=1"])
    home = build(tmp_path, user_server, "zh", pages, settings)
    with Linker.open(home, server=user_server) as linker:
        assert titles(linker, "他从德国去了長江。", threshold=0) == [("德国", "德國"), ("長江", "长江")]
        assert (
            json.loads((linker.build.models / "models.json").read_text())["settings"]["context_units"] == 288
        )


def test_a_wiki_of_one_page_without_links_still_links(tmp_path, user_server):
    home = build(tmp_path, user_server, "lv", {"Rīga": "Rīga ir pilsēta."}, QUICK)
    with Linker.open(home, server=user_server) as linker:
        assert titles(linker, "mēs braucām uz Rīga un Ogre.") == [("Rīga", "Rīga"), ("Ogre", None)]


def test_tuning_follows_the_users_convention(tmp_path, user_server):
    towns = [
        f"{start}{end}" for start in ("Bar", "Dun", "Kel", "Mor", "Tav") for end in ("ton", "wick", "ford")
    ]
    pages = {}
    for town in towns:
        pages[town] = f"{town} is a town."
        pages[f"{town} (club)"] = f"{town} is a club."
    for number in range(24):
        links = (f"[[{town} (club)|{town}]]" if number % 4 == 0 else f"[[{town}]]" for town in towns)
        pages[f"Diary {number}"] = " ".join(f"We saw {link} today." for link in links)
    home = build(tmp_path, user_server, "en", pages, QUICK)
    # In these labels a town's name always means its club. The last town is not among them.
    gold = [
        GoldDocument(f"{town}{copy}", f"{town} again.", [GoldMention(0, len(town), f"{town} (club)")])
        for town in towns[:-1]
        for copy in range(100)
    ]
    with Linker.open(home, server=user_server) as linker:
        assert titles(linker, "Tavford again.", threshold=0) == [("Tavford", "Tavford")]
        train(home, server=user_server, settings=QUICK, tune=gold, progress=QUIET)
        assert titles(linker, "Tavford again.") == [("Tavford", "Tavford (club)")]


@pytest.mark.parametrize(
    "change", ["colour=1", "dimensions=0", "dimensions=many", "dimensions=inf", "shortlist"]
)
def test_a_bad_setting_is_refused_by_name(change):
    with pytest.raises(InputError, match=change.partition("=")[0]):
        QUICK.changed([change])


def test_a_fitted_curve_recovers_the_true_rate_of_right_answers():
    rng = np.random.default_rng(0)
    probabilities = rng.random(50_000)
    curve = fit_curve(probabilities, rng.random(50_000) < 0.7 * probabilities, KNOTS)
    assert calibrated(np.array([0.3, 0.9]), curve) == pytest.approx([0.21, 0.63], abs=0.04)
    assert fit_curve(np.empty(0), np.empty(0, bool), UNTUNED_CURVE) == list(UNTUNED_CURVE)
