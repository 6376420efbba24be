"""The base of everything that a user fills in."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from cartera.core.errors import InvalidInput, listed, quoted, suggestion

#: A line that a person wrote. Postgres stores no NUL, and a log line should hold no line break.
Text = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f]*$")]


class Strict(BaseModel):
    """Frozen, finite, and refuses an unknown key by naming the nearest known one."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(str(key), cls.model_fields)
                known = f" Known: {listed(cls.model_fields)}." if cls.model_fields else ""
                raise ValueError(f"Unknown key {quoted(key)}.{hint or known}")
        return given

    @classmethod
    def parse(cls, given: object, within: str = "") -> Self:
        """Validate `given`, which is the part of a request called `within`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid_input(error.errors(), within) from None


def invalid_input(faults: Any, within: str = "") -> InvalidInput:
    """Pydantic's faults in our words, without the echo of the input."""
    described = []
    for fault in faults:
        field = ".".join(str(part)[:80] for part in (within, *fault["loc"]) if part != "")
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "string_pattern_mismatch":
            message = "Holds a character that is not allowed here"
        message += "" if message.endswith("?") else "."
        described.append((field, f"{field}: {message}" if field else message))
    return InvalidInput.of(described)
