"""Sending a request again, but only where that cannot do a thing twice."""

import random
import time
from email.utils import parsedate_to_datetime
from itertools import count

import httpx

from cartera_client.errors import Unreachable

FIRST_PAUSE = 0.25
#: A server that asks for a longer pause is not waited for.
LONGEST_PAUSE = 30
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


def send(http: httpx.Client, request: httpx.Request, retries: int) -> httpx.Response:
    """The first answer that is not worth another try, or else the last."""
    # Not PUT or DELETE: a second PUT makes another policy version, and a second DELETE would
    # report that there was nothing to delete.
    repeatable = request.method == "GET" or "Idempotency-Key" in request.headers
    passing = (429, 502, 503, 504) if repeatable else (429,)
    for attempt in count():
        pause = min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.5, 1)
        try:
            response = http.send(request)
        except httpx.RequestError as error:
            if attempt >= retries or not (repeatable or isinstance(error, _NEVER_SENT)):
                raise _unreachable(request, error) from error
        else:
            pause = max(pause, _retry_after(response))
            if attempt >= retries or response.status_code not in passing or pause > LONGEST_PAUSE:
                break
        time.sleep(pause)
    return response


def _retry_after(response: httpx.Response) -> float:
    """The header holds either seconds or a date."""
    asked = response.headers.get("Retry-After", "0")
    try:
        return int(asked) if asked.isdigit() else _seconds_until(asked)
    except ValueError:
        return 0


def _seconds_until(http_date: str) -> float:
    return parsedate_to_datetime(http_date).timestamp() - time.time()


def _unreachable(request: httpx.Request, error: httpx.RequestError) -> Unreachable:
    message = f"No answer from {request.url.netloc.decode()}: {str(error).rstrip('.')}."
    if request.method != "GET" and not isinstance(error, _NEVER_SENT):
        message += " The request may have taken effect."
    return Unreachable(message)
