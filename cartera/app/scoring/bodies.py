"""Reading the JSON of a scoring request."""

import json

import orjson

from cartera.core.errors import InvalidInput


def parse_json(body: bytes) -> object:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        fault = InvalidInput(f"The body is not JSON: {error}.", "body")
    # NaN is not JSON, but programs send it. Read leniently, the contract can name its field.
    try:
        lenient = json.loads(body)
        orjson.dumps(lenient)
    except (ValueError, TypeError, RecursionError):
        raise fault from None
    return lenient
