"""What the service's processes have in common."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, cast

#: A forked child would inherit threads, locks and database connections.
SPAWN = multiprocessing.get_context("spawn")
#: A tenth of a contested core. With less, a busy machine starves a job that holds SQLite's lock.
NICENESS = 10


def work_named(name: str) -> Callable[..., Any]:
    """The function that `datasets.ingest` stands for: `ingest` in `datasets/work.py`.

    Heavy work is asked for by name, so that the API process never imports it.
    """
    feature, function = name.split(".")
    return cast(Callable[..., Any], getattr(import_module(f"cartera.app.{feature}.work"), function))


def stand_behind_scoring() -> None:
    """Give way to the API for the processor, and end with the parent."""
    if hasattr(os, "nice"):
        os.nice(max(NICENESS - os.nice(0), 0))
    if multiprocessing.parent_process():
        # Ctrl-C reaches the whole process group; the parent ends its children in order.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()


def die_first() -> None:
    """When Linux must kill a process for lack of memory, let it be this one and not the API."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def end_with_parent() -> None:
    """Even if it is killed: an orphan would keep its port, or its job."""
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: multiprocessing.process.BaseProcess) -> None:
    parent.join()
    os._exit(1)
