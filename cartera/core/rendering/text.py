"""Users' words, made fit to show."""

import re

#: Control characters, which steer a terminal, and all else that XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Line breaks are kept."""
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str, longest: int | None = None) -> str:
    line = printable(text).replace("\n", " ")
    return line if longest is None or len(line) <= longest else f"{line[: longest - 1]}…"
