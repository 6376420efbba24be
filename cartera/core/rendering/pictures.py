"""A view's picture as SVG, which stands alone as a file or goes inline in a page."""

from cartera.core.rendering.charts import chart_svg
from cartera.core.rendering.diagrams import diagram_svg
from cartera.core.views import Chart, Diagram


def as_svg(picture: Chart | Diagram) -> str:
    return chart_svg(picture) if isinstance(picture, Chart) else diagram_svg(picture)
