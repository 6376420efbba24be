"""Learning from held-out scores what each score says of the chance of default."""

import numpy as np
from scipy.optimize import isotonic_regression

from cartera.core.arrays import Floats
from cartera.core.calibrator import Calibrator
from cartera.core.credibility import bins_supported, effective_weights
from cartera.core.odds import logit, shift_to_bad_rate, sigmoid

#: How far the log-odds may go on rising or falling beyond the outermost bands.
FURTHEST = 1.0


def calibrate(scores: Floats, y: Floats, weights: Floats) -> tuple[Calibrator, Floats]:
    """The calibrator and these scores' PDs, by centred isotonic regression on bands of the score.

    Bands whose bad rates are out of order are pooled, and a line joins the middles of the pools.
    Unlike steps, it keeps the order of the scores; unlike Platt's line, it can follow a bend.
    """
    weights = effective_weights(weights)
    rate = float(np.average(y, weights=weights))
    ordered, edges = np.sort(scores), _band_edges(scores, y)
    band = edges.searchsorted(scores, side="right")
    loans, bad = np.bincount(band, weights), np.bincount(band, weights * y)
    # One more loan at the book's bad rate keeps a pure band's PD off 0 and 1.
    pooled = isotonic_regression((bad + rate) / (loans + 1), weights=loans + 1)
    bounds = np.concatenate([[0], ordered.searchsorted(edges), [len(scores)]])[pooled.blocks]
    middles = ordered[(bounds[:-1] + bounds[1:]) // 2]
    line = _extended(middles, logit(pooled.x[pooled.blocks[:-1]]), ordered[0], ordered[-1])
    log_odds = line(scores)
    shift = shift_to_bad_rate(log_odds, rate, weights)
    return Calibrator(line.scores, line.log_odds + shift), sigmoid(log_odds + shift)


def _band_edges(scores: Floats, y: Floats) -> Floats:
    """Quantiles of an even mix of good and bad, so that a rare class spreads over many bands."""
    shares = (np.arange(500) + 0.5) / 500
    classes = [np.sort(scores[y == outcome]) for outcome in (0, 1)]
    mix = np.sort(np.concatenate([own[(shares * len(own)).astype(np.intp)] for own in classes]))
    bands = bins_supported(y)
    edges = np.unique(mix[np.arange(1, bands) * len(mix) // bands])
    lowest = scores.min()
    if edges[0] == lowest:  # So many share the lowest score that it is a band of its own.
        edges[0] = np.min(scores, where=scores > lowest, initial=np.inf)
    return np.unique(edges[np.isfinite(edges)])


def _extended(scores: Floats, log_odds: Floats, lowest: float, highest: float) -> Calibrator:
    """Carry the line on to the extreme scores at its overall slope, so that they do not tie."""
    slope = np.ptp(log_odds) / (np.ptp(scores) or 1.0)
    below = log_odds[0] - min(slope * (scores[0] - lowest), FURTHEST)
    above = log_odds[-1] + min(slope * (highest - scores[-1]), FURTHEST)
    knots, first = np.unique([lowest, *scores, highest], return_index=True)
    return Calibrator(knots, np.array([below, *log_odds, above])[first])
