"""A fitted multilayer perceptron."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartera.core.arrays import Floats, Json
from cartera.core.curves import Curve, Curves
from cartera.core.families.mlp.params import Activation
from cartera.core.family import Artefact, Model
from cartera.core.features import Feature
from cartera.core.grid import in_blocks
from cartera.core.odds import sigmoid

#: Single precision in training, double in scoring.
Reals = NDArray[np.floating[Any]]

ACTIVATIONS: dict[Activation, Callable[[Reals], Reals]] = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "logistic": lambda z: np.tanh(z / 2) / 2 + 0.5,
}
#: The log-odds are held within this, so that no PD rounds to 0 or 1.
SUREST = 25.0


@dataclass(frozen=True)
class Layer:
    #: (units, inputs)
    weights: Reals
    #: (units,)
    bias: Reals


@dataclass(frozen=True)
class Trial:
    """The learning curve of one size of network."""

    hidden: list[int]
    #: The mean log loss in each epoch; none on validation rows if there were no such rows.
    train_loss: list[float]
    validation_loss: list[float]
    #: The epoch at which training was stopped, from 1.
    best_epoch: int


@dataclass(frozen=True)
class Perceptron(Model):
    features: tuple[Feature, ...]
    #: The first layer's inputs are those of each curve in turn. Each had mean 0 in training.
    curves: Sequence[Curve]
    #: The hidden layers, then one linear unit that gives the log-odds of default.
    layers: Sequence[Layer]
    activation: Activation
    trials: Sequence[Trial]

    def predict(self, x: Floats) -> Floats:
        log_odds = in_blocks(self._log_odds, x, self._room)
        return sigmoid(np.minimum(np.maximum(log_odds, -SUREST), SUREST))

    def contributions(self, x: Floats) -> Floats:
        """The fall in log-odds when a field's inputs are set to their means."""
        return in_blocks(self._contributions, x, self._room)

    @property
    def hidden(self) -> list[int]:
        return [len(layer.bias) for layer in self.layers[:-1]]

    @property
    def chosen(self) -> Trial:
        return next(trial for trial in self.trials if trial.hidden == self.hidden)

    def summary(self) -> Json:
        return {
            "hidden": self.hidden,
            "activation": self.activation,
            "inputs": self.layers[0].weights.shape[1],
            "epochs": self.chosen.best_epoch,
        }

    def artefact(self) -> Artefact:
        document = {
            "curves": [curve.to_json() for curve in self.curves],
            "activation": self.activation,
            "layers": len(self.layers),
            "trials": [asdict(trial) for trial in self.trials],
        }
        weights = {f"weights_{at}": layer.weights for at, layer in enumerate(self.layers)}
        biases = {f"bias_{at}": layer.bias for at, layer in enumerate(self.layers)}
        return Artefact(document, weights | biases)

    def _log_odds(self, x: Floats) -> Floats:
        return self._onward(self._first_layer.at(x).sum(axis=1) + self.layers[0].bias)

    def _contributions(self, x: Floats) -> Floats:
        by_field = self._first_layer.at(x)
        whole = by_field.sum(axis=1, keepdims=True) + self.layers[0].bias
        return self._onward(whole) - self._onward(whole - by_field)

    def _onward(self, sums: Reals) -> Floats:
        """The log-odds, from the first layer's sums."""
        activate = ACTIVATIONS[self.activation]
        for layer in self.layers[1:]:
            # Unlike BLAS, einsum adds up in one order whatever the size of the batch.
            sums = np.einsum("...i,ui->...u", activate(sums), layer.weights) + layer.bias
        return np.asarray(sums[..., 0])

    @cached_property
    def _first_layer(self) -> Curves:
        """What each field adds to each unit: a curve times its weights is still a curve."""
        ends = np.cumsum([curve.values.shape[1] for curve in self.curves])
        weights = np.split(self.layers[0].weights, ends[:-1], axis=1)
        return Curves.of(
            [
                replace(curve, values=np.einsum("bi,ui->bu", curve.values, own))
                for curve, own in zip(self.curves, weights, strict=True)
            ]
        )

    @cached_property
    def _room(self) -> int:
        # Blocks that outgrow the cache a little cost less than locating tiny ones.
        return len(self.features) * max(self.hidden) // 4 + 1


def load(artefact: Artefact, features: tuple[Feature, ...]) -> Perceptron:
    stored = artefact.document
    arrays = {
        name: np.array(array, np.float64, order="C") for name, array in artefact.arrays.items()
    }
    return Perceptron(
        features,
        [Curve.from_json(*pair) for pair in zip(features, stored["curves"], strict=True)],
        [Layer(arrays[f"weights_{at}"], arrays[f"bias_{at}"]) for at in range(stored["layers"])],
        stored["activation"],
        [Trial(**trial) for trial in stored["trials"]],
    )
