from itertools import combinations, pairwise, product

import numpy as np
import pytest
from scipy.stats import binom

from cartera.core.families.scorecard.fit.book import Tally
from cartera.core.families.scorecard.fit.edges import roundest
from cartera.core.families.scorecard.fit.merging import BIN_COST, TURN_COST, best_cuts
from tests.core.scorecard.cards import fit, on_card, outcomes, points_at, rows_of, view
from tests.support.books import loan_book


def worth_of(cuts, good, bad, least, direction):
    """What a partition gains, counted loan by loan; -inf if it breaks a rule."""
    good, bad = np.add.reduceat(good, [0, *cuts]), np.add.reduceat(bad, [0, *cuts])
    rates = bad / (good + bad)
    rises = np.diff(rates) > 0
    against = {"rising": ~rises, "falling": rises}.get(direction, np.array(False))
    if (good + bad).min() < least or against.any():
        return -np.inf
    turns = sum(a != b for a, b in pairwise(rises)) if direction == "auto" else 0
    fit = bad @ binom.logpmf(1, 1, rates) + good @ binom.logpmf(0, 1, rates)
    return fit - BIN_COST * len(cuts) - TURN_COST * turns


@pytest.mark.parametrize(
    ("direction", "seed"), list(product(["auto", "rising", "falling", "free"], range(4)))
)
def test_no_other_way_to_merge_is_better(direction, seed):
    rng = np.random.default_rng(seed)
    good, bad = rng.integers(5, 60, (2, 8)).astype(float)
    every = [cuts for count in range(8) for cuts in combinations(range(1, 8), count)]
    best = max(worth_of(cuts, good, bad, 60, direction) for cuts in every)
    found = best_cuts(Tally(good + bad, good, bad), 60, 10, direction)
    assert worth_of(found, good, bad, 60, direction) == pytest.approx(best)


@pytest.mark.parametrize(
    ("above", "up_to", "edge"),
    [
        (2, 3, 3),
        (-0.3, 0.2, 0),
        (0.2931, 0.3174, 0.3),
        (41_873.2, 42_310.9, 42_000),
        (20_000_000, 20_000_001, 20_000_001),
        (1.0, np.nextafter(1.0, 2), np.nextafter(1.0, 2)),
        (1.69e308, 1.79e308, 1.7e308),
    ],
)
def test_an_edge_is_the_roundest_number_that_will_do(above, up_to, edge):
    assert roundest(above, up_to) == edge


def test_the_few_who_paid_late_get_bins_of_their_own():
    rng = np.random.default_rng(0)
    late = rng.choice([0, 1, 2, 3], 6000, p=[0.95, 0.025, 0.015, 0.01])
    status = outcomes(np.array([0.05, 0.25, 0.5, 0.85])[late], rng)
    rows = rows_of(fit({"late_payments": late, "status": status}), "late_payments")
    assert list(rows) == ["< 1", "[1, 2)", "[2, 3)", "≥ 3"]
    assert [row["n"] for row in rows.values()] == np.bincount(late).tolist()


def test_a_declared_code_has_its_own_bin_even_in_a_column_of_nothing_else():
    rng = np.random.default_rng(0)
    months = np.where(rng.random(4000) < 0.1, -9, rng.integers(0, 100, 4000))
    codes = rng.choice([-9, -8], 4000)
    pd = np.where(months < 0, 0.02, 0.5 - months / 250) + 0.2 * (codes == -8)
    columns = {"months": months, "codes": codes, "status": outcomes(pd, rng)}
    study = fit(columns, special_values=[-9, -8])
    assert rows_of(study, "months")["code -9"]["n"] == (months == -9).sum()
    no_record, newest = points_at(study, "months", [-9, 0])
    assert no_record > newest + 40
    assert [row["n"] for row in rows_of(study, "codes").values()] == [
        0,
        (codes == -9).sum(),
        (codes == -8).sum(),
    ]


def test_bins_keep_to_their_least_size_and_greatest_number():
    study = fit(loan_book(20_000), {"max_bins": 4, "min_bin_share": 0.15})
    for feature in ("income", "age"):
        sizes = [row["n"] for row in rows_of(study, feature).values()]
        assert 3 <= len(sizes) <= 4
        assert min(sizes) >= 3000


def test_risk_turns_only_where_the_data_does():
    rng = np.random.default_rng(1)
    steady, valley = rng.uniform(-1, 1, (2, 10_000))
    pd = 1 / (1 + np.exp(2.5 - steady - 2 * valley**2))
    study = fit({"steady": steady, "valley": valley, "status": outcomes(pd, rng)})
    assert (np.diff(points_at(study, "steady", np.linspace(-1, 1, 200))) <= 0).all()
    low, middle, high = points_at(study, "valley", [-0.95, 0, 0.95])
    assert middle > max(low, high) + 25


def test_a_lucky_handful_makes_no_spike():
    rng = np.random.default_rng(0)
    amount = np.arange(2000)
    pd = np.where((amount >= 992) & (amount < 1054), 0, 0.2 + amount / 5000)
    columns = {"amount": amount, "status": outcomes(pd, rng)}
    points = points_at(fit(columns), "amount", amount)
    best = amount[points == points.max()]
    assert best[0] == 0 or len(best) >= 100
    free = points_at(fit(columns, {"fields": {"amount": {"direction": "free"}}}), "amount", amount)
    assert 950 < free.argmax() < 1054


def test_rare_levels_share_a_bin():
    rng = np.random.default_rng(0)
    job = np.array(["clerk"] * 1000 + ["driver"] * 1000 + [f"odd{i % 50}" for i in range(200)])
    pd = np.repeat([0.1, 0.3, 0.6], [1000, 1000, 200])
    groups = view(fit({"job": job, "status": outcomes(pd, rng)})).data["fields"][0]["groups"]
    assert groups == [["clerk"], ["driver"], sorted(f"odd{i}" for i in range(50))]


@pytest.mark.parametrize("rows", [2000, 40_000])
def test_five_hundred_branches_do_not_win_on_noise(rows):
    rng = np.random.default_rng(1)
    sizes = rng.lognormal(0, 1, 500)
    branch = np.char.add("b", rng.choice(500, rows, p=sizes / sizes.sum()).astype(str))
    assert "branch" not in on_card(fit({**loan_book(rows), "branch": branch}))


def test_many_small_branches_that_truly_differ_are_grouped():
    rng = np.random.default_rng(2)
    branch = rng.integers(0, 400, 60_000)
    status = outcomes(np.where(branch % 2, 0.3, 0.1), rng)
    study = fit({"branch": np.char.add("b", branch.astype(str)), "status": status}, holdout=0.2)
    risky = branch[study.split.test.rows] % 2 == 1
    assert study.test.pd[risky].mean() == pytest.approx(0.3, abs=0.03)
    assert study.test.pd[~risky].mean() == pytest.approx(0.1, abs=0.03)


def test_amounts_one_apart_in_twenty_million_are_told_apart():
    columns = {"amount": [20_000_000, 20_000_001] * 50, "status": ["good", "bad"] * 50}
    assert list(rows_of(fit(columns), "amount")) == ["< 20000001", "≥ 20000001"]
