"""The principal reasons for an adverse decision, in plain words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.features import Feature

MOST_REASONS = 4
NO_REASON = -1
#: A contribution below this is rounding, not a loss.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, slots=True)
class Reason:
    feature: str | None
    text: str


class Phrasebook:
    """Every reason that one model and policy can give, so that a decision needs only numbers."""

    def __init__(self, features: Sequence[Feature], texts: Mapping[str, str]) -> None:
        self.reasons: list[Reason] = []
        first = []
        for feature in features:
            first.append(len(self.reasons))
            for phrase in _phrases(feature):
                self.add(feature.name, texts.get(feature.name, f"{feature.name} {phrase}."))
        self._first = np.array(first)
        self._is_category = np.array([feature.is_category for feature in features])
        self._typical = np.array([feature.typical for feature in features])
        self._codes = [
            (position, code, _FIRST_CODE + offset)
            for position, feature in enumerate(features)
            for offset, code in enumerate(feature.special)
        ]

    def add(self, feature: str | None, text: str) -> int:
        self.reasons.append(Reason(feature, text))
        return len(self.reasons) - 1

    def principal(self, x: Floats, contributions: Floats) -> Ints:
        """(rows, 4) the reason for each field on which a row lost most, then `NO_REASON`."""
        rows = np.arange(len(x))[:, None]
        worst = (-contributions).argsort(axis=1, kind="stable")[:, :MOST_REASONS]
        values, typical = x[rows, worst], self._typical[worst]
        side = (values > typical).astype(np.float64) - (values < typical)
        phrase = np.where(self._is_category[worst], values, side) + 2
        phrase[np.isnan(values)] = 0
        for position, code, its_phrase in self._codes:
            phrase[(worst == position) & (values == code)] = its_phrase
        found = np.full((len(x), MOST_REASONS), NO_REASON)
        lost = contributions[rows, worst] > _NEGLIGIBLE
        found[:, : worst.shape[1]] = np.where(lost, self._first[worst] + phrase, NO_REASON)
        return found


_FIRST_CODE = 4


def _phrases(feature: Feature) -> list[str]:
    """Blank; then unseen and each level, or below, at and above the median and each code."""
    if feature.is_category:
        levels = [f'is "{level}"' for level in feature.levels]
        return ["was not given", "is of a kind not seen before", *levels]
    sides = ["is lower than usual", "counts against the application", "is higher than usual"]
    if feature.is_flag:
        sides = ["is no", "is yes" if feature.typical else "is no", "is yes"]
    return ["was not given", *sides, *(f"has the code {code:.15g}" for code in feature.special)]
