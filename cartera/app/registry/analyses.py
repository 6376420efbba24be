"""A route for each analysis in the catalog."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response

from cartera.app.context import App
from cartera.app.formats import formatted, with_format, without_format
from cartera.app.registry.routes import Version
from cartera.app.registry.service import stored_metrics
from cartera.core.catalog import families
from cartera.core.evaluation.analyses import ANALYSES
from cartera.core.family import Analysis
from cartera.core.serial import to_json

router = APIRouter(prefix="/models/{model_id}")


def _add_route(name: str, analysis: Analysis, tag: str) -> None:
    query_in = with_format(analysis.query)

    @router.get(
        f"/{name}",
        name=name,
        tags=[tag],
        description=analysis.summary,
        responses={200: {"content": {"application/json": {"example": analysis.example}}}},
    )
    async def analyse(
        version: Version,
        query: Annotated[query_in, Query()],  # type: ignore[valid-type]
        app: App,
    ) -> Response:
        asked, format = without_format(query)
        if (name, asked, format) == ("metrics", {}, "json") and version.dataset_id:
            stored = await asyncio.to_thread(stored_metrics, app.backend, version.id)
            return formatted(to_json(stored), format)
        content = await app.offload("registry.analysis", version.id, name, asked, format)
        return formatted(content, format)


for _name, _analysis in ANALYSES.items():
    _add_route(_name, _analysis, "evaluation")
for _family in families():
    for _name, _analysis in _family.analyses.items():
        _add_route(_name, _analysis, _family.name)
