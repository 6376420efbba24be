from cartera.app.backend import Backend
from cartera.app.jobs.running import Job
from cartera.app.registry.studies import load_study
from cartera.core.evaluation.requests import Resampling
from cartera.core.evaluation.resampling import estimate_errors


def validation(backend: Backend, job: Job) -> None:
    model_id = job.request["model_id"]
    study = load_study(backend, model_id)
    view = estimate_errors(study, Resampling.parse(job.request["resampling"]), job.run)
    view.data["model_id"] = model_id
    with job.finishing(view):
        pass
