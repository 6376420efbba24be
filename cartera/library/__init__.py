"""The engines in a notebook or a script, through the same code as the service."""

from cartera.core.errors import CarteraError, InvalidInput
from cartera.library.model import Model, fit, load
from cartera.library.report import Report

__all__ = ["CarteraError", "InvalidInput", "Model", "Report", "fit", "load"]
