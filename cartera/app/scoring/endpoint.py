"""`POST /score` as bare ASGI. The gate takes this short cut past the route of the same name."""

from starlette.types import Receive, Send

from cartera.app.keys.callers import Caller
from cartera.app.scoring.service import Scoring


async def score(
    scoring: Scoring, caller: Caller, headers: dict[bytes, bytes], receive: Receive, send: Send
) -> None:
    chunks, more = [], True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            return
        chunks.append(message["body"])
        more = message["more_body"]
    key = headers.get(b"idempotency-key")
    answer = await scoring.score(
        b"".join(chunks), caller, None if key is None else key.decode("latin-1")
    )
    body = answer.encode()
    sent = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": sent})
    await send({"type": "http.response.body", "body": body})
