"""Rows printed with PETSc's field widths, and a way to import text and see the records."""

from pathlib import Path

import h5py
from amgstudy.petsc_log.importer import read_records, store_records
from amgstudy.petsc_log.settings import Settings

LOGS = Path(__file__).parent / "logs"

MEMORY = "    12       3      -4       5"
GPU = "   40000    120 6.00e+01  110 5.00e+01 100"
UNTIMED_GPU = "    n/a     120 6.00e+01  110 5.00e+01 100"
ENERGY = "  2.50e+02  1.28e+08"


def row(
    event="KSPSolve",
    count=10,
    seconds=2.0,
    *,
    flops=4e9,
    ranks=8,
    ratios=(1, 1, 1),
    percents=(3, 87, 86, 78, 48, 100, 100, 100, 100, 100),
    fused=False,
    tail="",
):
    """A row of `ranks` equally loaded ranks. `fused` is the layout up to PETSc 3.18.1."""
    ratio = [f"{each:4.1f}" if fused else f" {each:3.1f}" for each in ratios]
    shares = [f"{each:3d}" if fused else f" {each:2d}" for each in percents]
    return (
        f"{event:<16} {count:7d}{ratio[0]} {seconds:5.4e}{ratio[1]} {flops:3.2e}{ratio[2]} 1.8e+05 8.4e+03 5.8e+02"
        f"{''.join(shares[:5])} {''.join(shares[5:])} {ranks * flops / seconds / 1e6:5.0f}{tail}"
    )


def log(name):
    return (LOGS / f"{name}.txt").read_text()


def load(path):
    """A record as nested dictionaries; a table is a dictionary of lists."""
    with h5py.File(path) as file:
        parts = {
            name: dict(part.attrs) if isinstance(part, h5py.Group) else {n: part[n].tolist() for n in part.dtype.names}
            for name, part in file.items()
        }
        return parts | dict(file.attrs)


class Importer:
    """Imports text as one file, into a fresh folder each time."""

    def __init__(self, folder):
        self.folder = folder
        self.warnings = []
        self.calls = 0

    def read(self, content, name="run.txt", **settings):
        """The records in memory, by file name."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.warnings = []
        return read_records([path], Settings(**settings), self.warnings.append)

    def all(self, content, name="run.txt", **settings):
        """The records as they are stored, by file name."""
        self.calls += 1
        records = self.read(content, name, **settings)
        return {path.name: load(path) for path in store_records(records, self.folder / f"out{self.calls}", False)}

    def one(self, content, name="run.txt", **settings):
        (record,) = self.all(content, name, **settings).values()
        return record

    def digests(self, content, **settings):
        return [record.digest() for record in self.read(content, **settings).values()]
