"""The forms in which people write the names of a catalogue's row."""

import re
from typing import NamedTuple

from elgraph.formats.own_entity import OwnEntity
from elgraph.languages import rules_of
from elgraph.languages.legal_forms import without_legal_forms
from elgraph.wiki.names import name_key, without_qualifier

_SURNAME_FIRST = re.compile(r"([^\s,]+), ([^\s,]+(?: [^\s,]+)?)")


class NameForm(NamedTuple):
    key: str
    text: str
    is_given: bool  # else it is cut from a given name, and may well mean something else


def name_forms(entity: OwnEntity, language: str, *, with_title: bool = True) -> list[NameForm]:
    titles = (entity.title, without_qualifier(entity.title)) if with_title else ()
    given = dict.fromkeys((*titles, *entity.aliases), True)
    forms = dict.fromkeys((form for name in given for form in _shortened(name, language)), False) | given
    if conjunction := rules_of(language).conjunction:
        for form, is_given in list(forms.items()):
            for old, new in ((" & ", f" {conjunction} "), (f" {conjunction} ", " & ")):
                forms.setdefault(form.replace(old, new), is_given)
    return [NameForm(key, form, forms[form]) for form in forms if (key := name_key(form, language))]


def _shortened(name: str, language: str) -> list[str]:
    forms = without_legal_forms(name, language)
    if not forms and (inverted := _SURNAME_FIRST.fullmatch(name)):
        return [f"{inverted[2]} {inverted[1]}"]
    opened = (form for form in (name, *forms) if form.count(" ") > 1)
    return forms + [rules_of(language).opener_pattern.sub("", form) for form in opened]
