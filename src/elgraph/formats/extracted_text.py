"""The text of PDF and Word files. Both need the extra `elgraph[documents]`."""

import logging
from contextlib import closing
from importlib import import_module
from typing import IO, Any

from elgraph.documents import MAX_DOCUMENT_CHARACTERS
from elgraph.errors import InputError, LimitError
from elgraph.formats.compressed import check_archive, reading_as
from elgraph.formats.escaping import printable
from elgraph.formats.markup.visible_text import visible_text

# Parsed, it takes some thirty times as much memory.
MAX_DOCX_XML_BYTES = 50_000_000
# PDFium marks a hyphen at the end of a line. The linker judges whether it belongs to the word.
_PDF_LINE_ENDS = str.maketrans({"\r": "", "\ufffe": "-\n", "\x02": "-\n"})
# mammoth would drop these, and join the words around them.
_BREAKS = "br[type='page'] => br\nbr[type='column'] => br"
_log = logging.getLogger(__name__)


def pdf_text(file: IO[bytes], name: str) -> str:
    """Its pages, with an empty line between them."""
    pdfium = _library("pypdfium2", name)
    with reading_as("a PDF", name):
        try:
            pdf = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise InputError(f"{name}: is encrypted. Save it without a password first.") from None
            raise
        pages, length, scanned = [], 0, 0
        with closing(pdf):
            for page in pdf:
                with closing(page):
                    pages.append(page.get_textpage().get_text_range().translate(_PDF_LINE_ENDS).strip())
                    scanned += not pages[-1] and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
                _check_length(length := length + len(pages[-1]), name)
    if not length:
        raise InputError(f"{name}: holds no text. If it is a scan, run OCR on it first.")
    if scanned:
        note = "%s: has only pictures on %d of its %d pages. If they are scans, run OCR on it first."
        _log.warning(note, printable(name), scanned, len(pages))
    return "\n\n".join(filter(None, pages))


def docx_text(file: IO[bytes], name: str) -> str:
    """Its body with tables and text boxes, then its notes. Tracked changes count as accepted."""
    mammoth = _library("mammoth", name)
    with reading_as("a Word file", name):
        check_archive(file, name, MAX_DOCX_XML_BYTES)
        html = mammoth.convert_to_html(
            file,
            style_map=_BREAKS,
            convert_image=lambda image: [],
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
    # A tab parts names as a table's cell does, while HTML would make it a space.
    text = visible_text(html.replace("\t", "<br>"), "html").text
    _check_length(len(text), name)
    return text


def _check_length(characters: int, name: str) -> None:
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise LimitError(
            f"{name}: is longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. Split it."
        )


def _library(module: str, name: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'{name}: PDF and Word files need the documents extra: pip install "elgraph[documents]".'
        ) from None
