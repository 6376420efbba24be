"""The bank marketing study of Alonso and Hoyos (Universidad Icesi), from upload to final table.

    python examples/bank.py [FOLDER]

FOLDER holds the book's split, train.csv.gz and test.csv.gz; by default it is
$CARTERA_TEST_DATA/bank. The server is $CARTERA_URL, and the key $CARTERA_KEY.
The data is from Moro, Cortez and Rita (2014), UCI Machine Learning Repository, CC BY 4.0.
"""

import os
import sys
from pathlib import Path

from cartera_client import Client

#: rpart(y ~ ., method = "class", cp = 0)
CLASSIC = {"method": "class", "cp": 0}


def study(client: Client, folder: Path) -> None:
    train, test = (client.upload(folder / f"{part}.csv.gz") for part in ("train", "test"))
    print(f"{train['rows']:,} calls to learn from, and {test['rows']:,} to test on.")

    print("\n# The whole tree, cross-validated on the book's own folds\n")
    params = CLASSIC | {"fold_column": "fold"}
    grown = client.fit(train, test=test, name="bank", target="y", bad="yes", params=params)
    print(client.render(grown, "cptable"))

    print("# Pruned to the least cross-validated error\n")
    pruned = client.prune(grown, rule="min")
    print(client.render(pruned, "tree"))

    print("# Three trees and their rivals, on the test rows\n")
    tree = CLASSIC | {"xval": 0}
    comparison = client.compare(
        train,
        test=test,
        name="bank",
        target="y",
        bad="yes",
        exclude=["fold"],
        candidates=[
            {"name": "four levels", "params": tree | {"maxdepth": 4}},
            {"name": "minsplit 500", "params": tree | {"minsplit": 500}},
            {"name": "pruned", "params": tree | {"cp": pruned["summary"]["cp"]}},
            {
                "name": "naive Bayes",
                "family": "naive_bayes",
                "params": {"numeric": "gaussian", "calibrate": False},
                "cutoff": 0.5,
            },
            # The book gives neither its cut-off nor its k. This cut-off comes closest to its row.
            {"name": "logit", "family": "logit", "cutoff": 0.1352},
            {"name": "neighbours", "family": "knn", "cutoff": 0.5},
        ],
    )
    columns = ("accuracy", "sensitivity", "specificity", "precision", "f1", "auc")
    print(f"{'':14}" + "".join(f"{column:>13}" for column in columns))
    for row in comparison["rows"]:
        print(f"{row['name']:14}" + "".join(f"{row['test'][each]:13.3f}" for each in columns))
    print(f"\n{comparison['verdict']}")


def data_folder() -> Path:
    if len(sys.argv) > 1:
        return Path(sys.argv[1])
    if "CARTERA_TEST_DATA" not in os.environ:
        sys.exit(__doc__)
    return Path(os.environ["CARTERA_TEST_DATA"], "bank")


if __name__ == "__main__":
    folder = data_folder()
    with Client() as client:
        study(client, folder)
