"""Where results go: files or standard output, as CSV or JSON."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import h5py
import pandas as pd

from amgstudy.errors import StudyError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes the file's folder, and turns a failure to write into a message."""
    try:
        if path.is_file() and h5py.is_hdf5(path):
            raise StudyError(f"{path} is a record; give --out another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise StudyError(f"cannot write {path}: {error.strerror or error}; choose another place with --out") from error


@contextmanager
def text_stream(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    with writing(path), path.open("w", encoding="utf-8", errors="replace") as stream:
        yield stream


def write_csv(frame: pd.DataFrame, stream: TextIO) -> None:
    frame.to_csv(stream, index=False, lineterminator="\n")


def write_json(frame: pd.DataFrame, stream: TextIO) -> None:
    # pandas' own writer rounds to 15 decimal places, which costs a short time most of its digits.
    rows = [
        {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in row.items()}
        for row in frame.to_dict("records")
    ]
    stream.write(json.dumps(rows, indent=1) + "\n")
