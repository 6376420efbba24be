from cartera.app.backend import Backend
from cartera.core.arrays import Json
from cartera.core.rendering.formats import render
from cartera.core.views import Format, View


def rendered(backend: Backend, stored: Json, format: Format) -> bytes:
    return render(View.from_json(stored), format)
