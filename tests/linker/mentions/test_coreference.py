import re

from elgraph.linker.mentions.coreference import LongForm, Shortening, fullest_mentions, long_forms


def forms_in(text, language="en"):
    """Mentions are in square brackets, and those of people in braces."""
    found = list(re.finditer(r"[\[{](.*?)[\]}]", text))
    names, spans = [each[1] for each in found], [each.span(1) for each in found]
    return names, long_forms(names, spans, [0.9 if each[0][0] == "{" else 0.01 for each in found], language)


def fullest(text, language="en"):
    names, forms = forms_in(text, language)
    return [names[at] for at in fullest_mentions(forms)]


def test_a_persons_short_name_takes_the_nearest_earlier_long_one_or_else_the_next():
    assert fullest("{Curie} {Marie Curie} {Curie} {Pierre Curie} {Curie} {Marie}") == [
        *["Marie Curie"] * 3,
        *["Pierre Curie"] * 2,
        "Marie Curie",
    ]


def test_a_surname_follows_its_long_form_in_any_grammatical_case():
    text = "{Фёдора Достоевского} и {Анна Зорина}: о {Достоевском}, с {Зориной}, {Достоевский}, {Зорге}"
    assert fullest(text, "ru")[2:] == ["Фёдора Достоевского", "Анна Зорина", "Фёдора Достоевского", "Зорге"]
    assert fullest("{Ada Roma} and {Rom}")[1] == "Rom"


def test_an_acronym_needs_its_capitals():
    assert fullest("[World Trade Body] met. [WTB] and [Wtb]") == [*["World Trade Body"] * 2, "Wtb"]


def test_a_defined_acronym_may_skip_initials():
    assert fullest("[Royal Dry Goods Office] [DGO] met") == ["Royal Dry Goods Office"] * 2
    assert fullest("[Royal Dry Goods Office] met the [DGO]")[1] == "DGO"


def test_two_letters_are_an_acronym_only_where_the_text_defines_them():
    assert fullest("[Uptown Bank] fell in the [UB]") == ["Uptown Bank", "UB"]
    assert fullest("[Uptown Bank] [UB] fell, and then the [UB] rose") == ["Uptown Bank"] * 3


def test_the_start_of_a_persons_name_may_be_something_else():
    assert fullest("{Paris Hilton} in [Paris]") == ["Paris Hilton", "Paris"]
    assert fullest("{Martin Luther King} read {Martin Luther}")[1] == "Martin Luther"


def test_a_spaced_acronym_is_not_its_own_long_form():
    assert forms_in("[M-G-M] and [M-G-M]")[1] == [LongForm()] * 2


def test_a_part_of_another_kind_of_name_is_only_evidence():
    _, forms = forms_in("[Texas Tech] is in [Texas]")
    assert forms[1] == LongForm(0, "Texas Tech", Shortening.HEAD, is_sure=False)


def test_a_long_form_chapters_away_is_no_long_form():
    assert fullest("{Marie Curie}" + " word" * 20_000 + " {Curie}") == ["Marie Curie", "Curie"]
