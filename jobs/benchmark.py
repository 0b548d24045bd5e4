#!/usr/bin/env python3
"""Times amgscale beside the peers that it was built with, and prints Markdown tables.

  gpu          the four cases on one GPU, against their targets (the default)
  coefficient  the same cases with --coefficient random
  order        the same cases with --order random
  hard         stretched, rough, unordered and elastic cases, against their targets; needs --cases
  size         q2 at refine 6 and 7 on one GPU
  kokkos       the four cases with --backend kokkos, beside cuda
  divided      three cases on 2 and 8 ranks that share one GPU under MPS, against one rank
  cpu          two cases on 1 and 2 CPU ranks, against their targets
  ranks        one case on 1 to 16 CPU ranks
  messages     a weak study on 8 to 64 ranks, by counts; needs h5py
  simulated    the same for fd7 refine 3 on 64 and 512 ranks under SimGrid, with the counts that could pile up

Each run goes to standard error. The exit status is 1 if a target is missed.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

Summary = dict[str, Any]

# A peer runs with each of its settings, and its fastest solve and its fastest set-up count. The first is the one
# that is expected to solve fastest, and the empty one stands for its defaults.
TWO_STAGE = "agg_num_levels=1 agg_interp_type=5 agg_p_max_elmts=4"
MULTIPASS = "agg_num_levels=1 agg_interp_type=4"
UNDAMPED = "amg:smoother(jacobi)=BLOCK_JACOBI"
DAMPED = f"{UNDAMPED}, jacobi:relaxation_factor=0.8"
JACOBI = "p_max_elmts=4 relax_type=7 relax_wt=0.8 keep_transpose=1"
COMMON = {  # each try adds to these, or replaces those that it names
    ("hypre", "cuda"): f"coarsen_type=8 interp_type=17 {JACOBI}",
    ("hypre", "cpu"): f"coarsen_type=10 interp_type=6 {JACOBI} agg_num_levels=1",
}
SETTINGS = {
    ("hypre", "cuda", "fd7"): ["", TWO_STAGE, MULTIPASS],
    ("hypre", "cuda", "q1"): [f"{TWO_STAGE} relax_wt=1", "relax_wt=1", MULTIPASS],
    ("hypre", "cuda", "q2"): ["relax_wt=1", MULTIPASS],
    ("hypre", "cuda", "beam"): ["relax_wt=0.6 strong_threshold=0.5", "relax_wt=0.65 strong_threshold=0.25"],
    ("amgx", "cuda", "fd7"): [DAMPED],
    ("amgx", "cuda", "q1"): [UNDAMPED, f"{UNDAMPED}, use_opt_kernels=1, amg:aggressive_levels=1"],
    ("amgx", "cuda", "q2"): [UNDAMPED],
    ("hypre", "cpu", "fd7"): ["", TWO_STAGE, "strong_threshold=0.5", "agg_num_levels=2"],
    ("hypre", "cpu", "q2"): ["relax_wt=1", "relax_wt=1 strong_threshold=0.5", "agg_num_levels=2"],
    ("petsc", "cpu", "q2"): ["-pc_gamg_aggressive_coarsening 0", "", "-pc_gamg_aggressive_square_graph 0"],
}


class Case(NamedTuple):
    element: str  # or the name of a matrix that jobs/hard_cases.py writes
    refine: int | None = None
    option: str = ""

    def __str__(self) -> str:
        return (
            f"`{self.element}`"
            + (f" refine {self.refine}" if self.refine else "")
            + (f", `{self.option}`" if self.option else "")
        )

    def words(self, folder: Path) -> list[str]:
        if self.refine:
            return [f"--element={self.element}", f"--refine={self.refine}", "--rhs=ones", *self.option.split()]
        coordinates = folder / f"{self.element}_xyz.mtx"
        hints = [f"--coordinates={coordinates}"] if coordinates.exists() else []
        return [f"--matrix={folder / self.element}.bin", f"--rhs={folder / self.element}_b.mtx", *hints]


# How many times as fast as the fastest peer a solve should be.
GPU_CASES = {Case("fd7", 8): 3, Case("q1", 8): 3, Case("q2", 6): 2, Case("fd7", 6): 3}
# The most that a solve may take on 2 and 8 ranks, over one rank's time.
WAYS = {"`peer`": "--transport=peer", "`off`": "--gpu-aware=off", "`on`": "--gpu-aware=on"}
DIVIDED_CASES = {
    Case("fd7", 8): {"`peer`": (1.10, 1.20), "`off`": (1.25, 1.45), "`on`": (1.33, 1.71)},
    Case("q2", 6): {"`peer`": (1.15, 1.30), "`off`": (1.35, 1.65), "`on`": (1.47, 2.11)},
    Case("fd7", 6): {"`peer`": (2.0, 2.5), "`off`": (3.0, 4.5), "`on`": (4.06, 10.4)},
}
# The most that a solve and a set-up may take on an H100, in ms.
HARD_CASES = {
    Case("boundary-layer"): (22, 44),
    Case("thin-plate"): (30, 49),
    Case("rotated"): (28, 38),
    Case("tets"): (11, 42),
    Case("beam"): (100, 159),
    Case("q1", 7, "--coefficient anisotropic"): (40, 38),
    Case("q2", 6, "--coefficient anisotropic"): (55, 53),
    Case("q2", 6, "--coefficient random"): (19, 48),
    Case("q2", 6, "--order random"): (20, 68),
    Case("q2", 6): (12, 26.5),
    Case("q1", 8): (45, 91),
    Case("fd7", 8): (35, 58),
}
CPU_CASES = [Case("fd7", 7), Case("q2", 5)]


class Times(NamedTuple):
    solve: float
    setup: float
    summary: Summary

    def __str__(self) -> str:
        return f"{number(self.solve)} ({self.summary['iterations']}) / {number(self.setup)}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


@dataclass
class Bench:
    program: Path
    launcher: list[str]
    peers: list[str]
    repeats: int
    solves: int
    tries: int | None
    cases: Path
    missed: bool = False

    def __post_init__(self) -> None:
        self.seen: dict[str, None] = {}

    def run(self, case: Case, ranks: int, *options: str) -> Summary | None:
        words = [*case.words(self.cases), *options]
        launcher = [*self.launcher, "-n", str(ranks)] if ranks > 1 else []
        command = [*launcher, str(self.program), "solve", "--json", f"--solves={self.solves}", "--max-it=200", *words]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
        summary: Summary | None = None if done.returncode else json.loads(done.stdout)
        said = next((line for line in done.stderr.splitlines() if not line.startswith("[")), "")
        result = f"status {done.returncode}: {said}"
        if summary:
            result = f"{times_of([summary])}, peak {summary['peak_device_bytes'] or summary['peak_host_bytes']:,} B"
        print(f"-n {ranks} {shlex.join(words)}: {result}", file=sys.stderr, flush=True)
        if summary:
            self.seen |= dict.fromkeys([summary["device"], f"{summary['solver']} {summary['solver_version']}"])
        return summary

    def measure(self, case: Case, ranks: int, variants: list[list[str]]) -> list[Times | None]:
        """The variants take turns, so that a machine whose speed drifts treats them alike."""
        rounds = [[self.run(case, ranks, *options) for options in variants] for _ in range(self.repeats)]
        return [times_of([run for run in runs if run]) if all(runs) else None for runs in zip(*rounds, strict=True)]

    def compare(
        self, case: Case, ranks: int, own: list[list[str]], backend: str = "", options: Sequence[str] = ()
    ) -> tuple[list[Times], dict[str, Times | None]]:
        """Our variants and, given a back end, the best that each of its peers reaches. `options` are for all."""
        peers = [peer for peer in self.peers if backend and (peer, backend) != ("amgx", "cpu")]
        tries = [(x, text) for x in peers for text in SETTINGS.get((x, backend, case.element), [""])[: self.tries]]
        tries = [(peer, f"{COMMON.get((peer, backend), '')} {text}".strip()) for peer, text in tries]
        theirs = [[f"--solver={peer}", f"--solver-options={text}", f"--backend={backend}"] for peer, text in tries]
        results = self.measure(case, ranks, [[*words, *options] for words in own + theirs])
        ours = [times or sys.exit("amgscale failed") for times in results[: len(own)]]
        tried = list(zip(tries, results[len(own) :], strict=True))
        return ours, {peer: best([times for (x, _), times in tried if x == peer and times]) for peer in peers}

    def ours(self, case: Case, ranks: int, *options: str) -> Times:
        return self.compare(case, ranks, [list(options)])[0][0]

    def judge(self, value: float | None, form: str, least: float | None = None, most: float | None = None) -> str:
        if value is None:
            return "-"
        missed = (least is not None and value < least) or (most is not None and value > most)
        self.missed |= missed
        return format(value, form) + (f" (misses {format(least or most, form)})" if missed else "")

    def lead(self, ours: float, theirs: Iterable[float], least: float | None) -> str:
        return self.judge(min((time / ours for time in theirs), default=None), ".2f", least)


def times_of(runs: list[Summary]) -> Times:
    solve, setup = (statistics.median(1e3 * run[f"{phase}_seconds"] for run in runs) for phase in ("solve", "setup"))
    return Times(solve, setup, runs[-1])


def best(tried: list[Times]) -> Times | None:
    if not tried:
        return None
    return min(tried, key=lambda times: times.solve)._replace(setup=min(times.setup for times in tried))


def row(*cells: object) -> None:
    print("|", " | ".join("failed" if cell is None else str(cell) for cell in cells), "|", flush=True)


def heading(*names: str) -> None:
    row(*names)
    print("|---|" + "--:|" * (len(names) - 1))


def gpu(bench: Bench, *options: str) -> None:
    """Targets hold for the plain cases only."""
    own = ["amgscale", *([] if options else ["`double`"])]
    leads = ["Solve lead", "Set-up lead on hypre", *([] if options else ["`double` lead", "Of copy bandwidth"])]
    heading("Case", *own, *bench.peers, *leads)
    for case, lead in GPU_CASES.items():
        variants = [["--backend=cuda"], ["--backend=cuda", "--precision=double"]][: len(own)]
        (ours, *others), peers = bench.compare(case, 1, variants, "cuda", options)
        solves = [times.solve for times in peers.values() if times]
        hypre = [times.setup for peer, times in peers.items() if times and peer == "hypre"]
        if options:
            row(case, ours, *peers.values(), bench.lead(ours.solve, solves, None), bench.lead(ours.setup, hypre, None))
            continue
        double = others[0]
        moved = sum(level["model_bytes"] for level in ours.summary["levels"])
        share = moved / (1e-3 * ours.solve) / ours.summary["copy_bandwidth"]
        judged = [bench.lead(ours.solve, solves, lead), bench.lead(ours.setup, hypre, 2)]
        judged += [bench.lead(double.solve, solves, 1), bench.judge(share, ".1%", 0.8 if moved > 1e10 else None)]
        row(case, ours, double, *peers.values(), *judged)


def hard(bench: Bench) -> None:
    heading("Case", "Unknowns", "amgscale", *bench.peers, "Solve", "Set-up")
    for case, (solve, setup) in HARD_CASES.items():
        (ours,), peers = bench.compare(case, 1, [["--backend=cuda"]], "cuda", ["--max-it=1000"])
        judged = [bench.judge(ours.solve, ".1f", most=solve), bench.judge(ours.setup, ".1f", most=setup)]
        row(case, f"{ours.summary['unknowns']:,}", ours, *peers.values(), *judged)


def size(bench: Bench) -> None:
    heading("Case", "Unknowns", "amgscale", "Peak, GB", "Solve an unknown", "Set-up an unknown", "Memory an unknown")
    first: list[float] = []
    for case in (Case("q2", 6), Case("q2", 7)):
        ours = bench.ours(case, 1, "--backend=cuda")
        unknowns, peak = ours.summary["unknowns"], ours.summary["peak_device_bytes"]
        costs = [cost / unknowns for cost in (ours.solve, ours.setup, peak)]
        first = first or costs
        growth = [bench.judge(cost / base, ".2f", most=1.3) for cost, base in zip(costs, first, strict=True)]
        row(case, f"{unknowns:,}", ours, bench.judge(peak / 1e9, ".1f", most=32), *growth)


def kokkos(bench: Bench) -> None:
    heading("Case", "`cuda`", "`kokkos`", "Same levels", "Solve over `cuda`'s", "Set-up over `cuda`'s")
    for case in GPU_CASES:
        (cuda, other), _ = bench.compare(case, 1, [["--backend=cuda"], ["--backend=kokkos"]])
        sizes = {tuple((x["rows"], x["nonzeros"]) for x in times.summary["levels"]) for times in (cuda, other)}
        bench.missed |= len(sizes) > 1 or abs(cuda.summary["iterations"] - other.summary["iterations"]) > 1
        solve = bench.judge(other.solve / cuda.solve, ".2f", most=1.3)
        setup = bench.judge(other.setup / cuda.setup, ".2f", most=2)
        row(case, cuda, other, "yes" if len(sizes) == 1 else "no", solve, setup)


def divided(bench: Bench) -> None:
    """Side by side, parts that are independent take what the whole takes. So any excess is communication."""
    heading("Case", "Ranks", *WAYS, *(f"{way} over 1 rank" for way in WAYS), "Set-up over 1 rank")
    for case, targets in DIVIDED_CASES.items():
        one = bench.ours(case, 1, "--backend=cuda")
        row(case, 1, one, *["-"] * (2 * len(WAYS)))
        for i, ranks in enumerate((2, 8)):
            results = bench.measure(case, ranks, [["--backend=cuda", flag] for flag in WAYS.values()])
            if not any(times and times.summary["mps"] for times in results):
                sys.exit("the ranks must share one GPU under MPS; see docs/performance.md")
            peer, staged, _ = results
            bench.missed |= not (peer and staged)  # `on` needs a GPU-aware MPI
            ratios = [
                bench.judge(times.solve / one.solve if times else None, ".2f", most=targets[way][i])
                for way, times in zip(WAYS, results, strict=True)
            ]
            most = (1.25, 1.5)[i] if one.summary["unknowns"] > 1e6 else None
            row(case, ranks, *results, *ratios, bench.judge(peer.setup / one.setup if peer else None, ".2f", most=most))


def cpu(bench: Bench, cases: list[Case], counts: list[int], least: float | None) -> None:
    peers = [peer for peer in bench.peers if peer != "amgx"]
    heading("Case", "Ranks", "amgscale", *peers, "Solve lead", "Set-up lead")
    for case in cases:
        for ranks in counts:
            (ours,), by_peer = bench.compare(case, ranks, [["--backend=cpu"]], "cpu")
            theirs = list(by_peer.values())
            solve = bench.lead(ours.solve, (times.solve for times in theirs if times), least)
            row(case, ranks, ours, *theirs, solve, bench.lead(ours.setup, (x.setup for x in theirs if x), least))


def read_traffic(path: str) -> tuple[int, list[tuple[int, int]]]:
    """The busiest rank's messages in a solve's iterations, and each level's most receivers for A, and for R or P."""
    import h5py

    with h5py.File(path) as record:
        counts, sends, uses = (
            record[name][:] for name in ("counters/solve", "patterns/messages", "patterns/exchanges")
        )
    sent: Counter[int] = Counter()
    for count in counts[counts["operation"] != b"check"]:
        sent[count["rank"]] += count["messages"]
    uses = uses[uses["phase"] == b"solve_cold"]

    def receivers(level: int, transfers: bool) -> int:
        used = uses[uses["level"] == level]
        patterns = {use["pattern"] for use in used if (use["operation"] in (b"restrict", b"prolong")) == transfers}
        triples = {(send["pattern"], send["sender"], send["receiver"]) for send in sends if send["pattern"] in patterns}
        return max(Counter(triple[:2] for triple in triples).values(), default=0)

    return max(sent.values()), [(receivers(i, False), receivers(i, True)) for i in range(uses["level"].max() + 1)]


