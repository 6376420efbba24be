"""Every table of the database: each feature's `tables.py`."""

from importlib import import_module
from pathlib import Path

from cartera.app.db import metadata

for _file in Path(__file__).parent.glob("*/tables.py"):
    import_module(f"cartera.app.{_file.parent.name}.tables")

__all__ = ["metadata"]
