"""A network in neutral terms, and the checks on one that is imported."""

from typing import Annotated

import numpy as np
from pydantic import Field

from cartera.core.arrays import Floats
from cartera.core.exports.checks import (
    MOST_CELLS,
    About,
    Count,
    Items,
    Moderate,
    Part,
    StoredCurve,
    array_in,
    inputs_of,
    require,
)
from cartera.core.exports.description import Clip, Formula, Lookup, Network
from cartera.core.families.mlp.model import SUREST, Perceptron
from cartera.core.families.mlp.params import Activation, Units
from cartera.core.family import Artefact

MOST_LAYERS = 9
#: With inputs and weights within this, the deepest and widest network cannot overflow.
LARGEST_WEIGHT = 1e25


def describe(model: Perceptron) -> Formula:
    lookups = [
        Lookup.of_curve(curve, values)
        for curve in model.curves
        for values in curve.values.T.tolist()
    ]
    layers = [
        (np.asarray(layer.weights, np.float64), np.asarray(layer.bias, np.float64))
        for layer in model.layers
    ]
    return Formula(Network(lookups, layers, model.activation), [Clip(SUREST)])


class _Trial(Part):
    hidden: Annotated[Items[Units], Field(max_length=MOST_LAYERS)]
    train_loss: Annotated[Items[Moderate], Field(min_length=1)]
    validation_loss: Items[Moderate]
    best_epoch: Count


class _Stored(Part):
    curves: Items[StoredCurve]
    activation: Activation
    layers: int = Field(ge=2, le=MOST_LAYERS)
    trials: Annotated[Items[_Trial], Field(max_length=20)]


def checked(artefact: Artefact, about: About) -> Artefact:
    stored = _Stored.parse(artefact.document, "model.model")
    widths = [sum(inputs_of(stored.curves, about.features, LARGEST_WEIGHT))]
    arrays: dict[str, Floats] = {}
    for at in range(stored.layers):
        weights = array_in(artefact, f"weights_{at}", float, None, widths[-1], most=LARGEST_WEIGHT)
        bias = array_in(artefact, f"bias_{at}", float, len(weights), most=LARGEST_WEIGHT)
        arrays |= {f"weights_{at}": weights, f"bias_{at}": bias}
        widths.append(len(weights))
    _, *hidden, outputs = widths
    was_tried = any(trial.hidden == hidden for trial in stored.trials)
    require(was_tried and outputs == 1, "its layers are not those that were trained")
    cells = sum(len(curve.values) for curve in stored.curves)
    require(cells * hidden[0] <= MOST_CELLS, "its first layer is too large")
    return Artefact(stored.model_dump(), arrays)
