"""Deciding on a file of applicants, a slice at a time, into columns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import orjson
import pyarrow as pa

from cartera.core.arrays import Bools, Floats, Ints, Json
from cartera.core.contract import NO_VALUE
from cartera.core.errors import InvalidInput, listed, quoted
from cartera.core.reasons import MOST_REASONS
from cartera.core.scoring import VERDICTS, Decisions, Scorer
from cartera.core.serial import to_json
from cartera.core.tables.applicants import Applicants

SLICE_ROWS = 1 << 16
REASON_COLUMNS = [f"reason_{rank + 1}" for rank in range(MOST_REASONS)]


@dataclass(frozen=True)
class Slice:
    start: int
    #: The caller's own columns.
    cells: pa.Table
    #: A row for each of them: the decision's parts, or else nulls and an `error`.
    results: pa.Table
    #: (rows,) which have a decision. `decisions` means nothing in the others.
    decided: Bools
    decisions: Decisions


def check_columns(scorer: Scorer, applicants: Applicants, own: list[str]) -> list[str]:
    """Notes on the fields that the file lacks. `own` are columns known not to be fields.

    A field that is left out is blank, and a column that training lacked is the caller's own.
    Both at once look like a field under another name, so that is refused.
    """
    names = applicants.cells.column_names
    missing = list(dict.fromkeys(applicants.missing))
    strange = [name for name in names if name not in own and not scorer.contract.knows(name)]
    if missing and (strange or not applicants.sources):
        has = f", but has {listed(strange)}" if strange else ""
        advice = "Rename a column, or add an empty one."
        raise InvalidInput(f"The file has no column {listed(missing)}{has}. {advice}", "file")
    return [f"There is no column {quoted(name)}, so it is blank in every row." for name in missing]


def decide_slices(scorer: Scorer, applicants: Applicants) -> Iterator[Slice]:
    contract = scorer.contract
    faults = np.array(sorted(applicants.faults), dtype=np.intp)
    for start in range(0, len(applicants.x), SLICE_ROWS):
        read = applicants.x[start : start + SLICE_ROWS]
        x = np.full((len(read), len(contract.fields)), np.nan, order="F")
        x[:, contract.read] = read
        decided = ~contract.empty(x)
        errors = np.full(len(x), None)
        errors[~decided] = NO_VALUE
        for row in faults[slice(*faults.searchsorted([start, start + len(x)]))]:
            decided[row - start], errors[row - start] = False, applicants.faults[row][1]
        made = scorer.decide(x)
        results = pa.table(
            _columns(scorer, x, made, ~decided) | {"error": pa.array(errors, pa.string())}
        )
        yield Slice(start, applicants.cells.slice(start, len(x)), results, decided, made)


def _columns(scorer: Scorer, x: Floats, made: Decisions, broken: Bools) -> dict[str, pa.Array]:
    def words(positions: Ints, vocabulary: list[str | None]) -> pa.Array:
        # Parquet cannot store a dictionary that holds a null, so the null goes in the index.
        known = np.array([*(word is not None for word in vocabulary), False])
        index = pa.array(positions.astype(np.int32), mask=broken | ~known[positions])
        return pa.DictionaryArray.from_arrays(index, [word or "" for word in vocabulary])

    columns = {
        "decision": words(made.verdict, [*VERDICTS]),
        "pd": pa.array(made.pd, mask=broken),
        "points": pa.array(made.points, mask=broken),
        "grade": words(made.grade, [*scorer.grades]),
    }
    phrases = scorer.phrasebook.reasons
    for name, reasons in zip(REASON_COLUMNS, made.reasons.T, strict=True):
        columns[f"{name}_feature"] = words(reasons, [phrase.feature for phrase in phrases])
        columns[name] = words(reasons, [phrase.text for phrase in phrases])
    warned = np.flatnonzero(made.unusual.any(axis=1) & ~broken)
    warnings = np.full(len(x), None)
    warnings[warned] = [
        to_json(w).decode() for w in scorer.contract.warnings(x[warned], made.unusual[warned])
    ]
    columns["warnings"] = pa.array(warnings, pa.string())
    if made.field_points is not None:
        for position in scorer.trained.model.used:
            name = f"points_{scorer.trained.features[position].name}"
            columns[name] = pa.array(made.field_points[:, position], mask=broken)
    return columns


def answer_in(results: Json) -> Json:
    """One row of `Slice.results` as `Scorer.answers` would give it."""
    answer = {key: results[key] for key in ("decision", "pd", "points", "grade")}
    given = (name for name in REASON_COLUMNS if results[name] is not None)
    answer["reasons"] = [{"feature": results[f"{n}_feature"], "text": results[n]} for n in given]
    answer["warnings"] = orjson.loads(results["warnings"] or "[]")
    if points := {key[7:]: value for key, value in results.items() if key.startswith("points_")}:
        answer["field_points"] = points
    return answer
