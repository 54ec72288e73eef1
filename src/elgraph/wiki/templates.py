"""Templates: where they end, their arguments, and the text that common inline ones show."""

import re
from collections.abc import Callable

MAX_DEPTH = 12


def _nested_template() -> str:
    """Nothing backtracks and depth is bounded, so no character is read more than MAX_DEPTH times."""
    inner = ""
    for _ in range(MAX_DEPTH):
        pattern = r"\{\{[^{}]*+(?:(?:" + inner + r"\{(?!\{)|\}(?!\}))[^{}]*+)*+\}\}"
        inner = pattern + "|"
    return pattern


_TEMPLATE = _nested_template()
TEMPLATE = re.compile(f"({_TEMPLATE})")
_ARGUMENT = re.compile(r"\|((?:[^|\[{]++|\[\[[^\[\]]*+\]\]|" + _TEMPLATE + r"|[\[{])*+)")
_NAMED = re.compile(r"([^=\[{<]*+)=")


def template_name(template: str) -> str:
    return template[2:-2].partition("|")[0].strip().lower().replace("_", " ")


def arguments(template: str) -> list[str]:
    return _ARGUMENT.findall(template, 2, len(template) - 2)


def _positional(template: str) -> list[str]:
    values = []
    for argument in arguments(template):
        named = _NAMED.match(argument)
        if not named:
            values.append(argument.strip())
        elif named[1].strip() in ("1", "2", "text", "quote"):
            values.append(argument[named.end() :].strip())
    return values


def _measure(values: list[str]) -> str:
    is_range = len(values) > 3 and values[2][:1].isdigit() and len(values[1]) <= 3
    return " ".join(values[: 4 if is_range else 2])


def _ship(values: list[str]) -> str:
    """A prefix, a name, and what tells ships of that name apart."""
    name = " ".join(values[:2])
    # Shown twice, templates inside the name would double the text at each level of nesting.
    if "{" in name:
        return name
    return f"[[{name} ({values[2]})|{name}]]" if any(values[2:3]) else f"[[{name}]]"


def _ship_with(prefix: str) -> Callable[[list[str]], str]:
    return lambda values: _ship([prefix, *values])


def _each(names: str, show: Callable[[list[str]], str]) -> dict[str, Callable[[list[str]], str]]:
    return dict.fromkeys(names.split(","), show)


_SIGNS = {
    **dict.fromkeys(["snd", "spnd", "sndash", "spaced ndash", "spaced en dash"], " – "),
    **dict.fromkeys(["nbsp", "spaces", "thinsp", "-", "clear"], " "),
    **dict.fromkeys(["·", "•", "dot", "middot"], " · "),
    **dict.fromkeys(["ndash", "en dash", "--"], "–"),
    **dict.fromkeys(["mdash", "em dash"], "—"),
    **dict.fromkeys(["'", "`"], "&#39;"),
    "'s": "&#39;s",
    "=": "=",
}
_INLINE = {
    **_each(
        "nowrap,nobr,nobreak,small,smaller,big,large,em,strong,sc,smallcaps,small caps,abbr,tooltip,var,math,"
        "mvar,sup,sub,nihongo,nihongo2,nihongo4,"
        "ill,illm,interlanguage link,interlanguage link multi,flag,flagu,"
        "flagcountry,vanchor,noitalic,nobold,unicode,polytonic,val,quote,blockquote,cquote,quotation,"
        "start date,birth date,death date,birth date and age,death date and age,le,仮リンク",
        lambda values: values[0],
    ),
    **_each(
        "lang,langx,langue,transl,transliteration,script,color,resize,sort,tsl", lambda values: values[-1]
    ),
    **_each("convert,cvt", _measure),
    **_each("date,unité,nombre,sortname", lambda values: " ".join(values[:3])),
    **_each("frac,sfrac,fraction", lambda values: "/".join(values[-2:] if values[1:] else ["1", *values])),
    **_each("hlist,ubl,unbulleted list,plainlist,plain list,flatlist", ", ".join),
    **_each("chem,sic", "".join),
    **_each("circa,c.", lambda values: f"c. {values[0]}"),
    **_each("us$,usd", lambda values: f"US${values[0]}"),
    "as of": lambda values: f"As of {values[0]}",
    **{prefix.lower(): _ship_with(prefix) for prefix in ("USS", "HMS", "HMAS", "SMS", "RMS", "SS", "MV")},
    "ship": _ship,
    **_each("sclass,sclass-,sclass2", lambda values: f"[[{'-class '.join(values[:2])}]]"),
}


def visible_text(name: str, template: str) -> str:
    """The wikitext that a template shows inside a sentence, or "" if it is not known to show any."""
    show = _INLINE.get(name)
    if show is None:
        if name.startswith("formatnum:"):
            return name.removeprefix("formatnum:")
        if not name.startswith(("lang-", "link-")):
            return _SIGNS.get(name, "")
        show = _INLINE["nowrap"]
    values = _positional(template)
    return show(values) if values else ""
