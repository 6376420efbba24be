from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from cartera.app.context import Analyst, App
from cartera.app.datasets import service
from cartera.app.datasets.schemas import DatasetForm, DatasetOut
from cartera.app.datasets.tables import datasets
from cartera.app.formats import formatted, with_format, without_format
from cartera.app.paging import Page, Paging
from cartera.app.uploads import documented, received
from cartera.core.profile.query import ProfileQuery
from cartera.core.views import Format

router = APIRouter(prefix="/datasets", tags=["datasets"])


@router.post("", status_code=201, openapi_extra=documented(DatasetForm))
async def upload_dataset(request: Request, app: App, caller: Analyst) -> DatasetOut:
    """Upload past loans: delimited text, a workbook, Parquet, JSON, or SPSS, Stata or SAS data."""
    async with received(request, app.settings) as upload:
        form = DatasetForm.parse(upload.fields)
        name = form.name or upload.filename
        row = await app.offload("datasets.ingest", upload.path, name, form.options, caller)
    return DatasetOut(**row)


@router.get("")
def list_datasets(app: App, caller: Analyst, paging: Paging) -> Page[DatasetOut]:
    with app.engine.connect() as db:
        return paging.of(db, datasets.select(), datasets.c.id, DatasetOut.model_validate)


@router.get("/{dataset_id}")
def get_dataset(dataset_id: str, app: App, caller: Analyst) -> DatasetOut:
    return DatasetOut.model_validate(service.find_dataset(app.backend, dataset_id))


@router.delete("/{dataset_id}", status_code=204, response_class=Response)
def delete_dataset(dataset_id: str, app: App, caller: Analyst) -> None:
    """Delete a dataset that no model or unfinished job needs."""
    service.delete_dataset(app.backend, dataset_id, by=caller)


@router.get("/{dataset_id}/rows")
async def dataset_rows(
    dataset_id: str, app: App, caller: Analyst, paging: Paging, format: Format = "json"
) -> Response:
    """The values as they were understood, in the file's order."""
    rows = await app.offload("datasets.rows", dataset_id, paging.position, paging.limit, format)
    return formatted(rows, format)


ProfileIn = with_format(ProfileQuery)


@router.get("/{dataset_id}/profile")
async def dataset_profile(
    dataset_id: str,
    query: Annotated[ProfileIn, Query()],  # type: ignore[valid-type]
    app: App,
    caller: Analyst,
) -> Response:
    """Each column against the outcome, with suspected special codes, twins and leaks."""
    asked, format = without_format(query)
    return formatted(await app.offload("datasets.profile", dataset_id, asked, format), format)
