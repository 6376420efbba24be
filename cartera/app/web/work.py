"""The views that pages show, computed and drawn outside the API process."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import orjson

from cartera.app.backend import Backend
from cartera.app.datasets.storage import load_table
from cartera.app.monitoring.work import REPORTS
from cartera.app.registry.studies import load_study
from cartera.app.web.exhibits import Exhibit, Picture
from cartera.app.web.trees import crown, splits
from cartera.core.analysis import analyse
from cartera.core.arrays import Json
from cartera.core.errors import Conflict, InvalidInput
from cartera.core.outcomes import MOST_LABELS
from cartera.core.profile import views
from cartera.core.profile.query import ProfileQuery
from cartera.core.rendering.pictures import as_svg
from cartera.core.serial import to_json
from cartera.core.views import Chart, Diagram, Panel, View

MOST_ROWS = 1000
MOST_PANELS = 6


def analysis(backend: Backend, id: str, name: str, query: Json) -> Exhibit:
    return _exhibit(lambda: analyse(load_study(backend, id), name, query))


def monitoring(backend: Backend, id: str, name: str, query: Json) -> Exhibit:
    try:
        view = REPORTS[name](backend, id, query)
    except (InvalidInput, Conflict) as error:
        return Exhibit(refusal=error.message)
    exhibit = Exhibit.of(_monitored(orjson.loads(to_json(view.data))), MOST_ROWS)
    if not (exhibit.table and exhibit.data["n"] and view.picture):
        return exhibit
    return replace(exhibit, pictures=[Picture(name, as_svg(view.picture))])


def _monitored(data: Json) -> View:
    """The main table is of the grades, or else of the features or of each one's groups."""
    if "grades" in data:
        return View(data, data["grades"])
    features = data.pop("features")
    rows = [{"feature": f["feature"]} | row for f in features for row in f.get("groups", [f])]
    return View(data, rows)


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
        top = crown(view.picture)
        hidden = splits(view.picture) - splits(top)
        return replace(exhibit, pictures=[Picture("The tree", as_svg(top))], left_out=hidden)
    # Each panel is drawn alone, so that they can flow onto a narrow screen.
    panels = view.picture.panels
    pictures = [_drawn(_hashable(panel)) for panel in panels[:MOST_PANELS]]
    return replace(exhibit, pictures=pictures, left_out=len(panels) - len(pictures))


@lru_cache(maxsize=64)
def _drawn(panel: Panel) -> Picture:
    """Kept, since drawing is most of a page's time."""
    return Picture(panel.title, as_svg(Chart([panel])))


def _hashable(panel: Panel) -> Panel:
    def fixed(values: Any) -> Any:
        return None if values is None else tuple(values)

    series = (replace(s, x=fixed(s.x), y=fixed(s.y), error=fixed(s.error)) for s in panel.series)
    return replace(panel, series=tuple(series))
