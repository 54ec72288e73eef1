"""Finding candidates in wikis that are not English."""

from small_wikis import QUICK, build

from elgraph import Linker


def candidates(linker, name):
    return {candidate.title for candidate in linker.link(name, [(0, len(name))], top=9).links[0].candidates}


def test_near_misses_are_spelt_with_the_wikis_letters(tmp_path, user_server):
    pages = {"Новосибирск": "Город далеко от [[Владивосток]]а.", "Владивосток": "Город у моря."}
    with Linker.open(build(tmp_path, user_server, "ru", pages, QUICK), server=user_server) as linker:
        for name in ("Новасибирск", "Новосибрск", "Новосибирскк", "Новосибирнск"):
            assert candidates(linker, name) == {"Новосибирск"}
        assert candidates(linker, "Новокузнецк") == set()


def test_an_english_article_is_not_cut_from_a_vietnamese_name(tmp_path, user_server):
    # A name that is this well known gets no guesses from its parts either.
    pages = {
        f"Xã {number}": "Một xã thuộc [[An Giang]]." for number in range(QUICK.most_inlinks_for_parts + 1)
    }
    pages |= {"An Giang": "Một tỉnh.", "Giang": "Một họ người."}
    with Linker.open(build(tmp_path, user_server, "vi", pages, QUICK), server=user_server) as linker:
        assert candidates(linker, "An Giang") == {"An Giang"}
        assert "Giang" in candidates(linker, "Giang")
