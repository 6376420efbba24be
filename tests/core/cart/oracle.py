"""The same fits by us and by rpart, and where they differ."""

from dataclasses import dataclass, field

import numpy as np
import orjson

from cartera.core.families.cart.records import LEFT, NEITHER, RIGHT
from cartera.core.recipe import Recipe
from cartera.core.training import train
from tests.support.books import table_of
from tests.support.r import run_r

SCRIPT = """
lapply(input$cases, function(text) {
  case <- jsonlite::fromJSON(text)
  d <- as.data.frame(case$x)
  for (name in names(case$levels)) d[[name]] <- factor(d[[name]], seq_len(case$levels[[name]]) - 1)
  d$y <- if (case$method == "class") factor(case$y) else case$y
  arguments <- list(y ~ ., d, weights = case$weights, method = case$method, na.action = na.pass,
                    control = do.call(rpart.control, c(case$control, list(xval = case$folds))))
  if (case$method == "class") arguments$parms <- case$parms
  fit <- do.call(rpart, arguments)
  list(id = I(as.integer(rownames(fit$frame))),
       frame = as.list(fit$frame[c("n", "dev", "ncompete", "nsurrogate")]),
       splits = unname(fit$splits), columns = I(match(rownames(fit$splits), names(d)) - 1),
       csplit = fit$csplit, table = unname(fit$cptable), predicted = unname(predict(fit, d)),
       importance = as.list(fit$variable.importance))
})
"""


@dataclass
class Case:
    """A table whose outcome is `y`. It may have weights in `w`."""

    columns: dict
    params: dict
    bad: object = None
    study: object = field(init=False)

    def __post_init__(self):
        folds = np.arange(len(self.columns["y"])) % 5
        recipe = Recipe(
            target="y",
            bad=self.bad,
            holdout=0,
            features=[name for name in self.columns if name not in ("y", "w")],
            weight_column="w" if "w" in self.columns else None,
            params={"fold_column": "fold", **self.params},
        )
        self.study = train(table_of(**self.columns, fold=folds), recipe)

    def for_r(self):
        sample, params = self.study.split.train, self.study.params
        parms = {"split": params.split}
        if params.prior:
            parms["prior"] = [params.prior[k] for k in sample.outcome.classes or ("good", "bad")]
        if params.loss:
            parms["loss"] = [[0, params.loss.refused_good], [params.loss.missed_bad, 0]]
        controls = ("cp", "minsplit", "minbucket", "maxdepth", "maxsurrogate", "maxcompete")
        case = {
            "x": {f"x{at}": column.tolist() for at, column in enumerate(sample.x.T)},
            "levels": {f"x{at}": len(f.levels) for at, f in enumerate(sample.features) if f.levels},
            "y": sample.y.tolist(),
            "weights": sample.weights.tolist(),
            "folds": (sample.folds + 1).tolist(),
            "method": params.method,
            "parms": parms,
            "control": {key: self.params[key] for key in controls if key in self.params},
        }
        return orjson.dumps(case).decode()


def by_rpart(cases):
    return run_r(SCRIPT, ["rpart"], cases=[case.for_r() for case in cases])


def close(ours, theirs):
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, rtol=1e-9, atol=1e-11)


def _same_split(ours, fit, at):
    _, kind, _, index, _ = fit["splits"][at]
    if ours.feature != fit["columns"][at]:
        return False
    if ours.levels is None:
        return ours.below == kind and close(ours.threshold, index)
    sides = [{1: LEFT, 2: NEITHER, 3: RIGHT}[side] for side in fit["csplit"][int(index) - 1]]
    return ours.levels[:-1].tolist() == sides[:kind]


