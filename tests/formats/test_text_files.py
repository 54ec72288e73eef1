import gzip
import io
import os
import random
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.errors import InputError, LimitError
from elgraph.formats.text_files import TextFile, is_decoded, read_text

WESTERN = ["Pelé", "São Paulo", "El Niño", "Gödel’s “theorem” – €5", "Zürich\r\nBesançon\r\n", "Paris"]
CHINESE = ["北京是中国的首都。", "李娜 won in Paris", "title,description\r\n北京,中国的首都\r\n"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


def decode(data, name, encoding=None):
    return TextFile(io.BytesIO(data), name, encoding).read(len(data))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, encoding) for text in WESTERN for encoding in [*UNICODE, "cp1252"]]
    + [(text, encoding) for text in CHINESE for encoding in [*UNICODE, "gbk"]],
)
def test_common_encodings_are_recognised_in_short_texts(text, encoding):
    assert decode(text.encode(encoding), "x") == text


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff\ufffe")),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
)
def test_any_unicode_text_comes_back_whole(text, encoding):
    assert decode(text.encode(), "x") == text
    assert decode(f"\ufeff{text}".encode(encoding), "x") == text


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16-le", "utf-32"])
def test_other_encodings_can_be_named(encoding):
    assert decode("東京 Tokyo".encode(encoding), "x", encoding) == "東京 Tokyo"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("東京は日本の首都です。大阪と京都は関西にあります。", "shift_jis"),
        ("ソニーはトヨタと提携した。", "shift_jis"),
        ("東京は日本の首都です。大阪と京都は関西にあります。", "euc_jp"),
        ("Subject: news\n\n東京は日本の首都です。\n大阪と京都は関西にあります。", "iso2022_jp"),
        ("서울은 대한민국의 수도이다. 부산은 항구 도시이다.", "euc_kr"),
        ("Москва — столица России. Пушкин родился в Москве.", "cp1251"),
        ("Пушкин", "cp1251"),
        ("東京", "shift_jis"),
        ("台北是臺灣最大的都會區，高雄則在南部。", "big5"),
        ("Kraków i Gdańsk", "cp1250"),
        ("Václav Havel se narodil v Praze a zemřel na Hrádečku.", "cp1250"),
        ("Lech Wałęsa pracował w Gdańsku, a później został prezydentem.", "iso8859-2"),
        ("İstanbul, Türkiye'nin en kalabalık şehridir ve Boğaz'ın iki yakasındadır.", "cp1254"),
        ("Rīga ir Latvijas galvaspilsēta, un tā atrodas pie Daugavas.", "cp1257"),
        ("Η Αθήνα είναι η πρωτεύουσα της Ελλάδας.", "cp1253"),
    ],
)
def test_other_encodings_are_recognised_too(text, encoding):
    assert decode(text.encode(encoding), "x") == text


def test_another_encoding_is_noticed_far_into_a_file():
    text = "Plain words only.\n" * 80_000 + "Lech Wałęsa pracował w Gdańsku, a później w Łodzi.\n" * 20
    assert decode(text.encode("cp1250"), "x") == text


@pytest.mark.parametrize("text", ["OTTO Köln opens", "ID3 à Paris", '<meta charset="iso-8859-2">Pelé'])
def test_utf_8_is_not_mistaken_for_what_it_talks_of(text):
    assert decode(text.encode(), "x") == text


def test_chinese_names_in_an_english_table_are_gbk():
    names = ["海尔", "百度", "台湾", "诺基亚", "微信", "茅台"]
    text = "".join(f"Company,A maker of phones and network equipment,{name}\r\n" for name in names)
    assert decode(text.encode("gbk"), "x") == text


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("北京大学\n" * 5, CHINESE[0].encode("gbk")),
        ("Zürich\n", "“Troy” and “Besançon”".encode("cp1252")),
        ("\ufeffTroy\n", "“Troy”".encode("cp1252")),
    ],
)
def test_a_line_in_another_encoding_does_not_garble_utf_8(good, bad):
    file = TextFile(io.BytesIO(good.encode() + bad), "x", None)
    *lines, last = iter(lambda: file.read_line(100), "")
    assert ("".join(lines), is_decoded(last)) == (good.removeprefix("\ufeff"), False)


@pytest.mark.parametrize("line", [WESTERN[0], WESTERN[3], CHINESE[0], "Łódź", "Москва"])
def test_one_bad_byte_does_not_garble_the_rest_of_utf_8(line):
    file = TextFile(io.BytesIO(f"{line}\n".encode() + b"Pel\xe9\n" + line.encode()), "x", None)
    first, bad, last = (file.read_line(100) for _ in range(3))
    assert (first, is_decoded(bad), last) == (f"{line}\n", False, line)


@pytest.mark.parametrize("shift", range(-3, 2))
def test_the_only_accent_may_lie_across_two_blocks(shift):
    text = "a " * (2**19 - 2) + "a" * (3 + shift) + "😀 and more"
    assert decode(text.encode(), "x") == text


@pytest.mark.parametrize(
    ("text", "encoding", "guess"), [(CHINESE[0], "gbk", "gb18030"), (WESTERN[1], "cp1252", "cp1252")]
)
def test_a_guess_is_never_silent(caplog, text, encoding, guess):
    decode(text.encode(encoding), "story.txt", encoding)
    decode(text.encode(), "story.txt")
    decode(text.encode("utf-16"), "story.txt")
    assert caplog.messages == []
    decode(text.encode(encoding), "story.txt")
    [message] = caplog.messages
    assert all(part in message for part in ("story.txt", guess, "--encoding"))


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_unknown_encodings_are_refused(encoding):
    with pytest.raises(InputError, match=encoding):
        decode(b"Paris", "x", encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_wrongly_named_encoding_is_an_error(encoding):
    with pytest.raises(InputError, match=r"story\.txt.*--encoding"):
        decode("Pelé!".encode("cp1252"), "story.txt", encoding)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.4\n1 0 obj\n", "PDF"),
        (b"PK\x03\x04word/document.xml", "Office"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01", "binary"),
        (gzip.compress(b"Paris " * 100), "binary"),
        (random.Random(0).randbytes(5000), "binary"),
        (bytes(100), "binary"),
    ],
    ids=["pdf", "docx", "png", "gzip", "random", "zeros"],
)
def test_binary_files_are_refused_by_name(data, kind):
    with pytest.raises(InputError, match=f"^report.bin: .*{kind}"):
        decode(data, "report.bin")


def test_a_stray_control_character_is_still_text():
    assert decode(b"Paris\0 \x1b[31mred\x0c", "x") == "Paris\0 \x1b[31mred\x0c"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    text = "Plain words only.\n" * 80_000 + "Pelé"
    (tmp_path / "long.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "long.txt", None, len(text)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
@pytest.mark.parametrize("shift", ["", "a", "ab"])
def test_a_long_file_is_not_misjudged_by_a_character_cut_in_two(encoding, shift):
    text = shift + '北京是中国的首都😀, "x"\n' * 50_000
    assert decode(text.encode(encoding), "x") == text


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_an_endless_pipe_is_refused_at_the_limit(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)

    def write_until_closed():
        with pytest.raises(BrokenPipeError), pipe.open("wb", buffering=0) as file:
            while True:
                file.write(b"Paris " * 1000)

    writer = threading.Thread(target=write_until_closed, daemon=True)
    writer.start()
    with pytest.raises(LimitError, match="2,000,000"):
        read_text(pipe, None, 2_000_000)
    writer.join()
