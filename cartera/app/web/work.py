"""The views that pages show, computed and drawn outside the API process."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from cartera.app.backend import Backend
from cartera.app.datasets.storage import load_table
from cartera.app.registry.studies import load_study
from cartera.app.web.exhibits import Exhibit, Picture
from cartera.core.analysis import analyse
from cartera.core.arrays import Json
from cartera.core.errors import Conflict, InvalidInput
from cartera.core.outcomes import MOST_LABELS
from cartera.core.profile import views
from cartera.core.profile.query import ProfileQuery
from cartera.core.rendering.pictures import as_svg
from cartera.core.views import Chart, Diagram, View

MOST_ROWS = 1000
MOST_PANELS = 6


def analysis(backend: Backend, id: str, name: str, query: Json) -> Exhibit:
    return _analysis(backend, id, name, tuple(query.items()))


@lru_cache(maxsize=32)
def _analysis(
    backend: Backend, id: str, name: str, query: tuple[tuple[str, object], ...]
) -> Exhibit:
    """A version never changes, so neither do its analyses."""
    return _exhibit(lambda: analyse(load_study(backend, id), name, dict(query)))


def profile(backend: Backend, id: str, query: Json) -> Exhibit:
    return _exhibit(lambda: views.profile(load_table(backend, id), ProfileQuery.parse(query)))


def labels(backend: Backend, id: str, target: str) -> tuple[str, ...]:
    """The labels among which to choose the bad; none if they are too many for an outcome."""
    found, _ = load_table(backend, id, [target]).column(target, "target").coded()
    return found if len(found) <= MOST_LABELS else ()


def result(backend: Backend, stored: Json) -> Exhibit:
    return _exhibit(lambda: View.from_json(stored))


def _exhibit(make: Callable[[], View]) -> Exhibit:
    """A view that cannot be had leaves a note in its place, and the rest of the page stands."""
    try:
        view = make()
    except (InvalidInput, Conflict) as error:
        return Exhibit(refusal=error.message)
    exhibit = Exhibit.of(view, MOST_ROWS)
    if view.picture is None:
        return exhibit
    if isinstance(view.picture, Diagram):
        return replace(exhibit, pictures=[Picture("The tree", as_svg(view.picture))])
    # Each panel is drawn alone, so that they can flow onto a narrow screen.
    panels = view.picture.panels
    pictures = [Picture(panel.title, as_svg(Chart([panel]))) for panel in panels[:MOST_PANELS]]
    return replace(exhibit, pictures=pictures, pictures_left_out=len(panels) - len(pictures))
