"""The analyst's rules, checked against the fields that they name."""

from cartera.core.errors import InvalidInput, listed, quoted, suggestion
from cartera.core.families.scorecard.params import FieldRule, ScorecardParams
from cartera.core.features import Feature
from cartera.core.names import find_column
from cartera.core.values import Labels


def rules_by_position(
    params: ScorecardParams, features: tuple[Feature, ...]
) -> dict[int, FieldRule]:
    rules: dict[int, FieldRule] = {}
    for name, rule in params.fields.items():
        position = find_column(name, [feature.name for feature in features], "params.fields")
        feature = features[position]
        if position in rules:
            raise _fault(feature, "has two rules.")
        if feature.is_category and (rule.edges or rule.direction != "auto"):
            raise _fault(feature, "is a category: it takes groups, not edges or a direction.")
        if not feature.is_category and rule.groups:
            raise _fault(feature, "is a number: it takes edges or a direction, not groups.")
        rules[position] = rule
    return rules


def age_position(params: ScorecardParams, features: tuple[Feature, ...]) -> int | None:
    if params.age_field is None:
        return None
    names = [feature.name for feature in features]
    position = find_column(params.age_field, names, "params.age_field")
    if features[position].is_category:
        message = f"{quoted(names[position])} must hold numbers: the age in years."
        raise InvalidInput(message, "params.age_field")
    return position


def given_groups(feature: Feature, rule: FieldRule) -> tuple[int, ...]:
    """The group of each level. Those that the rule does not list share the last."""
    finder, groups = Labels(feature.levels), rule.groups or []
    group_of: dict[int, int] = {}
    for group, labels in enumerate(groups):
        for label in labels:
            level = finder.find(label)
            if level is None:
                hint = (
                    suggestion(str(label), feature.levels) or f" It has {listed(feature.levels)}."
                )
                raise _fault(feature, f"has no level {quoted(label)} in the training rows.{hint}")
            if group_of.setdefault(level, group) != group:
                raise _fault(feature, f"has the level {quoted(label)} in two groups.")
    return tuple(group_of.get(level, len(groups)) for level in range(len(feature.levels)))


def _fault(feature: Feature, what: str) -> InvalidInput:
    return InvalidInput(f"{quoted(feature.name)} {what}", f"params.fields.{feature.name}")
