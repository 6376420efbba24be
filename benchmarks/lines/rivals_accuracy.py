"""Held-out AUC of naive Bayes, nearest neighbours and the network, beside scikit-learn's."""

from collections.abc import Iterator
from statistics import mean

from benchmarks.accuracy import FOLDS, accuracy_results
from benchmarks.harness import Result
from benchmarks.lines.rivals import Fold, fifty_neighbours

GAUSSIAN_BAYES = {"german": 0.736, "hmeq": 0.861, "heloc": 0.748, "taiwan": 0.737, "gmsc": 0.692}
FIFTY_NEIGHBOURS = {"german": 0.762, "hmeq": 0.905, "heloc": 0.778, "taiwan": 0.753}
SIXTEEN_UNITS = {"german": 0.719, "hmeq": 0.924, "heloc": 0.790, "taiwan": 0.773, "gmsc": 0.831}


def run() -> Iterator[Result]:
    yield from accuracy_results("naive_bayes", "GaussianNB", GAUSSIAN_BAYES, mean=(0.805, 0.815))
    folds = (Fold("gmsc", fold) for fold in range(FOLDS))
    gmsc = mean(fold.auc(fold.theirs(fifty_neighbours())) for fold in folds)
    yield from accuracy_results(
        "knn", "kNN, k = 50", FIFTY_NEIGHBOURS | {"gmsc": gmsc}, slack=0.003
    )
    yield from accuracy_results("mlp", "MLP, 16 units", SIXTEEN_UNITS, mean=(0.825, 0.835))
