"""One JSON object a line, on standard error."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from cartera.core.arrays import Json
from cartera.core.serial import to_json

logger = logging.getLogger("cartera")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

#: These speak of code. Another error's message may quote the data that caused it.
_SAFE_TO_QUOTE = (AttributeError, ImportError, NameError, TypeError, OSError)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: Json = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if id := request_id.get():
            line["request_id"] = id
        if record.exc_info and (error := record.exc_info[1]):
            said = f": {error}" if isinstance(error, _SAFE_TO_QUOTE) else ""
            frames = "".join(traceback.format_tb(error.__traceback__))
            line["exception"] = f"Traceback:\n{frames}{type(error).__name__}{said}"
        return to_json(line).decode()


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)
    # DBOS prints in a format of its own unless its logger has a handler already.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
