"""Gold sets whose annotations are in XML and whose texts are files beside it: MSNBC, ACE2004 and IITB."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from elgraph.documents import MAX_DOCUMENT_CHARACTERS, Span
from elgraph.errors import InputError, LimitError
from elgraph.formats.labels import GoldDocument, GoldMention, place, title_of
from elgraph.formats.text_files import read_text


def read_xml(content: str, folder: Path, encoding: str | None) -> list[GoldDocument]:
    """The texts are looked up by name in `folder` and the folders directly in it."""
    files = {file.name: file for file in [*sorted(folder.glob("*/*")), *folder.glob("*")] if file.is_file()}
    documents = []
    for name, annotations in _annotations_by_document(content).items():
        if name not in files:
            raise InputError(f"the text {name!r} is not in {folder} or a folder in it.")
        text = read_text(files[name], encoding, MAX_DOCUMENT_CHARACTERS)
        documents.append(_document(name, text, annotations))
    return documents


def _annotations_by_document(content: str) -> dict[str, list[Element]]:
    try:
        root = fromstring(content.lstrip())
    except DefusedXmlException:
        raise LimitError("declares XML entities, which are not expanded.") from None
    except ParseError as error:
        raise InputError(f"not valid XML ({error}).") from None
    found: dict[str, list[Element]] = {}
    for document in root.iter("document"):
        found.setdefault(document.get("docName", ""), []).extend(document.iter("annotation"))
    for annotation in root.findall("annotation"):
        found.setdefault(annotation.findtext("docName", "").strip(), []).append(annotation)
    return found


def _document(name: str, text: str, annotations: list[Element]) -> GoldDocument:
    """One mention for each span. Of repeated annotations, the first with a title counts."""
    claims = [_claim(name, annotation) for annotation in annotations]
    # Git and editors change line ends, which would shift later mentions onto the wrong repeat of a name.
    unix = text.replace("\r\n", "\n")
    text = max(
        (text, unix, unix.replace("\n", "\r\n")),
        key=lambda form: sum(bool(words) and form[start:end] == words for start, end, words in claims),
    )
    titles: dict[Span, str | None] = {}
    for annotation, claim in zip(annotations, claims, strict=True):
        span = place(text, *claim)
        titles[span] = titles.get(span) or title_of(annotation.findtext("wikiName"))
    return GoldDocument(name, text, [GoldMention(*span, titles[span]) for span in sorted(titles)])


def _claim(name: str, annotation: Element) -> tuple[int, int, str]:
    """Where the annotation says that its mention is, and its words if it gives them."""
    try:
        start, length = int(annotation.findtext("offset", "")), int(annotation.findtext("length", ""))
    except ValueError:
        raise InputError(f"an annotation of {name!r} lacks a whole <offset> or <length>.") from None
    return start, start + length, annotation.findtext("mention", "").strip()
