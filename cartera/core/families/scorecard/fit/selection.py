"""Which fields go on the card: first by what each shows alone, then beside the others."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.families.scorecard.fit.joint import INTERCEPT, Solution
from cartera.core.families.scorecard.fit.ladders import Ladder
from cartera.core.families.scorecard.params import ScorecardParams

#: How many more fields than the card may hold are fitted together.
SPARE_FIELDS = 100
#: The deviance that a field must save: half of Akaike's price for a parameter, since its points
#: can move only one way.
LEAST_WORTH = 1.0

A_COPY = "repeats another field"

#: Why a field is left off, by its position among the features.
Reasons = dict[int, str]


def screen(
    ladders: Sequence[Ladder], rows: int, params: ScorecardParams, fixed: Collection[int]
) -> Reasons:
    """The fields that are not worth fitting. Those at the `fixed` positions always are."""
    # A weak field that is real stands out as the book grows, so a large book can ask for more.
    level = params.significance or min(0.05, 40 / rows)
    reasons: Reasons = {}
    strength = {}
    copies = set(_copies(sorted(ladders, key=lambda each: each.position not in fixed)))
    for ladder in (each for each in ladders if each.position not in fixed):
        evidence = ladder.classing.evidence
        if ladder.steps == 0 or evidence.p > level:
            reasons[ladder.position] = "no better than chance"
        elif ladder.position in copies:
            reasons[ladder.position] = A_COPY
        else:
            strength[ladder.position] = evidence.statistic - evidence.degrees
    weakest = sorted(strength, key=strength.__getitem__)[: -(params.max_fields + SPARE_FIELDS)]
    return reasons | dict.fromkeys(weakest, "the card is full")


def _copies(ladders: Sequence[Ladder]) -> Iterator[int]:
    """The positions of the fields that put every loan on the same rung as an earlier one does."""
    alike: dict[bytes, list[Ladder]] = {}
    for ladder in (each for each in ladders if each.steps):
        earlier = alike.setdefault(ladder.tally.rows.tobytes(), [])
        if any(np.array_equal(ladder.of_rows(), other.of_rows()) for other in earlier):
            yield ladder.position
        else:
            earlier.append(ladder)


def prune(solution: Solution, most_fields: int, fixed: Collection[int]) -> tuple[Reasons, Floats]:
    """Backward elimination by Wald's statistic, on the quadratic with which the fit ended.

    Returns the fields that go, and the unknowns of those that stay, as a start for their fit.
    """
    owners, unknowns = solution.owners, solution.unknowns.copy()
    active = np.flatnonzero((owners == INTERCEPT) | (unknowns > 0))
    covariance = np.linalg.inv(solution.curvature[active][:, active]).astype(np.float64)
    penalty = solution.penalty[active][:, active]
    optional = {
        ladder.position: np.flatnonzero(owners[active] == at)
        for at, ladder in enumerate(solution.ladders)
        if ladder.position not in fixed
    }
    reasons: Reasons = {}
    while optional:
        worths = _worths(unknowns[active], covariance, penalty, list(optional.values()))
        weakest, earns_its_place = list(optional)[worths.argmin()], worths.min() >= LEAST_WORTH
        if earns_its_place and len(optional) + len(fixed) <= most_fields:
            break
        reasons[weakest] = "the card is full" if earns_its_place else "adds nothing to the others"
        own = optional.pop(weakest)
        taken_up = np.linalg.solve(covariance[own][:, own], covariance[own]).T
        unknowns[active] -= taken_up @ unknowns[active[own]]
        covariance -= taken_up @ covariance[own]
    unknowns[1:] = np.maximum(unknowns[1:], 0)
    gone = [at for at, ladder in enumerate(solution.ladders) if ladder.position in reasons]
    return reasons, unknowns[~np.isin(owners, gone)]


def _worths(unknowns: Floats, covariance: Floats, penalty: Floats, fields: list[Ints]) -> Floats:
    """(fields,) the deviance that would be lost without each, were the others fitted again.

    Two fields that are much alike pay less penalty by sharing the work. That saving is not counted.
    """
    pulls = np.zeros((len(fields), len(unknowns)))
    for pull, own in zip(pulls, fields, strict=True):
        pull[own] = np.linalg.solve(covariance[own[:, None], own], unknowns[own])
    without = unknowns - pulls @ covariance
    saving = np.sum(without @ penalty * without, axis=1) - unknowns @ penalty @ unknowns
    return np.asarray(pulls @ unknowns - np.maximum(saving, 0))
