"""Turning a fitted model into a stored version."""

from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from cartera.app.audit.service import record
from cartera.app.backend import Backend
from cartera.app.db import now
from cartera.app.keys.callers import Caller
from cartera.app.registry.tables import artefacts, models, names
from cartera.core.analysis import analyse
from cartera.core.arrays import Json
from cartera.core.serial import pack_arrays
from cartera.core.study import Study
from cartera.core.trained import LeftOut, Trained

LARGEST_IN_DATABASE = 4 << 20


@dataclass(frozen=True)
class Origin:
    """Where a version comes from."""

    name: str
    dataset_id: str | None = None
    test_dataset_id: str | None = None
    parent_id: str | None = None


@dataclass(frozen=True)
class Draft:
    """A version with all the slow work done, so that the transaction that saves it is short."""

    model: Json
    artefact: Json

    @classmethod
    def of(cls, backend: Backend, id: str, origin: Origin, study: Study) -> "Draft":
        metrics = analyse(study, "metrics", {}).data
        draft = cls.without_data(backend, id, origin, study.trained)
        draft.model["metrics"] = metrics
        draft.model["card"]["fit_seconds"] = study.fit_seconds
        for part in ("train", "test"):
            if figures := metrics[part]:
                draft.model["card"][part] = {"rows": figures["n"], "auc": figures.get("auc")}
        if study.split.test and not origin.test_dataset_id:
            held_out = np.bincount(study.split.test.rows).astype(bool)
            draft.artefact["held_out"] = np.packbits(held_out).tobytes()
        return draft

    @classmethod
    def without_data(cls, backend: Backend, id: str, origin: Origin, trained: Trained) -> "Draft":
        artefact = trained.artefact()
        stored: Json = {"model_id": id, "document": artefact.document}
        packed = pack_arrays(artefact.arrays) if artefact.arrays else b""
        if len(packed) > LARGEST_IN_DATABASE:
            stored["arrays_file"] = f"models/{id}.npz"
            backend.blobs.write(stored["arrays_file"], packed)
        else:
            stored["arrays"] = packed
        model = {"id": id, "family": trained.recipe.family, "card": _card(trained), **vars(origin)}
        return cls(model, stored)

    def save(self, db: sa.Connection, by: Caller, action: str, **detail: object) -> None:
        name = self.model["name"]
        version = _next_version(db, name)
        db.execute(models.insert().values(version=version, created_at=now(), **self.model))
        db.execute(artefacts.insert().values(self.artefact))
        record(db, by, action, self.model["id"], name=name, version=version, **detail)


def _card(trained: Trained) -> Json:
    selected = set(trained.model.selected)
    features = {f.name: at in selected for at, f in enumerate(trained.features)}
    dropped = [LeftOut(name, "not selected") for name, kept in features.items() if not kept]
    return {
        "params": trained.recipe.params,
        "outcome": trained.outcome,
        "features": [name for name, kept in features.items() if kept],
        "left_out": [*trained.left_out, *dropped],
        "cutoff": trained.cutoff,
        "summary": trained.model.summary(),
        "warnings": trained.warnings,
    }


def _next_version(db: sa.Connection, name: str) -> int:
    """The row stays locked until the commit, so fits that finish together get distinct numbers."""
    insert = sqlite.insert(names) if db.dialect.name == "sqlite" else postgresql.insert(names)
    counted = insert.values(name=name, latest_version=1).on_conflict_do_update(
        index_elements=[names.c.name], set_={"latest_version": names.c.latest_version + 1}
    )
    return int(db.execute(counted.returning(names.c.latest_version)).scalar_one())
