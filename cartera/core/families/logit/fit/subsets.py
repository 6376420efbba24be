"""Best subsets of whole fields, by branch and bound.

As in Hosmer, Jovanovic and Lemeshow (1989), the search is least squares on the full model's last
Newton step: leaving fields out costs their joint Wald statistic W, and Mallows' Cp is W + 2q - p
for q of the p terms. The best few subsets are then fitted exactly.
"""

from bisect import insort
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from cartera.core.arrays import Floats, Ints, Json
from cartera.core.errors import InvalidInput
from cartera.core.families.logit.fit import kernels
from cartera.core.families.logit.fit.newton import ROUGH, maximise
from cartera.core.families.logit.fit.penalties import estimate
from cartera.core.families.logit.fit.problem import Regression

SHORTLIST = 10
MOST_BRANCHES = 200_000


def best_subset(
    regression: Regression, each_step: Callable[[], None]
) -> tuple[frozenset[int], list[Json]]:
    """The best fields, and a line for each of the best subsets."""
    criterion = regression.params.criterion
    full = estimate(regression, regression.design_of(range(len(regression.fields))), each_step)
    design = full.design
    fields = frozenset(design.spans)
    search = _Search(design.spans, regression.price_of_a_term(criterion), each_step)
    free = sorted(fields - regression.forced)
    search.explore(full.coefficients, kernels.covariance(full.root), 0.0, (), free)

    ranked = []
    for _, wald, out in search.best:
        subset = design.keep(~np.isin(design.feature, out))
        solution = maximise(subset, regression.loans, tolerance=ROUGH, each_step=each_step)
        kept = fields.difference(out) | regression.forced
        line = {
            "features": [regression.names[at] for at in sorted(kept)],
            "terms": len(subset),
            "cp": wald + 2 * len(subset) - len(design),
            **regression.criteria(solution.point.deviance, len(subset)),
        }
        ranked.append((kept, line))
    ranked.sort(key=lambda each: each[1][criterion])
    return ranked[0][0], [{"rank": rank, **line} for rank, (_, line) in enumerate(ranked, 1)]


class _Search:
    def __init__(
        self, spans: Mapping[int, Ints], price: float, each_step: Callable[[], None]
    ) -> None:
        self._spans, self._price, self._each_step, self._branches = spans, price, each_step, 0
        #: (W less the price of the terms saved, W, the fields left out), the best first.
        self.best: list[tuple[float, float, tuple[int, ...]]] = []

    def explore(
        self,
        coefficients: Floats,
        covariance: Floats,
        wald: float,
        out: tuple[int, ...],
        free: Sequence[int],
    ) -> None:
        """Weigh the subset without `out`, and every one that also lacks some of `free`."""
        self._count_branch()
        cost = wald - sum(self._saving(at) for at in out)
        insort(self.best, (cost, wald, out))
        del self.best[SHORTLIST:]

        # The branch that first drops a field may go on to drop only weaker ones, so it can save at
        # most their price, and must lose at least that field's statistic.
        tests = {at: kernels.wald(coefficients, covariance, self._spans[at]) for at in free}
        weakest_first, saving = sorted(free, key=tests.__getitem__), 0.0
        for rank, at in enumerate(weakest_first):
            saving += self._saving(at)
            if len(self.best) < SHORTLIST or cost + tests[at] - saving < self.best[-1][0]:
                without = coefficients.copy(), covariance.copy()
                kernels.constrain(*without, self._spans[at])
                self.explore(*without, wald + tests[at], (*out, at), weakest_first[:rank])

    def _saving(self, field: int) -> float:
        return self._price * len(self._spans[field])

    def _count_branch(self) -> None:
        self._branches += 1
        if self._branches % 100 == 0:
            self._each_step()
        if self._branches > MOST_BRANCHES:
            message = 'Too many fields are in doubt for "best_subset". Use "stepwise", or fewer.'
            raise InvalidInput(message, "params.selection")
