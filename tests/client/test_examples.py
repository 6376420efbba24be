import re
import sys
from pathlib import Path

import pytest

from tests.client.commands import run
from tests.support.public import public_file
from tests.support.server import ADMIN_KEY

EXAMPLES = Path(__file__).parents[2] / "examples"

#: Accuracy, sensitivity, specificity, precision and F1, as Alonso and Hoyos print them.
PRINTED = {
    "four levels": [0.906, 0.177, 0.992, 0.728, 0.285],
    "minsplit 500": [0.907, 0.203, 0.991, 0.727, 0.318],
    "pruned": [0.909, 0.254, 0.986, 0.689, 0.371],
    "naive Bayes": [0.854, 0.472, 0.899, 0.357, 0.407],
}


def output_of(server, script, *args):
    settings = {"CARTERA_URL": server.url, "CARTERA_KEY": ADMIN_KEY}
    return run(sys.executable, EXAMPLES / script, *args, **settings).stdout


def final_table(output):
    rows = re.findall(r"^(\w[\w ]*?)((?: +\d\.\d{3})+)$", output.rpartition("\n#")[2], re.MULTILINE)
    return {name: [float(figure) for figure in figures.split()] for name, figures in rows}


def test_the_bank_study_ends_with_the_books_table(server):
    output = output_of(server, "bank.py", public_file("bank"))
    assert "Root node error: 3765/32950" in output
    table = final_table(output)
    assert {name: table[name][:5] for name in PRINTED} == PRINTED
    assert table["logit"][:5] == pytest.approx([0.846, 0.618, 0.873, 0.366, 0.460], abs=0.003)


def test_the_credit_study_compares_the_models_that_it_showed(server, client):
    output = output_of(server, "credit.py")
    assert "hosmer_lemeshow" in output
    shown = {"logit": "credit@1", "tree": "credit@3", "network": "credit@4"}
    aucs = {name: round(client.model(ref)["test"]["auc"], 3) for name, ref in shown.items()}
    assert {name: row[-1] for name, row in final_table(output).items()} == aucs
    assert min(aucs.values()) > 0.7
