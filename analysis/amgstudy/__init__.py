"""Runs scaling studies of amgscale and reads their records. `amgstudy.load` gives records as DataFrames."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # pandas takes longer to import than most commands take to run.
    if name == "load":
        return import_module("amgstudy.results").load
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
