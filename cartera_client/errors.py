"""The one tree of errors."""

from collections.abc import Sequence

import httpx

from cartera_client.shapes import FieldError, Job


class CarteraError(Exception):
    """Anything that went wrong in asking Cartera."""


class Unreachable(CarteraError):
    """No answer came. If the connection broke midway, the request may have taken effect."""


class JobFailed(CarteraError):
    """A job failed, or was cancelled."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return self.job["error"] or f"The job {self.job['id']} was {self.job['status']}."


class StillRunning(CarteraError):
    """A job outlasted the time given to wait for it. It goes on."""


class ApiError(CarteraError):
    """The server's problem document."""

    def __init__(self, status: int, detail: str, errors: Sequence[FieldError] = ()) -> None:
        super().__init__(status, detail, errors)
        self.status = status
        self.detail = detail
        self.errors = list(errors)

    def __str__(self) -> str:
        return self.detail


class Unauthorized(ApiError):
    """The key is not known, or has been revoked."""


class Forbidden(ApiError):
    """The key's role does not allow this."""


class NotFound(ApiError):
    """No such thing."""


class Conflict(ApiError):
    """The request is well formed, but the present state forbids it."""


class TooLarge(ApiError):
    """The input is past a stated limit."""


class InvalidInput(ApiError):
    """The request or the data is wrong; `errors` says in which fields."""


class Unavailable(ApiError):
    """The work could not be done now; the same request may succeed later."""


_BY_STATUS: dict[int, type[ApiError]] = {
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    413: TooLarge,
    422: InvalidInput,
    **dict.fromkeys((429, 502, 503, 504), Unavailable),
}


def error_of(response: httpx.Response) -> ApiError:
    status = response.status_code
    kind = _BY_STATUS.get(status, ApiError)
    try:
        problem = response.json()
        return kind(status, problem["detail"], problem["errors"])
    except (ValueError, KeyError, TypeError):
        # A proxy's own page, or some other service at this address.
        return kind(status, f"{response.url.host} answered {status} {response.reason_phrase}.")
