from pydantic import BaseModel, Field, StrictInt

from cartera.core.schema import Strict


class Erased(BaseModel):
    id: str = Field(description="The subject of this erasure's entry in the audit trail.")
    decisions: int
    batches: list[str] = Field(description="Those in which a row was blanked.")
    datasets: list[str] = Field(description="Those made from the log in which a row was blanked.")
    models: list[str] = Field(description="The versions that were fitted on those datasets.")
    unfinished_batches: list[str] = Field(description="Not searched. Ask again when they end.")
    notes: list[str] = Field(description="What may remain, and what to do about it.")


class Retention(Strict):
    days: StrictInt | None = Field(ge=1, le=36_500, examples=[2555])
    """Erase each decision when it is this old. With null, keep them all."""