def differences(case, fit):
    """The first thing in which our fit and rpart's differ, or None.

    A tie means that the two chose different splits of the same merit.
    """
    model, at = case.study.trained.model, 0
    frame = {key: np.atleast_1d(column) for key, column in fit["frame"].items()}
    for row, node in enumerate(model.grown.root.walk()):
        here = f"node {node.id}"
        if node.id != fit["id"][row] or node.n != frame["n"][row]:
            return f"{here}: rows"
        if not close(node.risk, frame["dev"][row]):
            return f"{here}: risk {node.risk} {frame['dev'][row]}"
        if (node.split is None) != (2 * node.id not in fit["id"]):
            return f"{here}: leaf"
        if node.split is None:
            continue
        scale = node.risk if case.params["method"] == "anova" else 1
        ours = [(each, each.merit / scale) for each in (node.split, *node.competitors)]
        groups = [("split", ours, 1 + frame["ncompete"][row])]
        groups += [("surrogate", [(s, s.merit) for s in node.surrogates], frame["nsurrogate"][row])]
        for what, splits, count in groups:
            for rank, (split, merit) in enumerate(splits[:count]):
                if not close(merit, fit["splits"][at + rank][2]):
                    return f"{here}: merit of {what} {rank}"
                # Equal competitors may come in either order; nothing depends on it.
                if not _same_split(split, fit, at + rank) and (what == "surrogate" or rank == 0):
                    return f"{here}: tie in {what} {rank}"
            if len(splits) != count:
                return f"{here}: number of {what}s"
            at += count
    return _summary_differences(case, fit)


def _summary_differences(case, fit):
    model, theirs = case.study.trained.model, np.array(fit["table"], float)
    table = model.table
    if not close(table.nsplit, theirs[:, 1]) or not close(table.rel_error, theirs[:, 2]):
        return "cp table"
    if len(theirs) > 1 and not close(table.cp, theirs[:, 0]):
        return "cp"
    predicted, expected = case.study.train.pd, np.array(fit["predicted"])
    if "prior" not in case.params and not close(
        predicted, expected[:, 1] if expected.ndim > predicted.ndim else expected
    ):
        return "predictions"
    importance = dict(fit["importance"])
    if not close(
        model.grown.importance(), [importance.get(f"x{at}", 0) for at in range(len(model.features))]
    ):
        return "importance"
    if len(theirs) > 1 and "loss" not in case.params:
        if not close(table.xerror, theirs[:, 3]):
            return f"xerror {table.xerror[:4]} {theirs[:4, 3]}"
        if not close(table.xstd, theirs[:, 4]):
            return f"xstd {table.xstd[:4]} {theirs[:4, 4]}"
    return None


def random_case(seed, method="class", classes=2, blanks=0.0, weights=False, **params):
    """A small table of continuous, whole and categorical columns, with random controls."""
    rng = np.random.default_rng(seed)
    rows, columns, signal = int(rng.integers(60, 400)), {}, 0
    for at in range(rng.integers(2, 6)):
        kind = rng.choice(["continuous", "whole", "category"])
        codes = rng.integers(0, rng.integers(2, 8), rows)
        values = rng.normal(size=rows).round(3) if kind == "continuous" else codes
        signal += rng.normal() * (
            rng.normal(size=8)[codes] if kind == "category" else values - values.mean()
        )
        cells = [f"level {code}" for code in codes] if kind == "category" else values.tolist()
        is_blank = rng.random(rows) < blanks * rng.integers(0, 2)
        columns[f"c{at}"] = [
            None if blank else cell for cell, blank in zip(cells, is_blank, strict=True)
        ]
    y = signal / signal.std() + rng.normal(size=rows)
    if method == "class":
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / (classes - 0.3)), y)
    if weights == "by class":
        columns["w"] = np.where(y == 1, 1, 3.7)
    elif weights:
        columns["w"] = rng.integers(1, 5, rows) if weights == "whole" else rng.uniform(0.5, 3, rows)
    params = {"method": method, "cp": float(rng.choice([0, 0.0031, 0.0107])), **params}
    params |= {"minsplit": int(rng.choice([10, 20, 40])), "maxdepth": int(rng.choice([4, 30]))}
    return Case({**columns, "y": y}, params, bad=1 if method == "class" and classes == 2 else None)
