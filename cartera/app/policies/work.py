import numpy as np
import orjson
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.batches.work import filed
from cartera.app.db import Row
from cartera.app.decisions.ids import public_id
from cartera.app.decisions.service import MADE
from cartera.app.decisions.tables import decisions
from cartera.app.policies.schemas import WhatIfRequest
from cartera.app.policies.service import governed_model
from cartera.app.registry.service import find_name, find_version
from cartera.app.registry.studies import load_study, load_tables
from cartera.app.registry.tables import models
from cartera.app.scoring.live import load_served
from cartera.core import what_if as analysis
from cartera.core.arrays import Floats
from cartera.core.coding import code_rows
from cartera.core.errors import Conflict, InvalidInput, quoted
from cartera.core.rendering.formats import render
from cartera.core.scoring import VERDICTS, Scorer
from cartera.core.views import Format, View


def what_if(backend: Backend, name: str, request: WhatIfRequest, format: Format) -> bytes:
    governed = governed_model(backend, find_name(backend, name))
    version = find_version(backend, request.model_id or governed)
    if version.name != name:
        raise InvalidInput(f"That is a version of {quoted(version.name)}.", "model_id")
    current = load_served(backend, version.id, version.policy_version, trial=True).scorer
    draft = Scorer(current.trained, request.policy)
    if request.on == "test":
        view = _on_test_rows(backend, version.id, current, draft)
    else:
        view = _on_decisions(backend, name, draft, request.limit)
    view.data["model_id"] = version.id
    return render(view, format)


def _on_test_rows(backend: Backend, model_id: str, current: Scorer, draft: Scorer) -> View:
    test = load_study(backend, model_id).split.test
    if test is None:
        raise Conflict('This version has no test rows. Try {"on": "decisions"}.')
    _, table = load_tables(backend, model_id)

    def coded(scorer: Scorer) -> Floats:
        fields = scorer.contract.fields
        return code_rows(fields, [table.column(field.name) for field in fields], test.rows)

    before = current.decide(coded(current)).verdict
    return analysis.what_if(
        draft, coded(draft), before, test.y, test.weights, {"row": test.rows + 1}
    )


def _on_decisions(backend: Backend, name: str, draft: Scorer, limit: int) -> View:
    of_name = decisions.c.model_id.in_(sa.select(models.c.id).filter_by(name=name))
    wanted = sa.select(*(decisions.c[key] for key in ("id", "decision", "applicant", "batch_id")))
    query = wanted.where(of_name, MADE, ~decisions.c.trial).order_by(decisions.c.id.desc())
    with backend.engine.connect() as db:
        logged = db.execute(query.limit(limit)).all()
    from_files = filed(backend, [(row.batch_id, row.id) for row in logged if row.batch_id])
    kept: list[Row] = []
    coded = []
    for row in logged:
        applicant = from_files[row.id][0] if row.batch_id else orjson.loads(row.applicant)
        try:
            coded.append(draft.contract.encode(draft.contract.known_part(applicant)))
        except InvalidInput:
            continue
        kept.append(row)
    if not kept:
        raise Conflict(f"{quoted(name)} has made no decision that this version could make again.")
    before = np.array([VERDICTS.index(row.decision) for row in kept])
    unknown, ids = np.full(len(kept), np.nan), [public_id(row.id) for row in kept]
    x = np.array(coded, dtype=np.float64)
    view = analysis.what_if(draft, x, before, unknown, np.ones(len(kept)), {"decision_id": ids})
    view.data["refused"] = len(logged) - len(kept)
    return view
