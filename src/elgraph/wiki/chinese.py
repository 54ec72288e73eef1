"""Chinese needs word segmentation, and is written in two scripts."""

from collections.abc import Callable
from functools import cache


def is_chinese(language: str) -> bool:
    return language.split("-")[0] in {"zh", "yue", "wuu", "gan", "lzh"} and language != "zh-min-nan"


@cache
def _converter() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def simplify(text: str) -> str:
    """Traditional script as simplified; other text is unchanged."""
    if text.isascii():
        return text
    # OpenCC reads UTF-8 up to the first NUL.
    return _converter()(text.replace("\0", " ").encode(errors="replace").decode())


def segment(text: str) -> list[tuple[int, int]]:
    """The spans of Jieba's words. Its dictionary is in simplified script."""
    import rjieba

    simplified = simplify(text)
    if len(simplified) != len(text):
        simplified = "".join(simplify(character)[:1] or character for character in text)
    return [(start, end) for _, start, end in rjieba.tokenize(simplified)]
