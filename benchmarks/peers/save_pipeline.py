"""Fit a scikit-learn pipeline inside a peer's own environment, and save it as that peer wants.

python save_pipeline.py mlflow|mlserver GERMAN_CSV FOLDER
"""

import json
import sys
from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

peer, file, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
loans = pd.read_csv(file, keep_default_na=False)
bad = loans.pop("class") == "bad"
tree = DecisionTreeClassifier(min_samples_leaf=30)

if peer == "mlflow":
    import mlflow.sklearn

    words = (OrdinalEncoder(), make_column_selector(dtype_exclude="number"))
    pipeline = make_pipeline(make_column_transformer(words, remainder="passthrough"), tree)
    mlflow.sklearn.save_model(
        pipeline.fit(loans, bad),
        folder,
        pip_requirements=[],
        pyfunc_predict_fn="predict_proba",
        serialization_format="cloudpickle",
    )
else:
    folder.mkdir()
    joblib.dump(tree.fit(loans.select_dtypes("number").to_numpy(), bad), folder / "model.joblib")
    settings = {"name": "tree", "implementation": "mlserver_sklearn.SKLearnModel"}
    (folder / "model-settings.json").write_text(json.dumps(settings))
