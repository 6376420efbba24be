"""What an analyst asks of resampling and of a comparison."""

from typing import Literal

from pydantic import Field, field_validator

from cartera.core.arrays import Json
from cartera.core.catalog import NAMES
from cartera.core.errors import quoted
from cartera.core.recipe import Problem, Recipe
from cartera.core.schema import Strict

Method = Literal["resubstitution", "holdout", "cross_validation", "bootstrap"]


class Resampling(Strict):
    """How to estimate the error that a model will make on new loans."""

    methods: list[Method] = Field(
        default=["resubstitution", "holdout", "cross_validation", "bootstrap"], min_length=1
    )
    folds: int = Field(10, ge=2, le=1000)
    """The folds of cross-validation; each is one refit."""
    resamples: int = Field(50, ge=2, le=2000)
    """The samples of the .632+ bootstrap; each is one refit."""
    threshold: float | None = Field(None, ge=0, le=1)
    """Predict bad above this PD. By default each refit finds its cut-off as the model did."""
    seed: int = Field(0, ge=0, lt=2**32)


class Candidate(Strict):
    """One model to enter in a comparison."""

    name: str | None = Field(None, min_length=1, max_length=100)
    """Its name in the table. By default its family, numbered if that is taken."""
    family: str = "cart"
    params: Json = Field(default={})
    cutoff: float | None = Field(None, ge=0, le=1)


class Contest(Problem):
    """A problem, and the models to compare on one split of it."""

    candidates: list[Candidate] = Field(default=[], max_length=200)
    """By default, every family with its default parameters."""
    folds: int = Field(5, ge=2, le=100)
    """The best is chosen by cross-validation on the training rows, in this many folds."""

    @field_validator("candidates")
    @classmethod
    def _named_once(cls, candidates: list[Candidate]) -> list[Candidate]:
        names = [candidate.name for candidate in candidates if candidate.name]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"Two candidates are called {quoted(twice[0])}.")
        return candidates

    def recipes(self) -> dict[str, Recipe]:
        """Each candidate's recipe under its name, in their order."""
        problem = {field: getattr(self, field) for field in Problem.model_fields}
        taken = {candidate.name for candidate in self.candidates}
        recipes: dict[str, Recipe] = {}
        for candidate in self.candidates or [Candidate(family=family) for family in NAMES]:
            name, number = candidate.name or candidate.family, 1
            while not candidate.name and (name in taken or name in recipes):
                number += 1
                name = f"{candidate.family}-{number}"
            recipes[name] = Recipe(**problem, **candidate.model_dump(exclude={"name"}))
        return recipes
