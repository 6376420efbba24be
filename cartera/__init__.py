"""Credit scoring: fit a model, put it live, and score applicants.

`cartera.fit` and `cartera.load` are the engines as a library, with no server.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cartera.library import CarteraError, InvalidInput, Model, Report, fit, load

__all__ = ["CarteraError", "InvalidInput", "Model", "Report", "fit", "load"]


def __getattr__(name: str) -> object:
    """The library is loaded at its first use, since every command and process starts here."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("cartera.library"), name)


def __dir__() -> list[str]:
    return __all__
