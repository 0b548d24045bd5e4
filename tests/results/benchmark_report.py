"""Times `amgstudy report` on 1,000 records, one of 4,096 ranks:

    PYTHONPATH=analysis:tests python tests/results/benchmark_report.py FOLDER

The records are one real run of 8 ranks, tiled to other rank counts. They are kept in FOLDER for the next time.
"""

import itertools
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
from harness import MPI_DEFAULTS, solve

SEED_RANKS = 8
RECORDS = 1000


def grid_of(ranks):
    doublings = ranks.bit_length() - 1
    return tuple(2 ** ((doublings + 2 - axis) // 3) for axis in range(3))


def tiled(table, ranks):
    copies = [table.copy() for _ in range(max(1, ranks // SEED_RANKS))]
    for number, copy in enumerate(copies):
        copy["rank"] += number * SEED_RANKS
    whole = np.concatenate(copies)
    return whole[whole["rank"] < ranks]


def stencil_messages(messages, ranks):
    """Every pattern becomes one in which each rank sends to all its neighbours in the grid."""
    grid = grid_of(ranks)
    places = np.array(np.unravel_index(np.arange(ranks), grid, order="F"))
    parts = []
    for step in filter(any, itertools.product((-1, 0, 1), repeat=3)):
        others = places + np.array(step)[:, None]
        inside = ((others >= 0) & (others < np.array(grid)[:, None])).all(axis=0)
        for pattern in np.unique(messages["pattern"]):
            part = np.zeros(inside.sum(), messages.dtype)
            part["pattern"], part["sender"] = pattern, np.flatnonzero(inside)
            part["receiver"] = np.ravel_multi_index(tuple(others[:, inside]), grid, order="F")
            part["bytes"] = messages["bytes"][messages["pattern"] == pattern].max() // 8 ** (np.abs(step).sum() - 1) + 4
            parts.append(part)
    return np.concatenate(parts)


def resize(seed, path, ranks):
    shutil.copy(seed, path)
    with h5py.File(path, "a") as file:
        names = ["ranks", "rank_results", "level_parts", *(f"counters/{phase}" for phase in file["counters"])]
        tables = {name: tiled(file[name][:], ranks) for name in names}
        tables["patterns/messages"] = stencil_messages(file["patterns/messages"][:], ranks)
        for name, table in tables.items():
            del file[name]
            file.create_dataset(name, data=table, compression="gzip" if table.size else None)
        summary = file["summary"].attrs
        grid = ",".join(map(str, grid_of(ranks)))
        summary.update(ranks=ranks, nodes=max(1, ranks // 8), grid=grid, oversubscribed=False, backend="cuda")
        summary["unknowns"] = summary["unknowns"] // SEED_RANKS * ranks


def synthesise(folder):
    """20 series of 10 rank counts, with 5 repeats; the last record is the large one."""
    (folder / "records").mkdir(parents=True)
    seed = folder / "seed.h5"
    solve(SEED_RANKS, backend="emulated", gpu_aware="off", weak=True, refine=4, coarse_rows=5, rank_rows=20, out=seed)
    cases = list(itertools.product(range(10), ("on", "off"), range(5), [2**power for power in range(10)]))
    cases[-1] = (*cases[-1][:3], 4096)
    random = np.random.default_rng(0)
    for number, (variant, mode, _, ranks) in enumerate(cases):
        if not (sized := folder / f"{ranks}.h5").exists():
            resize(seed, sized, ranks)
        with h5py.File(shutil.copy(sized, folder / "records" / f"{number}.h5"), "a") as file:
            file["options"].attrs.update(gpu_aware=mode, rtol=10.0 ** -(variant + 3))
            seconds = 0.01 * (variant + 3) * ranks ** (0.05 if mode == "on" else 0.08) * random.uniform(1, 1.1)
            file["summary"].attrs.update(gpu_aware=mode == "on", solve_seconds=seconds)
            file["summary"].attrs.update(solve_min_seconds=0.98 * seconds, solve_max_seconds=1.05 * seconds)


def main(folder):
    os.environ.update(MPI_DEFAULTS | dict(os.environ))
    if not (folder / "records").exists():
        synthesise(folder)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-m", "amgstudy", "report", folder / "records", "--out", folder], check=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    megabytes = (folder / "report.html").stat().st_size / 1e6
    print(
        f"{RECORDS:,} records: {seconds:.1f} s ({processor:.1f} s of processor time); the page has {megabytes:.1f} MB"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
