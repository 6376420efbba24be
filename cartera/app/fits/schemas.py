from pydantic import ConfigDict, Field

from cartera.app.registry.schemas import Name, Promotion
from cartera.core.arrays import Json
from cartera.core.recipe import Recipe
from cartera.core.schema import Strict, Text


class Data(Strict):
    dataset_id: Text
    test_dataset_id: Text | None = None
    """Test on this dataset, and train on the whole of the other."""


class FitRequest(Promotion, Recipe, Data):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"name": "consumer", "dataset_id": "ds_…", "target": "Status", "bad": "bad"},
            ]
        }
    )

    name: Name = "default"
    """Versions that share a name take one another's place when promoted."""
    promote: bool = False
    """Go live when the fit ends, unless a warning that `accept` does not name forbids it."""

    def as_job(self) -> Json:
        recipe = self.model_dump(mode="json", include=set(Recipe.model_fields))
        return self.model_dump(exclude=set(recipe)) | {"recipe": recipe, "parent_id": None}


class RefitRequest(Strict):
    params: Json = Field(default={})
    """Merged into the version's own, key by key at every depth. A null restores the default."""
    cutoff: float | None = Field(None, ge=0, le=1)
