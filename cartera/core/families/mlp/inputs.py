"""What the network is shown of each field."""

import numpy as np

from cartera.core.arrays import Floats
from cartera.core.curves import Curve
from cartera.core.families.mlp.model import Reals
from cartera.core.scaling import Scaling

#: A field's commonest levels, or its codes and its blank, get an indicator each.
MOST_INDICATORS = 24


def code_inputs(scaling: Scaling) -> tuple[list[Curve], Reals]:
    """Each field's curve, and (rows, inputs) the inputs of the training rows.

    A training row's evidence comes from the other folds, so that the network learns how far to
    trust it for a new applicant, and a field of many levels cannot hand it the outcome.
    """
    tally = scaling.tally
    evidence = tally.centred(tally.evidence())
    centre = (tally.evidence() - evidence)[:, None]
    held_out, scores = tally.held_out_evidence() - centre, scaling.normal_scores
    curves, columns = [], []
    for field, bins in enumerate(scaling.knots.bins):
        plain = [] if bins.feature.is_category else [scores]
        plain += _indicators(scaling, field)
        curves.append(scaling.curve(field, np.column_stack([evidence, *plain])))
        columns += [scaling.read(field, values).astype(np.float32) for values in (held_out, *plain)]
    return curves, np.ascontiguousarray(np.array(columns).T)


def _indicators(scaling: Scaling, field: int) -> list[Floats]:
    """(cells,) for each of the commonest cells that are not knots: 1 there, less its share."""
    knots, shares = scaling.knots, scaling.tally.shares
    cells = np.flatnonzero(knots.field == field)[len(knots.knots[field]) :]
    commonest = cells[np.argsort(-shares[cells], kind="stable")[:MOST_INDICATORS]]
    return [
        scaling.tally.centred((np.arange(len(shares)) == cell).astype(np.float64))
        for cell in np.sort(commonest[shares[commonest] > 0])
    ]
