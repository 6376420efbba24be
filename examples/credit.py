"""A credit study of the bundled consumer loans: a logit, a tree and a network, on one split.

    python examples/credit.py

The server is $CARTERA_URL, and the key $CARTERA_KEY.
"""

from pathlib import Path

from cartera_client import Client
from cartera_client.shapes import Problem

LOANS = Path(__file__).parents[1] / "cartera/app/demo/loans.csv"
PROBLEM: Problem = {
    "name": "credit",
    "target": "Status",
    "bad": "bad",
    "protected": ["Age", "Marital"],
}


def study(client: Client) -> None:
    loans = client.upload(LOANS)
    print(f"{loans['rows']:,} loans. A fifth of them is held out, the same for every model.")

    print("\n# A logit, its fields chosen stepwise by likelihood-ratio tests\n")
    stepwise = {"selection": "stepwise", "criterion": "lr"}
    logit = client.fit(loans, family="logit", params=stepwise, **PROBLEM)
    for analysis in ("selection", "coefficients", "diagnostics"):
        print(client.render(logit, analysis))
    print("The loans that move it most:")
    print(client.render(logit, "influence", limit=5))

    print("# The smallest tree within one standard error of the best\n")
    tree = client.prune(client.fit(loans, family="cart", **PROBLEM), rule="1se")
    print(client.render(tree, "tree"))

    print("# A neural network, its size chosen on validation rows\n")
    network = client.fit(loans, family="mlp", params={"hidden": "auto"}, **PROBLEM)
    print(", ".join(f"{key}: {value}" for key, value in network["summary"].items()))

    print("\n# Side by side\n")
    comparison = client.compare(
        loans,
        candidates=[
            {"name": "logit", "family": "logit", "params": stepwise},
            {"name": "tree", "family": "cart", "params": {"rule": "1se"}},
            {"name": "network", "family": "mlp", "params": {"hidden": "auto"}},
        ],
        **PROBLEM,
    )
    print(f"{'':10}{'train error':>13}{'test error':>13}{'test AUC':>13}")
    for row in comparison["rows"]:
        figures = (row["train"]["error"], row["test"]["error"], row["test"]["auc"])
        print(f"{row['name']:10}" + "".join(f"{figure:13.3f}" for figure in figures))
    print(f"\n{comparison['verdict']}")


if __name__ == "__main__":
    with Client() as client:
        study(client)
