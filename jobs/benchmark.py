#!/usr/bin/env python3
"""Times the benchmark cases on one device, and prints them beside their limits as a Markdown table.

Arguments that this script does not know go to `amgscale solve`. The limits are for one H100 and no such
arguments; the exit status is then 1 if a case misses one.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

MOST_ITERATIONS = 20


class Case(NamedTuple):
    element: str
    refine: int
    solve_ms: float
    setup_ms: float


CASES = [Case("fd7", 8, 66, 404), Case("q1", 8, 120, 452), Case("q2", 6, 35, 112), Case("fd7", 6, 3.5, 56)]


def run(program: Path, case: Case, extra: list[str]) -> dict[str, Any]:
    problem = ["--element", case.element, "--refine", str(case.refine), "--rhs", "ones", "--backend", "cuda"]
    done = subprocess.run([program, "solve", "--json", *problem, *extra], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


def report(case: Case, runs: list[dict[str, Any]], judged: bool) -> bool:
    solves = [1e3 * summary["solve_seconds"] for summary in runs]
    solve = statistics.median(solves)
    setup = statistics.median(1e3 * summary["setup_seconds"] for summary in runs)
    last = runs[-1]
    moved = sum(level["model_bytes"] for level in last["levels"])
    share = moved / (1e-3 * solve) / max(summary["copy_bandwidth"] for summary in runs)
    within: bool = solve <= case.solve_ms and setup <= case.setup_ms and last["iterations"] <= MOST_ITERATIONS
    within |= not judged
    limits = [f"{limit:g}" if judged else "-" for limit in (case.solve_ms, case.setup_ms)]
    print(
        f"| `{case.element}` refine {case.refine} | {last['unknowns']:,} | {last['iterations']} "
        f"| {solve:.3g} ({min(solves):.3g} to {max(solves):.3g}) | {limits[0]} | {setup:.3g} | {limits[1]} "
        f"| {share:.0%} | {last['peak_device_bytes'] / 1e9:.2f} |{'' if within else ' MISSED'}",
        flush=True,
    )
    return within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    built = Path(__file__).resolve().parent.parent / "build" / "release" / "amgscale"
    parser.add_argument("--program", type=Path, default=built, help="the amgscale to time (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="processes for each case (default: %(default)s)")
    arguments, extra = parser.parse_known_args()
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} does not exist; run jobs/quickstart --build-only, or pass --program")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")

    print("| Case | Unknowns | Iterations | Solve, ms | Limit | Set-up, ms | Limit | Of copy bandwidth | Peak, GB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    within = True
    for case in CASES:
        runs = [run(arguments.program.resolve(), case, extra) for _ in range(arguments.repeats)]
        within &= report(case, runs, judged=not extra)
    print(f"\n{runs[-1]['device']}, copy bandwidth {runs[-1]['copy_bandwidth'] / 1e12:.2f} TB/s")
    sys.exit(0 if within else 1)


if __name__ == "__main__":
    main()
