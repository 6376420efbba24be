"""The small pieces of PMML: elements, expressions and predicates."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from cartera.core.errors import InvalidInput, quoted
from cartera.core.exports.description import Line, Lookup, Question, Ramp, Steps

DOUBLE = {"optype": "continuous", "dataType": "double"}

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OPPOSITES = {
    "isMissing": "isNotMissing",
    "isNotMissing": "isMissing",
    "lessThan": "greaterOrEqual",
    "greaterOrEqual": "lessThan",
    "equal": "notEqual",
}


def tag(kind: str, /, *children: Element, **attributes: str | float) -> Element:
    element = Element(kind, {key: _written(value) for key, value in attributes.items()})
    element.extend(children)
    return element


def _written(value: str | float) -> str:
    if isinstance(value, str) and _NOT_XML.search(value):
        raise InvalidInput(f"PMML cannot hold the control character in {quoted(value)}.", "format")
    return str(value)


def _holding(kind: str, value: str | float, **attributes: str) -> Element:
    element = tag(kind, **attributes)
    element.text = _written(value)
    return element


def apply(function: str, *arguments: Element | str | float) -> Element:
    """A call, in which a string is the name of a field."""
    return tag("Apply", *map(_expression, arguments), function=function)


def _expression(value: Element | str | float) -> Element:
    if isinstance(value, Element):
        return value
    if isinstance(value, str):
        return tag("FieldRef", field=value)
    return _holding("Constant", float(value), dataType="double")


def within(field: str, limit: float) -> Element:
    return apply("max", apply("min", field, limit), -limit)


def looked_up(lookup: Lookup) -> Element:
    field, otherwise = lookup.feature.name, lookup.otherwise
    if lookup.feature.is_category and isinstance(otherwise, float):
        rows = [
            tag("row", _holding("level", level), _holding("value", value))
            for level, value in lookup.listed.items()
        ]
        return tag(
            "MapValues",
            tag("FieldColumnPair", field=field, column="level"),
            tag("InlineTable", *rows),
            outputColumn="value",
            dataType="double",
            mapMissingTo=lookup.blank,
            defaultValue=otherwise,
        )
    result = shaped(field, otherwise)
    for code, value in lookup.listed.items():
        result = apply("if", apply("equal", field, code), value, result)
    return apply("if", apply("isMissing", field), lookup.blank, result)


def shaped(field: str, shape: float | Line | Steps | Ramp) -> Element:
    match shape:
        case Line(slope, limit):
            return apply("*", slope, within(field, limit))
        case Ramp(knots, values) if len(knots) > 1:
            points = [tag("LinearNorm", orig=k, norm=v) for k, v in zip(knots, values, strict=True)]
            return tag("NormContinuous", *points, field=field, outliers="asExtremeValues")
        case Steps(edges, values) if edges:
            half = len(edges) // 2
            below = shaped(field, Steps(edges[:half], values[: half + 1]))
            above = shaped(field, Steps(edges[half + 1 :], values[half + 1 :]))
            return apply("if", apply("lessThan", field, edges[half]), below, above)
        case Ramp(_, values) | Steps(_, values):
            return _expression(values[0])
        case _:
            return _expression(shape)


def predicate(question: Question, is_true: bool = True) -> Element:
    """That the question is true, or else that it is false, which a blank makes a comparison."""
    field = question.feature.name

    def simple(operator: str, **value: str | float) -> Element:
        operator = operator if is_true else _OPPOSITES[operator]
        return tag("SimplePredicate", field=field, operator=operator, **value)

    if question.asks in ("blank", "present"):
        return simple("isMissing" if question.asks == "blank" else "isNotMissing")
    if question.asks == "among":
        # PMML's arrays have no way to write a backslash before a quote, so no set is used.
        levels = [simple("equal", value=level) for level in question.levels]
        test = joined("or" if is_true else "and", levels)
    else:
        operator = "lessThan" if question.asks == "below" else "greaterOrEqual"
        test = simple(operator, value=question.threshold)
    return test if is_true else joined("or", [predicate(Question(question.feature, "blank")), test])


def joined(operator: str, predicates: Sequence[Element]) -> Element:
    """`and` or `or`, without the parts that change nothing."""
    neutral = "True" if operator == "and" else "False"
    parts = [
        part
        for each in predicates
        for part in (each if each.get("booleanOperator") == operator else [each])
        if part.tag != neutral
    ]
    if len(parts) < 2:
        return parts[0] if parts else tag(neutral)
    return tag("CompoundPredicate", *parts, booleanOperator=operator)