def messages(bench: Bench) -> None:
    """The cycle fixes each level's exchanges, so those and the neighbours bound the messages."""
    products = [2, 3, 5]  # exchanges for A on level 0, level 1 and the rest; R and P have one each
    names = [
        "Levels",
        "Neighbours by level, for A + for R or P",
        "They explain",
        "Messages an iteration",
        "Reductions a solve",
    ]
    heading("Case", "Ranks", "Iterations", *names)
    for case in (Case("fd7", 5), Case("q2", 4)):
        first = 0
        for ranks in (8, 27, 64):
            with tempfile.TemporaryDirectory() as folder:
                run = bench.run(case, ranks, "--weak", "--backend=cpu", "--solves=1", f"--out={folder}/run.h5")
                if not run:
                    sys.exit("amgscale failed")
                sent, neighbours = read_traffic(f"{folder}/run.h5")
            iterations, levels = run["iterations"], run["levels"]
            first = first or iterations
            explained = sum(products[min(level, 2)] * a + 2 * p for level, (a, p) in enumerate(neighbours))
            cells = [
                bench.judge(iterations, "d", most=first + 2),
                len(levels),
                ", ".join(f"{a} + {p}" for a, p in neighbours),
            ]
            cells += [explained, bench.judge(sent / iterations, ".0f", most=explained)]
            row(case, ranks, *cells, sum(level["reductions"] for level in levels))


