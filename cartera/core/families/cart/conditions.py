"""What the splits on a path say about each field."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from cartera.core.arrays import Json
from cartera.core.families.cart.records import NEITHER
from cartera.core.families.cart.tree import Node, Split
from cartera.core.features import Feature


@dataclass(frozen=True)
class Condition:
    """The values of one field that can reach a node."""

    feature: Feature
    #: A category's levels; for a number, the range [at_least, below), which may be empty.
    levels: tuple[int, ...]
    at_least: float = -math.inf
    below: float = math.inf
    #: Whether a blank is sent this way. None where surrogates or the majority place it.
    blank: bool | None = None

    @classmethod
    def anything(cls, feature: Feature) -> "Condition":
        return cls(feature, tuple(range(len(feature.levels))))

    def narrowed(self, split: Split, side: int, otherwise: int = NEITHER) -> "Condition":
        """The values that also go to `side`. Those the split cannot place go to `otherwise`."""
        blank = self.blank
        if (sent := split.blank or otherwise) and self.feature.has_blanks:
            blank = sent == side and blank is not False
        if split.levels is not None:
            levels = tuple(at for at in self.levels if (split.levels[at] or otherwise) == side)
            return replace(self, levels=levels, blank=blank)
        if split.below == split.above:
            return replace(
                self, below=self.below if split.below == side else -math.inf, blank=blank
            )
        if split.below == side:
            return replace(self, below=min(self.below, split.threshold), blank=blank)
        return replace(self, at_least=max(self.at_least, split.threshold), blank=blank)

    @property
    def categories(self) -> list[str]:
        return [self.feature.levels[at] for at in self.levels]

    @property
    def has_values(self) -> bool:
        return bool(self.levels) if self.feature.is_category else self.at_least < self.below

    def data(self) -> Json:
        about: Json = {"feature": self.feature.name, "blank": self.blank}
        if self.feature.is_category:
            return about | {"categories": self.categories}
        bounds = {"at_least": self.at_least, "below": self.below}
        finite = {k: v if math.isfinite(v) and self.has_values else None for k, v in bounds.items()}
        return about | finite | {"blank_only": not self.has_values}

    def __str__(self) -> str:
        name = self.feature.name
        if not self.has_values:
            return f"{name} is blank"
        low, high = f"{self.at_least:.15g}", f"{self.below:.15g}"
        if self.feature.is_category:
            text = f"{name} in {{{', '.join(self.categories)}}}"
        elif math.isinf(self.at_least):
            text = f"{name} is not blank" if math.isinf(self.below) else f"{name} < {high}"
        else:
            text = f"{name} >= {low}" if math.isinf(self.below) else f"{low} <= {name} < {high}"
        return f"({text} or blank)" if self.blank else text


Path = Mapping[int, Condition]


def branches(node: Node, path: Path) -> Iterator[tuple[Node, Condition, Path]]:
    """Each child, with the condition on its branch and those of the whole path to it."""
    if (split := node.split) is None:
        return
    anything = Condition.anything(node.tree.features[split.feature])
    known = path.get(split.feature, anything)
    otherwise = NEITHER if node.surrogates else node.majority
    for side, child in node.children:
        narrowed = known.narrowed(split, side, otherwise)
        branch = replace(narrowed, at_least=-math.inf, below=math.inf).narrowed(
            split, side, otherwise
        )
        yield child, branch, {**path, split.feature: narrowed}


def leaves(node: Node, path: Path) -> Iterator[tuple[Node, Path]]:
    if node.split is None:
        yield node, path
    for child, _, longer in branches(node, path):
        yield from leaves(child, longer)
