"""What `/score` and `/score/batch` do, from the body's bytes to the answer's."""

import asyncio
import hashlib

import orjson

from cartera.app.backend import Backend
from cartera.app.keys.callers import Caller
from cartera.app.problems import Forbidden, problem_of
from cartera.app.scoring.bodies import parse_json
from cartera.app.scoring.desk import Desk
from cartera.app.scoring.entries import Application, Entry
from cartera.app.scoring.live import LiveModels
from cartera.app.scoring.schemas import BatchRequest, ScoreRequest
from cartera.core.errors import InvalidInput

LONGEST_IDEMPOTENCY_KEY = 255


class Scoring:
    def __init__(self, backend: Backend, live: LiveModels) -> None:
        self._live = live
        self._desk = Desk(backend)

    async def score(self, body: bytes, caller: Caller, idempotency_key: str | None) -> str:
        request = ScoreRequest.parse(parse_json(body))
        if idempotency_key is None:
            return (await self._decide(request, caller)).answer
        if not 0 < len(idempotency_key) <= LONGEST_IDEMPOTENCY_KEY:
            message = f"An Idempotency-Key has 1 to {LONGEST_IDEMPOTENCY_KEY} characters."
            raise InvalidInput(message, "Idempotency-Key")
        digest = hashlib.sha256(
            orjson.dumps(vars(request), option=orjson.OPT_SORT_KEYS)
        ).hexdigest()
        try:
            entry = await self._decide(request, caller, (idempotency_key, digest))
        except (InvalidInput, Forbidden):
            # A retry gets its first answer, even if what is live now would refuse it.
            journal = self._desk.journal
            earlier = await asyncio.to_thread(journal.earlier, caller.id, idempotency_key)
            if earlier is None:
                raise
            entry = earlier
        if entry.request_sha256 != digest:
            message = "This Idempotency-Key was used before, with another request."
            raise InvalidInput(message, "Idempotency-Key")
        return entry.answer

    async def score_batch(self, body: bytes, caller: Caller) -> str:
        checked = await asyncio.to_thread(self._check_batch, body, caller)
        sound = [each for each in checked if isinstance(each, Application)]
        entries = iter(await self._desk.submit_all(sound) if sound else ())
        results = (each if isinstance(each, str) else next(entries).answer for each in checked)
        return f'{{"results":[{",".join(results)}]}}'

    async def _decide(
        self,
        request: ScoreRequest,
        caller: Caller,
        idempotency: tuple[str, str] | tuple[None, None] = (None, None),
    ) -> Entry:
        live, model = self._live, request.model
        served = live.find(model) or await asyncio.to_thread(live.resolve, model, caller)
        return await self._desk.submit(
            Application.of(served, request.applicant, caller.id, request.reference, idempotency)
        )

    def _check_batch(self, body: bytes, caller: Caller) -> list[Application | str]:
        """For each applicant its application, or the JSON of its refusal."""
        request = BatchRequest.parse(parse_json(body))
        references = request.references or [None] * len(request.applicants)
        if len(references) != len(request.applicants):
            raise InvalidInput("Give one reference for each applicant.", "references")
        served = self._live.resolve(request.model, caller)
        checked: list[Application | str] = []
        for applicant, reference in zip(request.applicants, references, strict=True):
            try:
                checked.append(Application.of(served, applicant, caller.id, reference))
            except InvalidInput as error:
                checked.append(orjson.dumps({"error": problem_of(error)}).decode())
        return checked
