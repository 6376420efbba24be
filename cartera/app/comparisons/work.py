from cartera.app.backend import Backend
from cartera.app.db import new_id
from cartera.app.fits.work import load_data
from cartera.app.jobs.running import Job
from cartera.app.registry.saving import Draft, Origin
from cartera.core.evaluation.comparison import compare
from cartera.core.evaluation.requests import Contest


def comparison(backend: Backend, job: Job) -> None:
    request = job.request
    origin = Origin(request["name"], request["dataset_id"], request["test_dataset_id"])
    contest = Contest.parse({field: request[field] for field in Contest.model_fields})
    table, test = load_data(backend, request)
    compared = compare(table, contest, test, job.run)
    drafts = [Draft.of(backend, new_id("mdl"), origin, study) for study in compared.studies]
    for row, draft in zip(compared.view.data["rows"], drafts, strict=True):
        row["model_id"] = draft.model["id"]
    with job.finishing(compared.view) as db:
        for name, draft in zip(compared.names, drafts, strict=True):
            draft.save(db, job.by, "model.fit", comparison=job.id, candidate=name)
