"""From a text file's bytes to UTF-8."""

import codecs
import re
from itertools import islice
from mmap import mmap

import chardet
import numpy as np

from cartera.core.errors import InvalidInput, quoted

#: A file's bytes. A large file is mapped, which saves a copy of it.
Content = bytes | mmap

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN = "cp1252"
#: A table has too few words to tell code pages apart well: "año" passes for Polish. Another
#: than the Western one is believed only with this much confidence.
_CONVINCING = 0.1

_ACCENTED = re.compile(rb"[\x80-\xff][A-Za-z \x80-\xff]*")
_WORD_SO_FAR = re.compile(rb"[A-Za-z]*\Z")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def as_utf8(data: Content, encoding: str | None) -> tuple[Content, list[str]]:
    """The text without a byte-order mark, and a note if its code page was a guess."""
    chosen, notes = codecs.lookup(encoding or _detect(data)).name, []
    if _CONTROL.search(data[:4096].decode(chosen, errors="ignore")):
        raise InvalidInput(
            "The file is not a table in a known format: delimited text, a workbook, Parquet, "
            "JSON, SPSS, Stata or SAS.",
            "file",
        )
    if chosen in ("utf-8", _WESTERN) and _is_ascii(data):
        chosen = "utf-8"
    else:
        try:
            data = str(data, chosen).encode().removeprefix(codecs.BOM_UTF8)
        except UnicodeError as error:
            line = data[: getattr(error, "start", 0)].count(b"\n") + 1
            message = (
                f'Line {line} is not {chosen} text. Name the right one in the option "encoding".'
            )
            raise InvalidInput(message, "options.encoding") from None
    if encoding is None and not chosen.startswith("utf"):
        word = quoted(_accented(data, 1).decode(errors="ignore"))
        notes.append(f'The text is read as {chosen}. If {word} is misspelled, set "encoding".')
    # Programs from the days of DOS end a file with this mark.
    return data[:-1] if data[-1:] == b"\x1a" else data, notes


def _is_ascii(data: Content) -> bool:
    return bool(np.frombuffer(data, np.uint8).max(initial=0) < 0x80)


def _detect(data: Content) -> str:
    # The few cells with an accent may be anywhere, so they are brought to the detector.
    whole_lines = data[:4096].rpartition(b"\n")[0]
    sample = data[:4096] if b"\0" in data[:4096] else whole_lines + b"\n" + _accented(data, 500)
    found = chardet.detect(
        sample, include_encodings=(*_UNICODE, _WESTERN, "cp1250", "cp1251"), compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    return encoding if encoding.startswith("utf") or found["confidence"] > _CONVINCING else _WESTERN


def _accented(data: Content, most: int) -> bytes:
    """The first few stretches of text that are not ASCII."""
    found = () if _is_ascii(data) else islice(_ACCENTED.finditer(data), most)
    return b"\n".join(
        _WORD_SO_FAR.findall(data[max(each.start() - 12, 0) : each.start()])[0] + each[0]
        for each in found
    )
