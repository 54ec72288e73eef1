"""Legal forms of all countries. A catalogue holds foreign companies, whatever the wiki's language."""

import re
from functools import cache

from elgraph.languages import rules_of

# Full stops and letter case do not matter. A form that is also a word or a surname is left out.
_ABBREVIATIONS = """
AB AG ApS AS A/S ASA BV BVBA Co Corp CV eG eV GmbH Inc KG KGaA KK Kft LLC LLLP LLP LP Lda Ltd Ltda mbH NV
OHG Oy Oyj PC PLC PLLC Pte Pty Pvt SA SAS SARL SE SL SLU SpA SRL sro UG ULC Sdn Bhd JSC OOO
АО ЗАО ОАО ООО ПАО
"""
_WORDS = "Incorporated|Corporation|Company|Limited|Sp\\. ?z ?o\\. ?o"
_ANY = "|".join(r"\.?".join(form) for form in _ABBREVIATIONS.split())
# As in "Acme Pty Ltd" and "Acme GmbH & Co. KG".
_CHAIN = rf"(?:,? (?:& |and )?(?:{_ANY}|{_WORDS})(?!\w)\.?){{1,4}}"
_UNSPACED = "(?:股份)?有限(?:责任|責任)?公司|株式会社"
_OPENING = "(?:АО|ЗАО|ОАО|ООО|ПАО|PT) |株式会社"

LEGAL_FORM = re.compile(f"{_CHAIN}|{_UNSPACED}", re.IGNORECASE)


def without_legal_forms(name: str, language: str) -> list[str]:
    """ "Acme Holdings Ltd" as "Acme Holdings", and as "Acme"."""
    plain = _pattern().sub("", name).strip(' "«»')
    shortest = _language_pattern(language).sub("", plain)
    return [form for form in dict.fromkeys((plain, shortest)) if form and form != name]


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(f"^(?-i:{_OPENING})|(?:{LEGAL_FORM.pattern})$", re.IGNORECASE)


@cache
def _language_pattern(language: str) -> re.Pattern[str]:
    return re.compile(rules_of(language).legal_form_pattern.pattern, re.IGNORECASE)
