"""The API's names and numbers, as a person reads them."""

import json
import re
from datetime import datetime
from functools import lru_cache

_SPELLED = {
    **{word: word.upper() for word in ("auc", "ks", "roc", "pd", "iv", "psi", "aic", "bic")},
    **{word: word.upper() for word in ("ci", "cv", "lr", "vif", "gvif", "npv", "knn", "mlp")},
    **{word: word.upper() for word in ("tn", "fp", "fn", "tp", "cart", "rmse", "mae")},
    **{word: word for word in ("n", "p", "z", "k", "df", "cp", "xerror", "xstd")},
    "woe": "WoE",
    "cptable": "cp table",
    "cutoff": "cut-off",
    "cutoffs": "cut-offs",
    "nsplit": "splits",
    "p50": "median",
    "delong": "DeLong",
    "mcnemar": "McNemar",
    "mcfadden": "McFadden",
    "snell": "Snell",
    "r2": "R²",
    "chi2": "χ²",
    "jeffreys": "Jeffreys",
    "bayes": "Bayes",
    "lemeshow": "Lemeshow",
}
_SYMBOL = re.compile(r"(n|p|z|k|df|cp|xerror|xstd)\b")
_SHARE = re.compile(r"(^|[ _])(rate|share|pd|coverage)(_low|_high|_ci)?$")
_P_VALUE = re.compile(r"(^|[ _])p$")


@lru_cache(maxsize=1024)
def label(name: str) -> str:
    """`mean_pd` is "Mean PD"."""
    words = " ".join(_SPELLED.get(word, word) for word in re.split("[_ ]", name))
    return words if _SYMBOL.match(words) else words[:1].upper() + words[1:]


def shown(value: object, name: str = "") -> str:
    """A value, rounded to suit the column or fact called `name`."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float() if _SHARE.search(name) and 0 <= value <= 1:
            return f"{value:.2%}" if 0 < value < 0.01 else f"{value:.1%}"
        case float() if _P_VALUE.search(name):
            return "< 0.001" if value < 0.001 else f"{value:.3f}"
        case int():
            return str(value) if name in ("id", "row") else f"{value:,}"
        case float():
            return _number(value, name)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M} UTC"
        case [low, high] if name.endswith("_ci"):
            return f"{shown(low, name)} to {shown(high, name)}"
        case list() | tuple():
            return ", ".join(shown(each, name) for each in value)
        case dict():
            said = ((key, shown(each, key)) for key, each in value.items())
            return " · ".join(f"{key}: {words}" for key, words in said if words)
        case _:
            return str(value)


def exact(value: object) -> str:
    """A value that someone gave, with every digit."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value) if type(value) is int else shown(value)


def _number(value: float, name: str) -> str:
    size = abs(value)
    if name == "cp":
        # A cp is copied into requests, where a rounded one may name another tree.
        return f"{value:.7g}"
    if name.endswith(("psi", "auc")):
        return f"{value:.3f}"
    if size >= 1e15 or 0 < size < 0.01:
        return f"{value:.3g}"
    if size >= 10_000 or (value.is_integer() and not name.endswith(("error", "ratio", "_ci"))):
        return f"{value:,.0f}"
    return f"{value:,.1f}" if size >= 100 else f"{value:.3f}"
