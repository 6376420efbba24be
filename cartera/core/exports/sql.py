"""A description as one SELECT over the table `applicants`.

The PD is a subquery of named steps, each of which reads the one before. So no expression is deep
enough to overflow SQLite's parser, and no name of ours can meet a column of the user's.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from cartera.core.errors import InvalidInput, quoted
from cartera.core.exports.description import (
    SUREST,
    Clip,
    Description,
    Fork,
    Formula,
    Line,
    Link,
    Lookup,
    Network,
    Question,
    Ramp,
    Rescale,
    Steps,
    Sum,
)
from cartera.core.exports.dialects import KEPT_BREAK, Dialect
from cartera.core.features import Feature

#: How many levels of a tree one step descends. SQLite's parser overflows at about twice as many.
LEVELS_AT_ONCE = 6
#: A sum is bracketed in runs of this many, since each `+` adds to an expression's depth.
TERMS_AT_ONCE = 50
#: Postgres's limit on the columns of a step.
MOST_COLUMNS = 1600
#: Postgres raises an error where a result underflows, so a factor below this is not multiplied.
NEGLIGIBLE = 1e-100

_Case = list[tuple[str, str]]


def as_sql(description: Description, dialect: Dialect, columns: Sequence[str]) -> str:
    """`columns` are those of the training file, which the table may have too."""
    _require_distinct(description.features, columns, dialect)
    query = _Query(description.features, dialect)
    pd = query.tree(description) if isinstance(description, Fork) else query.formula(description)
    # Beside a column of the user's that is called pd, a reader could take the wrong one.
    own = "" if any(name.lower() == "pd" for name in columns) else "applicants.*, "
    sql = f"SELECT {own}(\n{_indented(query.ending_in(pd))}\n) AS pd\nFROM applicants\n"
    return sql.replace(KEPT_BREAK, "\n")


def _require_distinct(features: list[Feature], columns: Sequence[str], dialect: Dialect) -> None:
    alike = defaultdict(list)
    for name in columns:
        alike[dialect.identity(name)].append(name)
    for feature in features:
        first, *others = alike[dialect.identity(feature.name)]
        if others:
            message = f"{dialect.title} cannot tell {quoted(first)} from {quoted(others[0])}."
            raise InvalidInput(f"{message} Rename one, and fit again.", "dialect")


class _Query:
    def __init__(self, features: Sequence[Feature], dialect: Dialect) -> None:
        self._dialect = dialect
        self._steps: dict[str, str] = {}
        self._aliases = {
            feature.name: f"x{at}_{re.sub('[^a-z0-9]+', '_', feature.name.lower())[:30]}"
            for at, feature in enumerate(features, start=1)
        }
        if features:
            self._add("fields", [f"{dialect.column(f)} AS {self._alias(f)}" for f in features])

    def ending_in(self, result: str) -> str:
        steps = ",\n".join(f"{name} AS (\n{_indented(s)}\n)" for name, s in self._steps.items())
        return (f"WITH {steps}\n" if steps else "") + self._select([_real(result)])

    def tree(self, root: Fork) -> str:
        """After each step an applicant has a PD, or else the id, above 1, of the node reached."""
        waiting: list[Fork] = []
        reached = self._descent(root, LEVELS_AT_ONCE, waiting)
        while waiting:
            node = f"node_{len(self._steps)}"
            self._add(f"descent_{len(self._steps)}", ["*", f"{_real(reached)} AS {node}"])
            forks, waiting = waiting, []
            onward = [(str(f.id), self._descent(f, LEVELS_AT_ONCE, waiting)) for f in forks]
            reached = _case(onward, node, on=node)
        return reached

    def formula(self, formula: Formula) -> str:
        model = formula.score
        score = self._sum(model) if isinstance(model, Sum) else self._network(model)
        for at, link in enumerate((*formula.links, Clip(SUREST)), start=1):
            self._add(f"score_{at}", [f"{_real(score)} AS score"])
            score = self._link(link)
        return f"1.0 / (1.0 + exp(-{score}))"

    def _add(self, name: str, columns: Sequence[str]) -> None:
        if len(columns) > MOST_COLUMNS:
            message = (
                f"This model needs {len(columns):,} columns at once, which SQL does not allow."
            )
            raise InvalidInput(message, "format")
        self._steps[name] = f"{self._select(columns)}\n{self._dialect.fence}"

    def _select(self, columns: Sequence[str]) -> str:
        source = f"\nFROM {next(reversed(self._steps))}" if self._steps else ""
        return "SELECT\n" + _indented(",\n".join(columns)) + source

    def _alias(self, feature: Feature) -> str:
        return self._aliases[feature.name]

    def _descent(self, fork: Fork, levels: int, waiting: list[Fork]) -> str:
        if not fork.children:
            return _number(fork.pd)
        if levels == 0:
            waiting.append(fork)
            return str(fork.id)
        below = [self._descent(child, levels - 1, waiting) for child in fork.children]
        rest = _number(fork.pd) if fork.otherwise is None else below[fork.otherwise]
        asked = [(self._question(question), child) for question, child in fork.questions]
        if len(asked) <= 2 and len({child for _, child in asked}) == 1:
            return _case([(" OR ".join(test for test, _ in asked), below[asked[0][1]])], rest)
        chosen = _case([(test, str(child)) for test, child in asked], "NULL")
        others = [(str(at), each) for at, each in enumerate(below) if at != fork.otherwise]
        return _case(others, rest, on=chosen) if asked else rest

    def _question(self, question: Question) -> str:
        x, threshold = self._alias(question.feature), self._dialect.exactly(question.threshold)
        return {
            "blank": f"{x} IS NULL",
            "present": f"{x} IS NOT NULL",
            "below": f"{x} < {threshold}",
            "at_least": f"{x} >= {threshold}",
            "among": self._among(x, question.levels),
        }[question.asks]

    def _among(self, x: str, values: Sequence[str | float]) -> str:
        text, exactly = self._dialect.text, self._dialect.exactly
        written = (text(each) if isinstance(each, str) else exactly(each) for each in values)
        return f"{x} IN ({', '.join(written)})"

    def _sum(self, model: Sum) -> str:
        return _total([*map(self._lookup, model.lookups), _number(model.intercept)], "\n+ ")

    def _network(self, model: Network) -> str:
        activation = {
            "relu": self._dialect.greatest + "({}, 0.0)",
            "tanh": "tanh({})",
            "logistic": "tanh(({}) / 2.0) / 2.0 + 0.5",
        }[model.activation]
        units, sums = [_real(self._lookup(each)) for each in model.lookups], []
        for depth, (weights, biases) in enumerate(model.layers):
            self._add(f"layer_{depth}", [f"{unit} AS u{at}" for at, unit in enumerate(units)])
            sums = [
                _total([*(f"{w!r} * u{at}" for at, w in enumerate(own)), repr(bias)], " + ")
                for own, bias in zip(weights.tolist(), biases.tolist(), strict=True)
            ]
            units = [activation.format(each) for each in sums]
        return sums[0]

    def _lookup(self, lookup: Lookup) -> str:
        x = self._alias(lookup.feature)
        sharing: dict[float, list[str | float]] = defaultdict(list)
        for key, value in lookup.listed.items():
            sharing[value].append(key)
        cases = [(f"{x} IS NULL", _number(lookup.blank))]
        cases += [(self._among(x, keys), _number(value)) for value, keys in sharing.items()]
        more, rest = self._shape(x, lookup.otherwise)
        return _case(cases + more, rest)

    def _shape(self, x: str, shape: float | Line | Steps | Ramp) -> tuple[_Case, str]:
        match shape:
            case Line(slope, limit):
                too_small = (f"abs({x}) < {_number(_negligible_at(slope))}", "0.0")
                return [too_small], f"{_number(slope)} * {self._within(x, limit)}"
            case Steps(edges, values):
                tests = [f"{x} < {self._dialect.exactly(edge)}" for edge in edges]
                return list(zip(tests, map(_number, values), strict=False)), _number(values[-1])
            case Ramp(knots, values):
                cases = [(f"{x} <= {self._dialect.exactly(knots[0])}", _number(values[0]))]
                for ends, heights in zip(pairwise(knots), pairwise(values), strict=True):
                    cases += self._stretch(x, *ends, *heights)
                return cases, _number(values[-1])
            case _:
                return [], _number(shape)

    def _stretch(self, x: str, left: float, right: float, low: float, high: float) -> _Case:
        """From one knot to the next. Halves are taken where the width itself would overflow."""
        exactly, width = self._dialect.exactly, right - left
        if width < math.inf:
            along = f"({x} - {exactly(left)}) / {_number(width)}"
        else:
            along = f"({x} / 2.0 - {_number(left / 2)}) / {_number(right / 2 - left / 2)}"
        cases = [(f"{x} < {exactly(right)}", f"{_number(low)} + {_number(high - low)} * ({along})")]
        if left == 0:
            cases.insert(0, (f"{x} < {_number(width * NEGLIGIBLE)}", _number(low)))
        return cases

    def _link(self, link: Link) -> str:
        match link:
            case Rescale(factor, offset):
                return f"{_number(factor)} * score + {_number(offset)}"
            case Clip(limit):
                return self._within("score", limit)
            case Ramp():
                return _case(*self._shape("score", link))

    def _within(self, x: str, limit: float) -> str:
        least, greatest = self._dialect.least, self._dialect.greatest
        return f"{greatest}({least}({x}, {_number(limit)}), {_number(-limit)})"


def _negligible_at(slope: float) -> float:
    """The size below which a value adds nothing."""
    return max(NEGLIGIBLE / abs(slope), math.ulp(0.0))


def _case(cases: _Case, otherwise: str, on: str = "") -> str:
    if not cases:
        return otherwise
    lines = [*(f"WHEN {test} THEN {result}" for test, result in cases), f"ELSE {otherwise}"]
    return f"CASE {on}".rstrip() + "\n" + _indented("\n".join(lines)) + "\nEND"


def _total(terms: list[str], plus: str) -> str:
    while len(terms) > TERMS_AT_ONCE:
        runs = range(0, len(terms), TERMS_AT_ONCE)
        terms = [f"({plus.join(terms[start : start + TERMS_AT_ONCE])})" for start in runs]
    return plus.join(terms)


def _number(value: float) -> str:
    return repr(float(value))


def _real(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")
