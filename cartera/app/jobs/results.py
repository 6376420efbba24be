"""The answer about a job whose result is an analysis."""

from fastapi import Response

from cartera.app.context import Services
from cartera.app.db import Row
from cartera.app.formats import formatted
from cartera.app.jobs.schemas import state_of
from cartera.core.errors import Conflict
from cartera.core.serial import to_json
from cartera.core.views import Format


async def analysis_response(app: Services, job: Row, format: Format, status: int = 200) -> Response:
    """As JSON, the job's state and whatever it has found; in other formats, the findings alone."""
    if format == "json":
        content = to_json(state_of(job) | (job.result["data"] if job.result else {}))
    elif job.result:
        content = await app.offload("jobs.rendered", job.result, format)
    else:
        raise Conflict(f"There is nothing to show: the job is {job.status}.")
    response = formatted(content, format)
    response.status_code = status
    return response
