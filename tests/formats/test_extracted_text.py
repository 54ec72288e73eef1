import io
import sys

import docx
import pytest
from docx.enum.text import WD_BREAK
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from elgraph import InputError, LimitError, read_documents

PICTURE = b"BI /W 1 /H 1 /BPC 8 /CS /G ID a EI"
LOCK = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /ID [(a) (a)]" % (
    b"o" * 32,
    b"u" * 32,
)


def lines(*texts):
    return b"BT /F 12 Tf 14 TL 50 700 Td %s ET" % b" ".join(
        b"(%s) '" % text.encode("cp1252") for text in texts
    )


def pdf(*pages, trailer=b""):
    font = b"/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >>"
    kids = b" ".join(b"%d 0 R" % (3 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d >>" % (kids, len(pages)),
    ]
    for page in pages:
        about = b"/Parent 2 0 R /MediaBox [0 0 600 800] /Resources << %s >>" % font
        objects.append(b"<< /Type /Page %s /Contents %d 0 R >>" % (about, len(objects) + 2))
        objects.append(b"<< /Length %d >>\nstream\n%s\nendstream" % (len(page), page))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer\n<< /Root 1 0 R %s >>\n%%%%EOF" % (body, trailer)


def word_file():
    document = docx.Document()
    document.add_heading("Minutes")
    paragraph = document.add_paragraph()
    paragraph.add_run("John").bold = True
    paragraph.add_run(" Howard of AT&T\tRome\n<Oslo> and ")
    for change in (
        "<w:del {}><w:r><w:delText>Bonn</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>Bern</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    paragraph.add_run().add_break(WD_BREAK.PAGE)
    paragraph.add_run("Next page")
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "Paris", "Hilton"
    document.save(file := io.BytesIO())
    return file.getvalue()


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    [document] = read_documents(tmp_path / name)
    assert document.origin.is_extracted
    return document.text


def test_a_pdf_is_its_pages_under_any_name(tmp_path):
    content = pdf(lines("Zürich and Aus-", "tralia"), b"", lines("Page three"))
    assert read(tmp_path, "a.PDF", content) == read(tmp_path, "download", content)
    assert read(tmp_path, "a.pdf", content) == "Zürich and Aus-\ntralia\n\nPage three"


def test_a_word_file_is_its_paragraphs_and_cells_with_changes_accepted(tmp_path):
    expected = "Minutes\n\nJohn Howard of AT&T\n\nRome\n<Oslo> and Bern\n\nNext page\n\nParis\n\nHilton"
    assert read(tmp_path, "a.docx", word_file()) == expected


def test_scanned_pages_among_others_are_pointed_out(tmp_path, caplog):
    assert read(tmp_path, "a.pdf", pdf(lines("Cover"), PICTURE, b"")) == "Cover"
    assert "only pictures on 1 of its 3 pages" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf(PICTURE), "run OCR"),
        ("a.pdf", pdf(lines("Secret"), trailer=LOCK), "is encrypted"),
        ("a.pdf", pdf(lines("Cut"))[:60], "is damaged, or is not a PDF"),
        ("a.docx", word_file()[:-999], "is damaged"),
        ("a.docx", b"", "is damaged, or is not a Word file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_without_readable_text_says_why(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    for module, name, content in (("pypdfium2", "a.pdf", pdf(b"")), ("mammoth", "a.docx", word_file())):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(InputError, match=r"elgraph\[documents\]"):
            read(tmp_path, name, content)


@pytest.mark.parametrize("limit", ["MAX_DOCUMENT_CHARACTERS", "MAX_DOCX_XML_BYTES"])
def test_limits_hold(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"elgraph.formats.extracted_text.{limit}", 10)
    with pytest.raises(LimitError, match="limit of 10 "):
        read(tmp_path, "a.docx", word_file())
