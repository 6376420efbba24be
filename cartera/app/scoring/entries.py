"""From checked applications to the rows of the log."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from cartera.app.decisions.ids import Ids, public_id
from cartera.app.scoring.idempotency import Idempotency
from cartera.app.scoring.live import Served
from cartera.core.arrays import Json


class Application(NamedTuple):
    served: Served
    row: list[float]
    applicant: str
    key_id: str
    reference: str | None
    idempotency_key: str | None
    request_sha256: str | None

    @classmethod
    def of(
        cls,
        served: Served,
        applicant: object,
        key_id: str,
        reference: str | int | None,
        once: Idempotency | None,
    ) -> "Application":
        """Raises if the applicant breaks the model's contract."""
        row = served.scorer.contract.encode(applicant)
        reference = None if reference is None else str(reference)
        return cls(
            served,
            row,
            orjson.dumps(applicant).decode(),
            key_id,
            reference,
            *(once or (None, None)),
        )


class Entry(NamedTuple):
    """A row of `decisions`."""

    id: int
    model_id: str
    policy_version: int | None
    trial: int
    decision: str
    pd: float
    grade: str
    answer: str
    applicant: str
    key_id: str
    reference: str | None
    idempotency_key: str | None
    request_sha256: str | None


def decide(applications: Sequence[Application], ids: Ids) -> list[Entry]:
    """Score each model's applications together, and keep their order."""
    positions: dict[Served, list[int]] = defaultdict(list)
    for position, application in enumerate(applications):
        positions[application.served].append(position)
    answers: dict[int, Json] = {}
    for served, its_own in positions.items():
        x = np.array([applications[position].row for position in its_own], dtype=np.float64)
        answers.update(zip(its_own, served.scorer.answers(x), strict=True))
    return [
        _entry(id, applications[at], answers[at]) for at, id in enumerate(ids.take(len(answers)))
    ]


def signed(id: int, answer: Json, served: Served) -> Json:
    """An answer with its id, and the versions that gave it."""
    return {
        "decision_id": public_id(id),
        **answer,
        "model": served.model,
        "policy_version": served.policy_version,
    }


def _entry(id: int, application: Application, answer: Json) -> Entry:
    served = application.served
    return Entry(
        id,
        served.model["id"],
        served.policy_version,
        int(served.trial),
        answer["decision"],
        answer["pd"],
        answer["grade"],
        orjson.dumps(signed(id, answer, served)).decode(),
        *application[2:],
    )
