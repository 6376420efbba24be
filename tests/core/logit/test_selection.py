"""Selection picks what refitting every candidate would pick."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.stats import chi2

from cartera.core.errors import InvalidInput
from tests.core.logit.support import column, fit_book, fit_public, for_r, outcomes, view, warned
from tests.support.public import BOOKS, public_file
from tests.support.r import run_r


def awkward_book(seed, rows=400):
    """Heavy tails, a rare level, and a proxy that enters first and is later not needed."""
    rng = np.random.default_rng(seed)
    a, b, skewed = rng.normal(size=rows), rng.normal(size=rows), rng.lognormal(0, 1.5, rows)
    kind = rng.choice(list("pqrs"), rows, p=[0.5, 0.3, 0.15, 0.05])
    weak = rng.normal(size=(3, rows))
    log_odds = -1.5 + a + b + 0.6 * (kind == "q") + 0.15 * weak.sum(axis=0)
    status = outcomes(log_odds - 0.2 * np.minimum(skewed, 5), rng)
    proxy = a + b + rng.normal(0, 0.5, rows)
    book = {"proxy": proxy, "a": a, "b": b, "skewed": skewed, "kind": kind}
    return book | {f"weak{k}": values for k, values in enumerate(weak)} | {"status": status}


def reference_fit(book, fields):
    parts = [np.equal.outer(book[f], list("qrs")) if f == "kind" else book[f] for f in fields]
    x = np.column_stack([np.ones(len(book["status"])), *parts])
    return sm.GLM(book["status"] == "bad", x, sm.families.Binomial()).fit(tol=1e-12)


@pytest.mark.parametrize(
    ("name", "fields", "aic"), [("german", 14, 982.498), ("heloc", 19, 11802.83)]
)
def test_stepwise_by_aic_takes_rs_steps(name, fields, aic):
    book = BOOKS[name]
    r = run_r(
        """d <- read.csv(input$file, stringsAsFactors = TRUE)
        names <- names(read.csv(input$file, check.names = FALSE))
        empty <- glm(reformulate("1", input$target), binomial, d)
        s <- step(empty, reformulate(setdiff(names(d), input$target)), trace = 0)$anova
        list(aic = s$AIC, field = names[match(substring(s$Step[-1], 3), names(d))])""",
        file=public_file(book.file),
        target=book.target,
    )
    study = fit_public(name, {"selection": "stepwise"})
    steps = view(study, "selection").data["steps"]
    assert [step["feature"] for step in steps[1:]] == r["field"]
    assert_allclose(column(steps, "aic"), r["aic"], atol=1e-4)
    assert len(study.trained.model.used) == fields
    assert view(study, "diagnostics").data["aic"] == pytest.approx(aic, abs=5e-3)


def test_every_direction_criterion_and_forced_field_takes_rs_steps():
    plans = [
        {"selection": "forward", "criterion": "aic", "start": "empty", "force": []},
        {"selection": "backward", "criterion": "bic", "start": "full", "force": ["weak0"]},
        {"selection": "stepwise", "criterion": "aic", "start": "empty", "force": []},
        {"selection": "stepwise", "criterion": "bic", "start": "empty", "force": ["kind"]},
        {"selection": "stepwise", "criterion": "aic", "start": "full", "force": []},
    ]
    books = [awkward_book(seed) for seed in range(6)]
    r = run_r(
        """unname(lapply(input$books, function(book) unname(lapply(input$plans, function(plan) {
            d <- data.frame(book, stringsAsFactors = TRUE)
            lower <- reformulate(c("1", unlist(plan$force)), "status")
            upper <- reformulate(setdiff(names(d), "status"), "status")
            m <- do.call(glm, list(if (plan$start == "full") upper else lower, binomial, d))
            way <- if (plan$selection == "stepwise") "both" else plan$selection
            k <- if (plan$criterion == "bic") log(nrow(d)) else 2
            s <- step(m, list(lower = lower, upper = upper), direction = way, k = k, trace = 0)
            as.list(as.character(s$anova$Step[-1]))
        }))))""",
        books={str(at): for_r(book) for at, book in enumerate(books)},
        plans={str(at): plan for at, plan in enumerate(plans)},
    )
    sign = {"enter": "+", "remove": "-"}
    for book, expected in zip(books, r, strict=True):
        traces = [fit_book(book, plan).trained.model.trace[1:] for plan in plans]
        assert [[f"{sign[s['action']]} {s['feature']}" for s in t] for t in traces] == expected
    assert any("- proxy" in steps[2] for steps in r)


@pytest.mark.parametrize("seed", range(4))
def test_stepwise_by_likelihood_ratio_equals_testing_every_field(seed):
    book, chosen, expected = awkward_book(seed), set(), []
    while True:
        now, p = reference_fit(book, sorted(chosen)), {}
        for field in set(book) - {"status"}:
            other = reference_fit(book, sorted(chosen ^ {field}))
            p[field] = chi2.sf(
                abs(other.deviance - now.deviance), abs(other.df_model - now.df_model)
            )
        leaving = [field for field in chosen if p[field] > 0.2]
        entering = [field for field in p if field not in chosen and p[field] < 0.15]
        if not (leaving or entering):
            break
        field = max(leaving, key=p.get) if leaving else min(entering, key=p.get)
        chosen ^= {field}
        expected.append((field, pytest.approx(p[field], rel=1e-3)))
    study = fit_book(book, {"selection": "stepwise", "enter": 0.15, "remove": 0.2})
    assert [(step["feature"], step["p"]) for step in study.trained.model.trace[1:]] == expected


@pytest.mark.parametrize("force", [[], ["proxy"]])
def test_the_best_subsets_are_those_of_an_exhaustive_least_squares_search(force):
    book = awkward_book(1)
    fields = [name for name in book if name != "status"]
    full = reference_fit(book, fields)
    owner = np.array(["", *(name for name in fields for _ in range(3 if name == "kind" else 1))])
    x, pd = full.model.exog, full.fittedvalues
    roots = np.sqrt(pd * (1 - pd))
    z = (x @ full.params + full.resid_working) * roots

    def squares(kept):
        return np.linalg.lstsq(x[:, kept] * roots[:, None], z)[1][0]

    cp = {}
    for subset in (c for size in range(9) for c in combinations(fields, size)):
        if set(force) <= set(subset):
            kept = np.isin(owner, ["", *subset])
            cp[subset] = squares(kept) - squares(slice(None)) + 2 * kept.sum() - len(owner)
    best = sorted(cp, key=cp.get)[:10]
    found = view(fit_book(book, {"selection": "best_subset", "force": force}), "selection").data
    assert [tuple(line["features"]) for line in found["subsets"]] == best
    assert_allclose(column(found["subsets"], "cp"), [cp[subset] for subset in best], atol=1e-5)
    assert tuple(found["features"]) == best[0]
    assert found["subsets"][0]["aic"] == pytest.approx(reference_fit(book, best[0]).aic, abs=1e-4)


@pytest.mark.parametrize("selection", ["forward", "backward", "stepwise", "best_subset"])
def test_selection_copes_with_a_twin_and_a_separated_field(selection):
    book = awkward_book(0, 800)
    secured = (book["status"] == "good") & (np.arange(800) % 5 == 0)
    book |= {"twin": book["a"], "secured": np.where(secured, "all", "none")}
    study = fit_book(book, {"selection": selection})
    chosen = view(study, "selection").data["features"]
    assert {"a", "b", "secured"} <= set(chosen)
    assert "twin" not in chosen
    assert "secured" in warned(study, "separation")


def test_when_nothing_is_chosen_everyone_gets_the_bad_rate():
    rng = np.random.default_rng(0)
    book = {"noise": rng.normal(size=500), "status": ["bad"] * 100 + ["good"] * 400}
    study = fit_book(book, {"selection": "forward", "criterion": "bic"})
    assert study.trained.model.used == []
    assert_allclose(study.train.pd, 0.2)
    assert view(study, "diagnostics").data["lr_test"]["p"] is None


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"selection": "stepwise", "criterion": "cp"}, "takes the criterion"),
        ({"selection": "best_subset", "criterion": "lr"}, "takes the criterion"),
        ({"selection": "stepwise", "enter": 0.3}, 'above "remove"'),
        ({"selection": "forward", "start": "full"}, "cannot start full"),
        ({"selection": "forward", "force": ["proxi"]}, 'Did you mean "proxy"'),
        ({"reference": {"kind": "z"}}, 'Its levels are "p"'),
        ({"reference": {"a": 1}}, "is a number"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_with_its_cause(params, cause):
    with pytest.raises(InvalidInput, match=cause):
        fit_book(awkward_book(0), params)
