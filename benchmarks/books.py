"""Loan books of any size, that nothing was tuned to."""

import numpy as np
import pyarrow as pa


def made_up_book(rows: int, seed: int) -> pa.Table:
    """Twelve amounts, some with blanks, four counts, four categories, and `status`."""
    rng = np.random.default_rng(seed)
    amounts = rng.normal(size=(12, rows))
    counts = rng.poisson([[0.2], [1], [3], [10]], (4, rows))
    kinds = [rng.integers(0, levels, rows) for levels in (2, 4, 9, 30)]
    log_odds = (
        amounts[0] - 0.5 * amounts[1] + 0.3 * amounts[2] ** 2 + counts[0] + kinds[1] / 3 - 3.5
    )
    columns = {
        f"amount_{at}": pa.array(np.exp(8 + each).round(2), mask=rng.random(rows) < at % 3 / 20)
        for at, each in enumerate(amounts)
    }
    columns |= {f"count_{at}": each for at, each in enumerate(counts)}
    columns |= {
        f"kind_{at}": pa.array([f"k{n}" for n in range(30)]).take(k) for at, k in enumerate(kinds)
    }
    is_bad = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    return pa.table(columns | {"status": pa.array(["good", "bad"]).take(is_bad.astype(np.int8))})
