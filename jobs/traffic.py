#!/usr/bin/env python3
"""Compares the counted bytes of one iteration with the DRAM traffic that Nsight Compute measures.

Arguments after the program go to `amgscale solve`. It needs ncu, h5py, and a problem much larger than the GPU's cache.
"""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py

KERNELS = r"(?:slice_product|row_product)_\d+|combine_64|cg_residual|cg_direction|dense_solve"
Launch = tuple[str, float]


def profile(command: list[str], log: Path) -> list[Launch]:
    """The kernels of the last solve, with the bytes that each read and wrote."""
    ncu = ["ncu", "--csv", "--print-units=base", f"--log-file={log}", "--cache-control=none", "--clock-control=none"]
    ncu += ["--metrics=dram__bytes.sum", "--kernel-name-base=demangled", f"--kernel-name=regex:{KERNELS}"]
    done = subprocess.run([*ncu, *command], capture_output=True, text=True, check=False)
    lines = log.read_text().splitlines() if log.exists() else []
    launches = [
        (re.findall(KERNELS, row["Kernel Name"])[0], float(row["Metric Value"].replace(",", "")))
        for row in csv.DictReader(line for line in lines if line.startswith('"'))
    ]
    starts = [i for i, (name, _) in enumerate(launches) if name == "combine_64"]
    if not starts:
        sys.exit("\n".join(["ncu saw no solve:", *lines[:10], done.stderr]))
    return launches[starts[-1] :]


def by_operation(launches: list[Launch]) -> dict[str, float]:
    """Level 0's products stand at both ends of the cycle, and CG's own follow it."""
    products = [moved for name, moved in launches if not name.startswith(("cg_", "combine"))]
    moved = dict(zip(["residual", "restrict"], products[:2], strict=True))
    moved |= dict(zip(["prolong", "smooth", "product", "check"], products[-4:], strict=True))
    moved["vector"] = sum(moved for _, moved in launches) - sum(products)
    return moved | {"coarser levels": sum(products[2:-4])}


def counted_bytes(path: Path) -> dict[str, float]:
    counted: dict[str, float] = {}
    with h5py.File(path) as record:
        for row in record["counters/solve"][:]:
            name = "coarser levels" if row["level"] else row["operation"].decode()
            counted[name] = counted.get(name, 0) + row["model_bytes"]
        counted["vector"] -= 16 * record["summary"].attrs["unknowns"]  # clearing x and p takes no kernel
    return counted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help="the amgscale to profile")
    arguments, extra = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder) / "run.h5"
        one_iteration = ["--backend=cuda", "--graph=off", "--max-it=1", "--solves=1", f"--out={record}"]
        try:
            launches = profile([arguments.program, "solve", *extra, *one_iteration], Path(folder) / "ncu.csv")
        except FileNotFoundError:
            sys.exit("ncu is not on the PATH")
        counted = counted_bytes(record)
    print("| Operation | Counted, MB | DRAM, MB | DRAM over counted |\n|---|--:|--:|--:|")
    for name, moved in by_operation(launches).items():
        print(f"| {name} | {counted[name] / 1e6:.0f} | {moved / 1e6:.0f} | {moved / counted[name]:.2f} |")


if __name__ == "__main__":
    main()
