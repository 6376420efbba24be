"""Finding a column by the name that someone typed."""

from collections.abc import Sequence

from cartera.core.errors import InvalidInput, quoted, suggestion
from cartera.core.values import Labels


def find_column(name: str, names: Sequence[str], field: str | None = None) -> int:
    """The position of `name` among `names`, in any letter case. `field` is what named it."""
    position = names.index(name) if name in names else Labels(names).find(name)
    if position is None:
        raise InvalidInput(f"No column {quoted(name)}.{suggestion(name, names)}", field)
    return position