def read_piles(path: str) -> tuple[int, list[int]]:
    """The most ranks that one hears from in a restriction, and each level's collectives in set-up."""
    import h5py

    with h5py.File(path) as record:
        setup, sends, uses = (record[name][:] for name in ("counters/setup", "patterns/messages", "patterns/exchanges"))
    restrictions = set(uses["pattern"][uses["operation"] == b"restrict"])
    heard = Counter((send["pattern"], send["receiver"]) for send in sends if send["pattern"] in restrictions)
    setup = setup[setup["rank"] == 0]
    collectives = [int(setup["reductions"][setup["level"] == level].sum()) for level in sorted(set(setup["level"]))]
    return max(heard.values(), default=0), collectives


def simulated(bench: Bench) -> None:
    names = ["Ranks by level", "Senders in a restriction", "Messages an iteration", "Set-up's collectives by level"]
    heading("Ranks", "Iterations", *names)
    for ranks in (64, 512):
        with tempfile.TemporaryDirectory() as folder:
            words = ["solve", "--json", "--element=fd7", "--refine=3", "--weak", "--rhs=ones", "--solves=1"]
            command = [str(Path(__file__).with_name("simulate")), str(ranks), *words, f"--out={folder}/run.h5"]
            run = json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))
            sent, _ = read_traffic(f"{folder}/run.h5")
            heard, collectives = read_piles(f"{folder}/run.h5")
        placed = ", ".join("each" if level["replicated"] else str(level["active_ranks"]) for level in run["levels"])
        cells = [bench.judge(heard, "d", most=63), f"{sent / run['iterations']:.0f}", ", ".join(map(str, collectives))]
        row(ranks, run["iterations"], placed, *cells)


