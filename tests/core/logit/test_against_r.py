"""Estimates, inference and influence, with R's glm as the oracle."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cartera.core.tables.table import Table
from tests.core.logit.support import column, complete, fit_book, fit_public, for_r, terms, view
from tests.support.books import loan_book
from tests.support.public import BOOKS, public_file, public_table
from tests.support.r import run_r

# R reports errors from the weights of its last step but one, so it is restarted from its answer.
GLM = """
fit <- function(d, w = rep(1, nrow(d))) {
    control <- glm.control(epsilon = 1e-14)
    m <- glm(y ~ ., binomial, d, weights = w, control = control)
    glm(y ~ ., binomial, d, weights = w, control = control, start = coef(m))
}
report <- function(m) list(
    names = names(coef(m)), table = unname(coef(summary(m))), ci = unname(confint.default(m)),
    deviance = deviance(m), null_deviance = m$null.deviance, aic = AIC(m), bic = BIC(m),
    pd = unname(fitted(m)), leverage = unname(hatvalues(m)), cook = unname(cooks.distance(m)),
    pearson = unname(resid(m, "pearson")), deviance_residual = unname(resid(m)),
    standardised_pearson = unname(rstandard(m, type = "pearson")),
    standardised_deviance = unname(rstandard(m)))
"""
PUBLIC = """
invisible(Sys.setlocale("LC_COLLATE", "C"))
d <- na.omit(read.csv(input$file, stringsAsFactors = TRUE, na.strings = ""))
d$y <- as.numeric(d[[input$target]] == input$bad); d[[input$target]] <- NULL
m <- fit(d)
"""
ROW_MEASURES = [
    "pd",
    "leverage",
    "cook",
    "pearson",
    "deviance_residual",
    "standardised_pearson",
    "standardised_deviance",
]


def in_r(name, script):
    book = BOOKS[name]
    inputs = {"file": public_file(book.file), "target": book.target, "bad": book.bad}
    return run_r(GLM + PUBLIC + script, **inputs)


@cache
def on_complete_rows(name):
    table = public_table(BOOKS[name].file)
    whole = ~np.any([c.values.is_null().to_numpy() for c in table.columns], axis=0)
    return fit_public(
        name, table=Table([replace(c, values=c.values.filter(whole)) for c in table.columns])
    )


def every_row(study):
    items, query = [], {"limit": 1000}
    while query.get("cursor", "") is not None:
        page = view(study, "influence", **query).data
        items += page["items"]
        query["cursor"] = page["next"]
    return items


def assert_equals_glm(study, r):
    rows = view(study, "coefficients").data["rows"]
    for at, name in enumerate(["estimate", "std_error", "z", "p"]):
        assert_allclose(column(rows, name), np.array(r["table"])[:, at], rtol=1e-6, atol=1e-12)
    assert_allclose(column(rows, "ci"), r["ci"], rtol=1e-6, atol=1e-9)
    assert_allclose(column(rows, "odds_ratio_ci"), np.exp(r["ci"]), rtol=1e-6)
    found = view(study, "diagnostics").data
    for name in ("deviance", "null_deviance", "aic"):
        assert found[name] == pytest.approx(r[name], abs=1e-6)
    assert found["pearson_chi2"] == pytest.approx(np.square(r["pearson"]).sum(), rel=1e-6)
    items = every_row(study)
    assert (np.diff(column(items, "cook")) <= 0).all()
    items.sort(key=lambda item: item["row"])
    assert column(items, "row").tolist() == list(range(1, len(r["pd"]) + 1))
    for name in ROW_MEASURES:
        assert_allclose(column(items, name), r[name], rtol=1e-6, atol=1e-12, err_msg=name)
    return found


@pytest.mark.parametrize(
    ("name", "n", "deviance"),
    [("german", 1000, 895.8178), ("heloc", 10459, None), ("hmeq", 3364, 1552.068)],
)
def test_the_fit_and_its_influence_equal_glm(name, n, deviance):
    r = in_r(name, "report(m)")
    found = assert_equals_glm(on_complete_rows(name), r)
    assert (found["n"], found["penalty"]) == (n, "none")
    assert found["bic"] == pytest.approx(r["bic"], abs=1e-6)
    assert found["deviance"] == pytest.approx(deviance or r["deviance"], abs=5e-4)


@pytest.mark.parametrize("name", ["german", "hmeq"])
def test_the_tests_of_the_model_and_its_fields_equal_rs(name):
    r = in_r(
        name,
        """
        field <- attr(model.matrix(m), "assign")[-1]; v <- vcov(m)[-1, -1]; b <- coef(m)[-1]
        each <- function(f) unname(sapply(unique(field), function(k) f(field == k)))
        part <- function(a, k) a[k, k, drop = FALSE]
        p <- fitted(m); group <- cut(p, quantile(p, 0:10 / 10), include.lowest = TRUE)
        observed <- xtabs(cbind(d$y, 1 - d$y) ~ group); expected <- xtabs(cbind(p, 1 - p) ~ group)
        hl <- sum((observed - expected)^2 / expected)
        empty <- glm(y ~ 1, binomial, d); drops <- drop1(m, test = "LRT")[-1, ]
        l1 <- as.numeric(logLik(m)); l0 <- as.numeric(logLik(empty)); n <- nrow(d); R <- cov2cor(v)
        list(lr = drops$LRT, lr_p = drops[["Pr(>Chi)"]], df = drops$Df,
             wald = each(function(k) drop(b[k] %*% solve(part(v, k), b[k]))),
             vif = each(function(k) det(part(R, k)) * det(part(R, !k)) / det(R)),
             hl = c(hl, 8, pchisq(hl, 8, lower.tail = FALSE)), bad = unname(observed[, 1]),
             whole = unname(unlist(anova(empty, m, test = "LRT")[2, c(4, 3, 5)])),
             r2 = c(1 - l1 / l0, (1 - exp(2 * (l0 - l1) / n)) / c(1, 1 - exp(2 * l0 / n))),
             shifts = unname((model.matrix(m) %*% vcov(m)) * (d$y - p) / (1 - hatvalues(m)))[1:n, ][
                 which.max(cooks.distance(m)), ] / unname(sqrt(diag(vcov(m)))))""",
    )
    study = on_complete_rows(name)
    found = view(study, "diagnostics").data
    for figure in ("df", "wald", "vif", "lr"):
        assert_allclose(column(found["fields"], figure), r[figure], rtol=1e-6, atol=1e-7)
    assert_allclose(column(found["fields"], "lr_p"), r["lr_p"], rtol=1e-4)
    for test, expected in (("hosmer_lemeshow", r["hl"]), ("lr_test", r["whole"])):
        assert_allclose([found[test][k] for k in ("statistic", "df", "p")], expected, rtol=1e-6)
    assert column(found["hosmer_lemeshow"]["groups"], "bad").tolist() == r["bad"]
    r2 = [found[f"{name}_r2"] for name in ("mcfadden", "cox_snell", "nagelkerke")]
    assert_allclose(r2, r["r2"], rtol=1e-9)
    dfbetas = view(study, "influence", limit=1).data["items"][0]["dfbetas"]
    assert_allclose(list(dfbetas.values()), r["shifts"], rtol=1e-6, atol=1e-9)


def test_weights_blanks_special_values_and_references_equal_glm_on_the_terms_written_out():
    rng, book = np.random.default_rng(1), loan_book(900)
    book["age"] = np.where(rng.random(900) < 0.2, rng.choice([-9, -8], 900), book["age"])
    book["home"] = np.where(rng.random(900) < 0.1, None, book["home"]).tolist()
    book["region"] = rng.choice(list("abcdefghijklmnop"), 900)
    book["sector"] = rng.choice(list("abcdefghijklmn"), 900)
    book["w"] = rng.integers(1, 4, 900)
    params = {"reference": {"home": "Rent"}}
    study = fit_book(book, params, weight_column="w", special_values={"age": [-9, -8]})
    r = run_r(
        GLM
        + """
        b <- input$book; middle <- function(v) sort(v)[length(sort(v)) %/% 2 + 1]
        d <- data.frame(b$income, ifelse(is.na(b$debt), middle(b$debt), b$debt), is.na(b$debt),
            ifelse(b$age < 0, middle(b$age[b$age > 0]), b$age), b$age == -9, b$age == -8,
            factor(ifelse(is.na(b$home), "-", b$home), c("rent", "own", "parents", "-")),
            b$guarantor, b$region, b$sector, y = b$status == "bad")
        report(fit(d, b$w))""",
        book=for_r(book),
    )
    assert_equals_glm(study, r)
    assert list(terms(study))[:11] == [
        *("(Intercept)", "income", "debt", "debt=(blank)", "age", "age=-9", "age=-8"),
        *("home=own", "home=parents", "home=(blank)", "guarantor=yes"),
    ]
    assert view(study, "coefficients").data["references"]["home"] == "rent"


def test_nearly_collinear_and_badly_scaled_columns_keep_glms_digits():
    rng, book = np.random.default_rng(2), loan_book(1500)
    book = {
        "tiny": book["income"] * 1e-15,
        "offset": book["age"] + 20_000_000,
        "echo": book["age"] + rng.normal(0, 0.002, 1500),
        "huge": rng.normal(0, 1e12, 1500),
        "status": book["status"],
    }
    r = run_r(
        GLM
        + """d <- data.frame(input$book); d$y <- d$status == "bad"; d$status <- NULL
        d$offset <- d$offset - 2e7; report(fit(d))""",
        book=for_r(book),
    )
    rows = list(terms(fit_book(book)).values())[1:]
    found = np.column_stack([column(rows, "estimate"), column(rows, "std_error")])
    assert_allclose(found, np.array(r["table"])[1:, :2], rtol=1e-6)


def test_a_wide_category_left_unpenalised_equals_glm():
    book = complete(loan_book(4000, intercept=0.3)) | {
        "shop": [f"s{k % 110:03}" for k in range(4000)]
    }
    script = (
        'd <- data.frame(input$book); d$y <- d$status == "bad"; d$status <- NULL; report(fit(d))'
    )
    assert_equals_glm(fit_book(book, {"penalty": "none"}), run_r(GLM + script, book=for_r(book)))
