"""A network in training: the forward pass, and back-propagation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cartera.core.arrays import Ints
from cartera.core.families.mlp.model import ACTIVATIONS, Layer, Reals
from cartera.core.families.mlp.params import Activation
from cartera.core.grid import blocks

#: Each activation's derivative, in terms of its output.
SLOPES: dict[Activation, Callable[[Reals], Reals]] = {
    "relu": lambda out: (out > 0).astype(out.dtype),
    "tanh": lambda out: 1 - out * out,
    "logistic": lambda out: out * (1 - out),
}
#: An S-shaped unit is straight near 0, and cannot find an interaction unless it starts at a bend.
SPREAD: dict[Activation, float] = {"relu": 1, "tanh": 2, "logistic": 4}


@dataclass(frozen=True)
class Rows:
    #: (rows, inputs)
    inputs: Reals
    y: Reals
    #: Their mean over the book is 1.
    weights: Reals

    def __len__(self) -> int:
        return len(self.y)

    def take(self, chosen: Ints) -> "Rows":
        return Rows(self.inputs.take(chosen, axis=0), self.y[chosen], self.weights[chosen])

    def loss(self, log_odds: Reals) -> float:
        """The weighted log loss of these predictions, per row."""
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
        return float((self.weights * (softplus - self.y * log_odds)).sum() / len(self))


class Network:
    """All weights and biases lie in one vector, of which the layers are views."""

    def __init__(self, sizes: Sequence[int], activation: Activation, vector: Reals) -> None:
        self.sizes, self.activation, self.vector = sizes, activation, vector
        self.layers, start = [], 0
        for inputs, units in pairwise(sizes):
            end = start + units * inputs
            self.layers.append(
                Layer(vector[start:end].reshape(inputs, units).T, vector[end : end + units])
            )
            start = end + units

    @classmethod
    def random(
        cls, sizes: Sequence[int], activation: Activation, rng: np.random.Generator
    ) -> "Network":
        """Glorot's uniform weights."""
        count = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
        network = cls(sizes, activation, np.zeros(count, dtype=np.float32))
        for layer in network.layers:
            limit = np.sqrt(6 / sum(layer.weights.shape))
            layer.weights[:] = rng.uniform(-limit, limit, layer.weights.shape)
        for layer in network.layers[:-1]:
            layer.weights[:] *= SPREAD[activation]
            layer.bias[:] = rng.uniform(-0.5, 0.5, len(layer.bias)) * SPREAD[activation]
        return network

    def holding(self, vector: Reals) -> "Network":
        return Network(self.sizes, self.activation, vector)

    def forward(self, inputs: Reals) -> list[Reals]:
        """The inputs, each hidden layer's outputs, and (rows,) the log-odds."""
        outputs = [inputs]
        for layer in self.layers[:-1]:
            sums = outputs[-1] @ layer.weights.T
            sums += layer.bias
            outputs.append(ACTIVATIONS[self.activation](sums))
        last = self.layers[-1]
        return [*outputs, outputs[-1] @ last.weights[0] + last.bias]

    def log_odds(self, inputs: Reals) -> Reals:
        parts = blocks(len(inputs), max(self.sizes))
        return np.concatenate([self.forward(inputs[part])[-1] for part in parts])

    def backpropagate(self, rows: Rows, gradient: "Network") -> float:
        """Return the loss on these rows, and write its derivatives into `gradient`."""
        *outputs, log_odds = self.forward(rows.inputs)
        errors = (ACTIVATIONS["logistic"](log_odds) - rows.y) * rows.weights / len(rows)
        delta, ones = errors[:, None], np.ones_like(errors)
        for depth in reversed(range(len(self.layers))):
            np.matmul(outputs[depth].T, delta, out=gradient.layers[depth].weights.T)
            np.matmul(ones, delta, out=gradient.layers[depth].bias)
            if depth > 0:
                delta = np.dot(delta, self.layers[depth].weights)
                delta *= SLOPES[self.activation](outputs[depth])
        return rows.loss(log_odds)
