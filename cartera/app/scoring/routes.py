from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from cartera.app.context import Anyone, App
from cartera.app.registry.routes import Version
from cartera.app.registry.service import load_trained
from cartera.app.scoring.schemas import Answer, Applicants, BatchAnswer, BatchRequest, ScoreRequest
from cartera.core.arrays import Json
from cartera.core.contract import Contract
from cartera.core.errors import InvalidInput
from cartera.core.prediction import predictions
from cartera.core.schema import Strict

router = APIRouter(tags=["scoring"])

IdempotencyKey = Annotated[str | None, Header(description="Makes a retry safe.")]


def _reads(body: type[Strict]) -> Json:
    """The OpenAPI request body of a route that parses its own."""
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


@router.post("/score", response_model=Answer, openapi_extra=_reads(ScoreRequest))
async def score(
    request: Request, app: App, caller: Anyone, idempotency_key: IdempotencyKey = None
) -> Response:
    """Decide on one applicant. The decision is stored before it is answered."""
    answer = await app.scoring.score(await request.body(), caller, idempotency_key)
    return Response(answer, media_type="application/json")


@router.post("/score/batch", response_model=BatchAnswer, openapi_extra=_reads(BatchRequest))
async def score_batch(
    request: Request, app: App, caller: Anyone, idempotency_key: IdempotencyKey = None
) -> Response:
    """Decide on many, in order. A broken applicant gets an error in its place."""
    answer = await app.scoring.score_batch(await request.body(), caller, idempotency_key)
    return Response(answer, media_type="application/json")


@router.get("/models/{model_id}/schema")
def applicant_schema(model_id: str, app: App, caller: Anyone) -> Json:
    """The JSON Schema of an applicant, with an example. A live name does for the id."""
    try:
        return app.live.resolve(model_id, caller).scorer.contract.json_schema()
    except InvalidInput:  # It makes no decisions, but `/predict` takes applicants too.
        return Contract(load_trained(app.backend, model_id)).json_schema()


@router.post("/models/{model_id}/predict")
def predict(version: Version, request: Applicants, app: App) -> Json:
    """A PD, a class or an amount for each applicant. Nothing is decided or logged."""
    return {"results": predictions(load_trained(app.backend, version.id), request.applicants)}
