"""What an analyst may ask of a profile."""

from pydantic import Field

from cartera.core.recipe import Codes, Label
from cartera.core.schema import Strict


class ProfileQuery(Strict):
    target: str | None = None
    """The column that holds the outcome. Without it, columns are described on their own."""
    bad: list[Label] = Field(default=[])
    """The labels of `target` that mean default."""
    column: str | None = None
    """Describe this column alone, with its own table and picture."""
    bins: int = Field(10, ge=2, le=200)
    """The most bins for a column, besides those for codes and blanks."""
    special_values: Codes = Field(default=[])
    """Numbers that are codes, not amounts. Each gets a bin of its own."""
