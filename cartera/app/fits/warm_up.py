"""Loading every family's compiled kernels before anyone waits for them."""

import numpy as np
import pyarrow as pa

from cartera.core.catalog import NAMES
from cartera.core.recipe import Recipe
from cartera.core.tables.reader import table_from_arrow
from cartera.core.training import train


def warm_up() -> None:
    """Fit each family to a small made-up book. The first run after an install compiles."""
    rng = np.random.default_rng(0)
    debt = rng.random(300)
    columns = {
        "debt": np.where(rng.random(300) < 0.1, np.nan, debt),
        "home": rng.choice(["own", "rent", "other"], 300),
        "status": np.where(rng.random(300) < debt, "bad", "good"),
    }
    table = table_from_arrow(pa.table(columns))
    for family in NAMES:
        train(table, Recipe(target="status", bad="bad", family=family))
