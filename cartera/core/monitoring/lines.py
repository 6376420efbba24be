"""Cutting lines of flat, compact JSON objects into columns, without copying a value twice."""

from collections.abc import Collection, Mapping

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from cartera.core.arrays import Ints

Bytes = NDArray[np.uint8]

_QUOTE, _BACKSLASH, _COMMA, _OPEN, _CLOSE, _NULL = b'"\\,{}n'
#: The bytes with which a value of each type can begin.
_INITIALS = {pa.string(): b'"', pa.bool_(): b"tf", pa.float64(): b"-0123456789"}


def read_columns(
    lines: bytes, rows: int, kinds: Mapping[str, pa.DataType], wanted: Collection[str]
) -> dict[str, pa.Array] | None:
    """The `wanted` keys' values; None if a row has a key or a type that `kinds` has not.

    `lines` is valid JSON, as the log wrote it, with an object on each of its `rows`.
    """
    keys = [orjson.dumps(key) + b":" for key in kinds]
    initials = np.zeros((len(keys), 256), np.bool_)
    for position, kind in enumerate(kinds.values()):
        initials[position, list(_INITIALS[kind])] = True
    bounds = np.empty(2 * rows * len(keys) + 1, np.int64)
    pieces = np.full((len(keys), rows), -1, np.int32)
    text, spelled = np.frombuffer(lines, np.uint8), np.frombuffer(b"".join(keys), np.uint8)
    count = _cut(text, spelled, np.cumsum([0, *map(len, keys)]), initials, bounds, pieces)
    if count < 0:
        return None
    cut = pa.LargeStringArray.from_buffers(count, pa.py_buffer(bounds), pa.py_buffer(lines))
    escaped = b"\\" in lines

    def column(at: Ints, kind: pa.DataType) -> pa.Array:
        values = cut.take(pa.array(at, mask=at < 0)).cast(kind)
        if escaped and kind == pa.string():
            return pc.replace_substring_regex(values, r"\\(.)", r"\1")
        return values

    return {
        key: column(at, kinds[key]) for key, at in zip(kinds, pieces, strict=True) if key in wanted
    }


@njit(cache=True, nogil=True)
def _cut(
    text: Bytes,
    keys: Bytes,
    key_bounds: Ints,
    initials: NDArray[np.bool_],
    bounds: Ints,
    pieces: Ints,
) -> int:
    """Cut `text` at `bounds`, before and after each value, and note in `pieces` (keys, rows)
    which piece each value is. The number of pieces, or -1."""
    at = count = key = 0
    bounds[0] = 0
    for row in range(pieces.shape[1]):
        if text[at] != _OPEN:
            return -1
        at += text[at + 1] == _CLOSE
        while text[at] != _CLOSE:
            # Keys mostly come in the same order, so the search begins after the last one found.
            for _ in range(len(pieces)):
                first, last = key_bounds[key], key_bounds[key + 1]
                if _holds(text, at + 1, keys, first, last):
                    break
                key = key + 1 if key + 1 < len(pieces) else 0
            else:
                return -1
            start = at + 1 + last - first
            at = _end_of_value(text, start)
            if text[start] != _NULL:
                if at < 0 or not initials[key, text[start]] or pieces[key, row] >= 0:
                    return -1
                quoted = text[start] == _QUOTE
                bounds[count + 1], bounds[count + 2] = start + quoted, at - quoted
                pieces[key, row] = count + 1
                count += 2
            key = key + 1 if key + 1 < len(pieces) else 0
        at += 2
    return count


@njit(inline="always")
def _holds(text: Bytes, at: int, keys: Bytes, first: int, last: int) -> bool:
    if at + last - first > len(text):
        return False
    # Unsigned, which spares each byte a check for a negative index.
    differ = 0
    for offset in range(last - first):
        differ |= text[np.uint64(at + offset)] ^ keys[np.uint64(first + offset)]
    return differ == 0


@njit(inline="always")
def _end_of_value(text: Bytes, at: int) -> int:
    """-1 for text with an escape other than a quote's or a backslash's."""
    if text[at] != _QUOTE:
        while text[np.uint64(at)] != _COMMA and text[np.uint64(at)] != _CLOSE:
            at += 1
        return at
    at += 1
    while text[np.uint64(at)] != _QUOTE:
        if text[np.uint64(at)] == _BACKSLASH:
            at += 1
            if text[at] != _QUOTE and text[at] != _BACKSLASH:
                return -1
        at += 1
    return at + 1
