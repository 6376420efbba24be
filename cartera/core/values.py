"""What one written value means. Training files, batch files and `/score` all ask here."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

#: Spellings of a blank in any column, folded.
BLANKS = frozenset({"", "na", "n/a", "#n/a", "null", "nan", "?", "."})
#: Further spellings of a blank among numbers. Among words, "none" is an answer.
NUMBER_BLANKS = BLANKS | {"none", "-"}
YES = frozenset({"yes", "y", "true", "t", "1", "si", "sí", "s", "verdadero"})
NO = frozenset({"no", "n", "false", "f", "0", "falso"})


@dataclass(frozen=True, slots=True)
class NumberStyle:
    """How a column writes its numbers. The unit is dropped, so `9.17%` is 9.17."""

    decimal: Literal[".", ","] = "."
    unit: str = ""


PLAIN = NumberStyle()


def fold(text: str) -> str:
    """A name or label without the differences that people do not mean: case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+|[0-9]+)"
    return re.compile(
        rf"[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ","), ",": str.maketrans(",", ".", ".")}


def parse_number(text: str, style: NumberStyle) -> float | None:
    """The finite number that `text` spells, NaN for a blank, or None if it is neither."""
    bare = text.replace(style.unit, "").strip()
    if _NUMBER[style.decimal].fullmatch(bare):
        number = float(bare.translate(_TO_PLAIN[style.decimal]))
        return number if math.isfinite(number) else None
    return math.nan if fold(text) in NUMBER_BLANKS else None


def label_of(value: str | float | bool) -> str:
    """A JSON value as the label that a file would hold: 2.0 is `2`, true is `true`."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


class Labels:
    """Finds a label however it is spelled, unless two known labels share that spelling."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._exact = {label: code for code, label in enumerate(labels)}
        self._is_yes_no = all(fold(label) in YES | NO for label in self._exact)
        self._loose: dict[object, int | None] = {}
        for label, code in self._exact.items():
            for key in self._keys(label):
                self._loose[key] = None if key in self._loose else code

    def find(self, value: str | float | bool) -> int | None:
        """The position of the label that `value` means, if there is exactly one."""
        label = label_of(value)
        if label in self._exact:
            return self._exact[label]
        return next((self._loose[key] for key in self._keys(label) if key in self._loose), None)

    def _keys(self, label: str) -> list[object]:
        """What `label` has in common with its other spellings, the closest first."""
        folded = fold(label)
        keys: list[object] = [folded]
        if code := re.fullmatch(r"0*([0-9]+)(?:\.0*)?", folded):
            keys.append(("code", code[1]))
            folded = code[1]
        if self._is_yes_no and folded in YES | NO:
            keys.append(("answer", folded in YES))
        return keys
