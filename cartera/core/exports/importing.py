"""From an untrusted file to a model. The file is data: nothing in it is ever run."""

from typing import Annotated

from pydantic import Field

from cartera.core.arrays import Json
from cartera.core.catalog import family_named
from cartera.core.errors import InvalidInput, quoted
from cartera.core.exports.checks import MOST_CELLS, About, Items, Part, Share, require
from cartera.core.exports.document import from_json
from cartera.core.family import Artefact, Params
from cartera.core.features import Feature
from cartera.core.notices import Notice
from cartera.core.recipe import Recipe
from cartera.core.sample import Outcome
from cartera.core.serial import to_json
from cartera.core.tables.limits import MOST_COLUMNS
from cartera.core.trained import FORMAT, LeftOut, Trained
from cartera.core.values import unit_in

MOST_CODES = 50
MOST_RECIPE_BYTES = 1 << 20
WIDEST_SHIFT = 64


class Stored(Part):
    """What `Trained.artefact` writes."""

    format: int
    recipe: Json
    outcome: Outcome
    features: Annotated[Items[Feature], Field(min_length=1, max_length=MOST_COLUMNS)]
    columns: Annotated[Items[str], Field(max_length=MOST_COLUMNS)]
    cutoff: Share | None
    shift: float = Field(ge=-WIDEST_SHIFT, le=WIDEST_SHIFT)
    left_out: Annotated[Items[LeftOut], Field(max_length=MOST_COLUMNS)]
    warnings: Annotated[Items[Notice], Field(max_length=10 * MOST_COLUMNS)]
    model: Json


def imported(content: bytes) -> tuple[str, Trained]:
    """The name and the model in a JSON export."""
    name, artefact = from_json(content)
    if artefact.document.get("format") != FORMAT:
        raise InvalidInput(f"This release reads models of format {FORMAT} only.", "format")
    stored = Stored.parse(artefact.document, "model")
    recipe = _recipe(stored.recipe)
    family = family_named(recipe.family)
    params = family.params.parse(recipe.params, "params")
    _check_outcome(stored, params)
    _check_features(stored)
    about = About(tuple(stored.features), stored.outcome, params)
    own = family.part("export").checked(Artefact(stored.model, artefact.arrays), about)
    # Only what was checked is loaded, with each value in the type that the check gave it.
    document = stored.model_dump(mode="json", exclude={"recipe", "model"})
    document["recipe"] = recipe.model_dump(mode="json") | {"params": params.model_dump(mode="json")}
    return name, Trained.load(Artefact(document | {"model": own.document}, own.arrays))


def _recipe(given: Json) -> Recipe:
    try:
        size = len(to_json(given))
    except TypeError:
        raise InvalidInput("The recipe is nested too deeply.", "recipe") from None
    require(size <= MOST_RECIPE_BYTES, "its recipe is too long")
    return Recipe.parse(given, "recipe")


def _check_outcome(stored: Stored, params: Params) -> None:
    outcome = stored.outcome
    is_binary = outcome.kind == "binary"
    require(is_binary or outcome.kind == params.outcome_without_bad(), "it cannot give its outcome")
    require(is_binary == (stored.cutoff is not None), "a PD, and only a PD, has a cut-off")
    require(is_binary or not stored.shift, "only a PD can be recalibrated")
    require(
        is_binary == bool(outcome.bad) == bool(outcome.good), "its labels do not fit its outcome"
    )
    require((outcome.kind == "classes") == bool(outcome.classes), "its classes do not fit it")
    labels = (*outcome.bad, *outcome.good, *outcome.classes)
    require(len(set(labels)) == len(labels), "its outcome has a label twice")


def _check_features(stored: Stored) -> None:
    names, columns = {feature.name for feature in stored.features}, set(stored.columns)
    require(len(columns) == len(stored.columns), "it has a column twice")
    require(all(name and "\0" not in name for name in columns), "a column has no usable name")
    require(len(names) == len(stored.features), "it has a feature twice")
    require(names <= columns - {stored.outcome.column}, "a feature is not among its columns")
    # Each level and code has a reason of its own, which repeats the feature's name.
    words = sum((len(f.name) + 50) * (len(f.levels) + len(f.special)) for f in stored.features)
    require(words <= MOST_CELLS, "it has too many levels")
    for feature in stored.features:
        is_sound = _is_category(feature) if feature.is_category else _is_number(feature)
        require(is_sound, f"the feature {quoted(feature.name)} contradicts itself")


def _is_category(feature: Feature) -> bool:
    count = len(feature.levels)
    is_level = feature.typical.is_integer() and 0 <= feature.typical < count
    return is_level and len(set(feature.levels)) == count and not feature.special


def _is_number(feature: Feature) -> bool:
    codes, unit = feature.special, feature.style.unit
    has_sound_codes = len(set(codes)) == len(codes) <= MOST_CODES
    return has_sound_codes and not feature.levels and unit == unit_in(unit)
