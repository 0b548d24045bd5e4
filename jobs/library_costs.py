#!/usr/bin/env python3
"""Times each call of the library on one rank, for the table in docs/library.md.

    AMGSCALE_LIBRARY=build/release/libamgscale.so PYTHONPATH=analysis jobs/library_costs.py q1:8 fd7:8 --memory device

A case is an element and a refinement, as in `amgscale solve`. Device memory needs CuPy.
"""

import argparse
import importlib
import itertools
import statistics
import time
from collections.abc import Callable
from types import ModuleType

from amgscale.arrays import Array, Rows, address
from amgscale.library import Handle

# A stencil's entry, by the number of axes along which the neighbour lies apart.
# In q1, a trace keeps the entries of the six nearest neighbours from being dropped as zeros.
STENCILS = {"fd7": {0: 6.0, 1: -1.0}, "q1": {0: 8 / 3, 1: 1e-14, 2: -1 / 6, 3: -1 / 12}}


def poisson(xp: ModuleType, element: str, refine: int, with_zeros: bool) -> Rows:
    side = 2**refine - 1
    weights = dict.fromkeys(range(4), 0.0) | STENCILS[element] if with_zeros else STENCILS[element]
    steps = [step for step in itertools.product((-1, 0, 1), repeat=3) if sum(map(abs, step)) in weights]
    row = xp.arange(side**3, dtype="int32")
    inside = xp.ones((side**3, len(steps)), dtype=bool)
    for axis, stride in enumerate((side**2, side, 1)):
        place = (row // stride % side)[:, None] + xp.array([step[axis] for step in steps], dtype="int32")
        inside &= (place >= 0) & (place < side)
    offsets = xp.array([(z * side + y) * side + x for z, y, x in steps], dtype="int32")
    start = xp.zeros(side**3 + 1, dtype="int32")
    start[1:] = xp.cumsum(inside.sum(axis=1))
    values = xp.broadcast_to(xp.array([weights[sum(map(abs, step))] for step in steps]), inside.shape)
    return Rows(start, (row[:, None] + offsets)[inside], values[inside], side**3)


def seconds_of(work: Callable[[], None]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work: Callable[[], None], repeats: int) -> float:
    """After one run that warms the pool of memory."""
    work()
    return statistics.median(seconds_of(work) for _ in range(repeats))


def measure(xp: ModuleType, rows: Rows, settings: argparse.Namespace) -> None:
    solver, memory = Handle(None), settings.memory
    solver.call("set_option", "backend", settings.backend)
    wide = (rows.start.astype("int64"), rows.column.astype("int64"))
    b, x = xp.ones(rows.count), xp.zeros(rows.count)

    def show(label: str, function: str, *arguments: Array) -> None:
        passed = [address(each) if hasattr(each, "dtype") else each for each in arguments]
        seconds = median_seconds(lambda: solver.call(function, *passed), settings.repeats)
        iterations = f" ({solver.number('iterations'):.0f} iterations)" if function == "solve" else ""
        print(f"  {label:28} {1e3 * seconds:10.2f} ms{iterations}", flush=True)

    show("set_matrix", "set_matrix", rows.count, *wide, rows.value, memory)
    show("set_matrix32", "set_matrix32", rows.count, rows.start, rows.column, rows.value, memory)
    show("setup", "setup")
    show("solve", "solve", b, x, memory)
    show("apply", "apply", b, xp.empty_like(b), memory)
    changed = 1.001 * rows.value
    seconds = seconds_of(lambda: solver.call("update_values", address(changed), memory))
    print(f"  {'the first update_values':28} {1e3 * seconds:10.2f} ms")
    show("update_values", "update_values", changed, memory)
    show("solve after it", "solve", b, xp.empty_like(b), memory)
    solver.call("set_option", "initial-guess", "given")
    solver.call("solve", address(b), address(x), memory)
    show("solve from the solution", "solve", b, x, memory)
    print(
        f"  {solver.number('nonzeros'):,.0f} nonzeros on {solver.text('device')}, {solver.number('setups'):.0f} set-ups"
    )
    if settings.record:
        solver.call("set_option", "overwrite", "true")
        solver.call("write_record", settings.record)
    solver.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", metavar="ELEMENT:REFINE")
    parser.add_argument("--memory", choices=["host", "device"], default="host")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--with-zeros", action="store_true", help="store all 27 entries of each row")
    parser.add_argument("--record", help="write the last case's record to this file")
    settings = parser.parse_args()
    xp = importlib.import_module("cupy" if settings.memory == "device" else "numpy")
    for case in settings.cases:
        element, refine = case.split(":")
        print(f"{element} refine {refine}, {settings.memory} memory")
        measure(xp, poisson(xp, element, int(refine), settings.with_zeros), settings)


if __name__ == "__main__":
    main()