TABLES: dict[str, Callable[[Bench], None]] = {
    "gpu": gpu,
    "coefficient": lambda bench: gpu(bench, "--coefficient=random"),
    "order": lambda bench: gpu(bench, "--order=random"),
    "hard": hard,
    "size": size,
    "kokkos": kokkos,
    "divided": divided,
    "cpu": partial(cpu, cases=CPU_CASES, counts=[1, 2], least=1.5),
    "ranks": partial(cpu, cases=CPU_CASES[:1], counts=[1, 2, 4, 8, 16], least=None),
    "messages": messages,
    "simulated": simulated,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    built = Path(__file__).resolve().parent.parent / "build" / "release" / "amgscale"
    parser.add_argument("tables", nargs="*", metavar="TABLE")
    parser.add_argument("--program", type=Path, default=built, help="the amgscale to time (default: %(default)s)")
    parser.add_argument("--peers", help="such as hypre,amgx (default: all that the program has)")
    parser.add_argument("--launcher", default="mpirun", help="what -n RANKS is added to (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="processes for each figure (default: %(default)s)")
    parser.add_argument("--solves", type=int, default=10, help="timed solves of a process (default: %(default)s)")
    parser.add_argument("--tries", type=int, help="the most settings of a peer for each case (default: all)")
    parser.add_argument(
        "--cases", type=Path, default=Path("cases"), help="a folder from jobs/hard_cases.py (default: cases)"
    )
    given = parser.parse_args()
    if "hard" in given.tables and not (given.cases / "beam.bin").is_file():
        parser.error(f"{given.cases} has no matrices; run jobs/hard_cases.py {given.cases}, or pass --cases")
    if not given.program.is_file():
        parser.error(f"{given.program} does not exist; run jobs/quickstart --build-only, or pass --program")
    program = given.program.resolve()
    found = json.loads(subprocess.check_output([program, "info", "--json"]))["solvers"][1:]
    peers = found if given.peers is None else given.peers.replace(",", " ").split()
    for wanted, known, kind in ((given.tables, TABLES, "table"), (peers, found, "peer")):
        if unknown := set(wanted) - set(known):
            parser.error(f"there is no {kind} {unknown.pop()}, only: {', '.join(known)}")
    if min(given.repeats, given.solves, 1 if given.tries is None else given.tries) < 1:
        parser.error("--repeats, --solves and --tries must be at least 1")

    bench = Bench(program, shlex.split(given.launcher), peers, given.repeats, given.solves, given.tries, given.cases)
    for name in given.tables or ["gpu"]:
        TABLES[name](bench)
        print()
    print("Times are in ms, as solve (iterations) / set-up. A lead is the best peer's time over ours.")
    print("; ".join(bench.seen))
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
