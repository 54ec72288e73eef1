"""Training on tiny generated wikis in other languages, and with the paper's preset."""

import json
import random

from small_wikis import QUICK, build, titles

from elgraph import Linker
from elgraph.linker.settings import TrainingSettings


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
        # The language has no seeds.
        assert linker.link("Rīga").links[0].type is None


def test_endings_are_learnt_from_the_wikis_links(tmp_path, user_server):
    stems = ["Бел", "Черн", "Красн", "Зелен", "Север", "Морск", "Лесн", "Горн"]
    pages = {f"{stem}овский": f"Писатель. Книга о [[{stem}овский|{stem}овском]] вышла." for stem in stems}
    pages["Достоевский"] = "Писатель."
    with Linker.open(build(tmp_path, user_server, "ru", pages, QUICK), server=user_server) as linker:
        (link,) = linker.link("Книга о Достоевском вышла.", [(8, 19)], top=3).links
        assert [candidate.title for candidate in link.candidates] == ["Достоевский"]
