from cartera.app.backend import Backend
from cartera.app.registry.studies import load_study
from cartera.core.analysis import analyse
from cartera.core.arrays import Json
from cartera.core.rendering.formats import render
from cartera.core.views import Format


def analysis(backend: Backend, id: str, name: str, query: Json, format: Format) -> bytes:
    return render(analyse(load_study(backend, id), name, query), format)
