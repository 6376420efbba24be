"""A view as bytes, in any of its forms."""

from cartera.core.errors import InvalidInput
from cartera.core.rendering.tables import as_csv, as_text
from cartera.core.serial import to_json
from cartera.core.views import Format, View


def render(view: View, format: Format) -> bytes:
    if format == "json":
        return to_json(view.data)
    if format != "svg":
        return (as_csv(view) if format == "csv" else as_text(view) or "No rows.\n").encode()
    if view.picture is None:
        raise InvalidInput("This analysis has no picture.", "format")
    # Imported late: matplotlib takes longer to load than most answers take to make.
    from cartera.core.rendering.pictures import as_svg

    return as_svg(view.picture).encode()
