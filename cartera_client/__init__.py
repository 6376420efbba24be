"""A client for Cartera."""

from cartera_client.client import Client
from cartera_client.errors import (
    ApiError,
    CarteraError,
    Conflict,
    Forbidden,
    InvalidInput,
    JobFailed,
    NotFound,
    StillRunning,
    TooLarge,
    Unauthorized,
    Unavailable,
    Unreachable,
)
from cartera_client.shapes import Batch, Comparison, Dataset, Decision, Job, Key, Model, NewKey

__all__ = [
    "ApiError",
    "Batch",
    "CarteraError",
    "Client",
    "Comparison",
    "Conflict",
    "Dataset",
    "Decision",
    "Forbidden",
    "InvalidInput",
    "Job",
    "JobFailed",
    "Key",
    "Model",
    "NewKey",
    "NotFound",
    "StillRunning",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "Unreachable",
]
