"""Which column of a dataset plays which part in a fit."""

import re
from dataclasses import dataclass

from cartera.core.errors import InvalidInput, quoted
from cartera.core.names import words_of
from cartera.core.notices import Notice
from cartera.core.recipe import Problem
from cartera.core.tables.table import Column, Table
from cartera.core.trained import LeftOut

_NOT_FEATURES = {"id": "an id", "text": "free text", "date": "a date"}

_SENSITIVE_WORDS = re.compile(
    r"\b(sex|gender|race|ethnic\w*|religio\w*|nationality|citizenship|foreign|marital|marriage"
    r"|married|age|birth\w*|dob|sexo|genero|raza|etnia|nacionalidad|extranjer[oa]|estado civil"
    r"|edad|nacimiento)\b"
)
_THING = "(account|acct|loan|credit|file|trade|line|vehicle|car|business|company|cuenta)s?"
_AGE_OF_A_THING = re.compile(rf"\b({_THING} age|(age of|edad de la) (\w+ )?{_THING})\b")


@dataclass(frozen=True)
class Roles:
    target: Column
    candidates: list[Column]
    left_out: list[LeftOut]
    time: Column | None
    special: dict[str, tuple[float, ...]]


def assign_roles(table: Table, problem: Problem, fold_column: str | None) -> Roles:
    """Find every column that `problem` names, and sort the rest into features and not."""

    def optional(name: str | None, field: str) -> Column | None:
        return None if name is None else table.column(name, field)

    target = table.column(problem.target, "target")
    weight = optional(problem.weight_column, "weight_column")
    time = optional(problem.time_column, "time_column")
    fold = optional(fold_column, "params.fold_column")
    if time and time.type not in ("date", "number"):
        raise InvalidInput(f"{quoted(time.name)} holds neither dates nor numbers.", "time_column")

    barred = {table.column(name, "exclude").name: "excluded" for name in problem.exclude}
    barred |= {table.column(name, "protected").name: "protected" for name in problem.protected}
    parts = {"the weight column": weight, "the time column": time, "the fold column": fold}
    barred |= {column.name: part for part, column in parts.items() if column}
    barred |= {c.name: _NOT_FEATURES[c.type] for c in table.columns if c.type in _NOT_FEATURES}
    barred[target.name] = "the target"

    asked = list(table.columns) if problem.features is None else _asked(table, problem, barred)
    left_out = [
        LeftOut(c.name, barred[c.name]) for c in asked if c.name in barred and c is not target
    ]
    candidates = [column for column in asked if column.name not in barred]
    return Roles(target, candidates, left_out, time, _special(table, problem))


def sensitive_warnings(names: list[str]) -> list[Notice]:
    """A warning for each used field that is named like something that lending law protects."""
    advice = 'may be protected by law. Check that you may use it, or list it in "protected".'
    return [
        Notice("sensitive_feature", name, f"{quoted(name)} {advice}")
        for name in names
        if _SENSITIVE_WORDS.search(_AGE_OF_A_THING.sub("", words_of(name)))
    ]


def _asked(table: Table, problem: Problem, barred: dict[str, str]) -> list[Column]:
    """The features named in the request, once each. Only `exclude` and `protected` may overrule."""
    named = (table.column(name, "features") for name in problem.features or ())
    columns = {column.name: column for column in named}
    for name, column in columns.items():
        if name in barred and barred[name] not in ("excluded", "protected"):
            hint = ' Upload it with "types" to change that.' if column.type in _NOT_FEATURES else ""
            message = f"{quoted(name)} is {barred[name]}, so it cannot be a feature.{hint}"
            raise InvalidInput(message, "features")
    return list(columns.values())


def _special(table: Table, problem: Problem) -> dict[str, tuple[float, ...]]:
    declared = problem.special_values
    if isinstance(declared, list):
        declared = {column.name: declared for column in table.columns if column.type == "number"}
    special = {}
    for name, codes in declared.items():
        column = table.column(name, "special_values")
        if column.type != "number":
            message = f"{quoted(column.name)} is not a number column, so it has no special values."
            raise InvalidInput(message, "special_values")
        special[column.name] = tuple(sorted(set(codes)))
    return special
