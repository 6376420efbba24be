"""From a sample's fields to the terms of a design matrix."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.errors import InvalidInput, listed, quoted
from cartera.core.families.logit.fit import kernels
from cartera.core.families.logit.fit.design import Columns
from cartera.core.families.logit.model import Term
from cartera.core.families.logit.params import LogitParams
from cartera.core.features import Feature
from cartera.core.names import find_column
from cartera.core.sample import Sample
from cartera.core.values import Labels

#: Under `auto`, a category with more levels than this is shrunk toward the average.
MANY_LEVELS = 50
#: Of such a category, only the commonest levels get a coefficient.
MOST_SHRUNK_LEVELS = 1000


@dataclass(frozen=True)
class Field:
    """One feature, as the solver sees it."""

    terms: Sequence[Term]
    #: (rows,) a number's values, with NaN for blanks and special codes.
    amounts: Floats | None
    #: (rows,) the position in `terms` of the one that applies; None for a number alone.
    cells: Ints | None
    #: (terms, 2) the weight of good and of bad loans to which each applies, if there are cells.
    loans: Floats
    shrunk: bool = False


def fields_of(sample: Sample, params: LogitParams) -> list[Field]:
    references = _references(sample.features, params)
    return [
        _category(sample, at, references.get(at), params.penalty == "auto")
        if feature.is_category
        else _number(sample, at)
        for at, feature in enumerate(sample.features)
    ]


def columns_of(fields: Sequence[Field], sample: Sample, pool: Executor | None = None) -> Columns:
    """Lay the fields side by side.

    A number is centred on its median, since an outlier would drag the mean so far that the other
    rows became collinear with the intercept. Its scale is a power of 2, which loses no digit.
    """
    terms, source, centre, scale = [Term("intercept")], [0], [0.0], [1.0]
    numbers = np.empty((1 + sum(f.amounts is not None for f in fields), len(sample)))
    cells = np.empty((sum(f.cells is not None for f in fields), len(sample)), dtype=np.uint32)
    fills: list[tuple[Floats, float, float, Floats]] = []
    numbers[0], filled = 1, 0
    for field in fields:
        for term in field.terms:
            feature, is_number = sample.features[term.feature], term.kind == "number"
            source.append(len(fills) + 1 if is_number else filled)
            centre.append(feature.typical if is_number else 0.0)
            scale.append(_scale(feature) if is_number else 1.0)
            if is_number and field.amounts is not None:
                fills.append((field.amounts, centre[-1], scale[-1], numbers[source[-1]]))
        if field.cells is not None:
            cells[filled] = field.cells + len(terms)
            filled += 1
        terms += field.terms

    def fill(part: tuple[int, int]) -> None:
        for amounts, middle, factor, out in fills:
            kernels.centre(amounts[slice(*part)], middle, factor, out[slice(*part)])

    layout = np.array(source), np.array(centre), np.array(scale)
    columns = Columns(terms, *layout, numbers, cells, pool)
    columns.in_parts(fill)
    return columns


def _scale(feature: Feature) -> float:
    exponent = math.frexp(max(abs(feature.low), abs(feature.high)))[1]
    return math.ldexp(1, -max(exponent, -1000))


def _references(features: Sequence[Feature], params: LogitParams) -> Mapping[int, int]:
    """The chosen reference levels, by the positions of their features."""
    chosen = {}
    for name, label in params.reference.items():
        at = find_column(name, [feature.name for feature in features], "params.reference")
        feature = features[at]
        if not feature.is_category:
            message = f"{quoted(feature.name)} is a number, so it has no reference level."
            raise InvalidInput(message, "params.reference")
        if (level := Labels(feature.levels).find(label)) is None:
            known = f"Its levels are {listed(feature.levels)}."
            message = f"{quoted(feature.name)} has no level {quoted(label)}. {known}"
            raise InvalidInput(message, "params.reference")
        chosen[at] = level
    return chosen


def _category(sample: Sample, at: int, reference: int | None, may_shrink: bool) -> Field:
    levels = len(sample.features[at].levels)
    offered = [*(Term("level", at, float(level)) for level in range(levels)), Term("blank", at)]
    terms, cells, loans = _tally(offered, np.fmin(sample.x[:, at], levels).astype(np.intp), sample)
    if may_shrink and levels > MANY_LEVELS and reference is None:
        for rare in np.argsort(-loans.sum(axis=1), kind="stable")[MOST_SHRUNK_LEVELS:]:
            terms[rare] = replace(terms[rare], role="pooled")
        return Field(terms, None, cells, loans, shrunk=True)
    base = next((k for k, t in enumerate(terms) if t.kind == "level" and t.value == reference), 0)
    terms[base] = replace(terms[base], role="reference")
    return Field(terms, None, cells, loans)


def _number(sample: Sample, at: int) -> Field:
    feature, amounts = sample.features[at], np.ascontiguousarray(sample.x[:, at])
    if not (feature.has_blanks or feature.special):
        return Field([Term("number", at)], amounts, None, np.zeros((0, 2)))
    offered = [Term("number", at), *(Term("special", at, code) for code in feature.special)]
    cells = np.isnan(amounts) * len(offered)
    for position, code in enumerate(feature.special, 1):
        cells[amounts == code] = position
    if feature.special:
        amounts = np.where(cells == 0, amounts, np.nan)
    terms, cells, loans = _tally([*offered, Term("blank", at)], cells, sample)
    has_amounts = terms[0].kind == "number"
    if not has_amounts or np.nanmin(amounts) == np.nanmax(amounts):
        terms[0] = replace(terms[0], role="reference")
    return Field(terms, amounts if has_amounts else None, cells, loans)


def _tally(offered: Sequence[Term], cells: Ints, sample: Sample) -> tuple[list[Term], Ints, Floats]:
    """The terms that apply to some row, the rows' positions among them, and their loans."""
    outcomes = 2 * cells + sample.y.astype(np.intp)
    loans = np.bincount(outcomes, sample.weights, 2 * len(offered)).reshape(-1, 2)
    present = loans.sum(axis=1) > 0
    terms = [term for term, found in zip(offered, present, strict=True) if found]
    if not present[: len(terms)].all():
        cells = (np.cumsum(present) - 1)[cells]
    return terms, cells, np.asarray(loans[present], dtype=np.float64)
