"""From a run to its record."""

import math
import re

from amgstudy.errors import StudyError
from amgstudy.petsc_log import solves
from amgstudy.petsc_log.counters import counters, fits, rank_range
from amgstudy.petsc_log.record import Record, Table
from amgstudy.petsc_log.runs import Entry, Run
from amgstudy.petsc_log.settings import COUNT_FIELDS, NamePattern, Settings, Value, switch, typed

_OUR_OPTIONS = {"ksp_type": "ksp", "pc_type": "pc", "ksp_rtol": "rtol", "ksp_max_it": "max_it"}
# Options that change the solver keep runs off each other's curves. A program's own options, which set the
# problem's size, must not.
_SOLVER_OPTION = re.compile(r"(?:^|_)(?:ksp|pc|mg|mat_type|vec_type|mat_coarsen)(?:_|$)")
_OUTPUT_OPTION = re.compile(r"_(?:view|monitor|converged_reason|converged_rate|log)(?:_|$)")
_LEVEL_COUNTERS = ("seconds", "flops", "messages", "message_bytes", "reductions")
_COPY_COUNTERS = ("h2d_count", "h2d_bytes", "d2h_count", "d2h_bytes")


def to_record(run: Run, settings: Settings, pattern: NamePattern | None) -> Record | None:
    """None for a run without a solve. The record's notes say what a reader should be warned of."""
    entries = solves.solve_entries(run)
    if not entries:
        return None
    solve = solves.choose_solve(run, entries, settings)
    record = Record(run.log, run.place(solve))
    try:
        if not (solve.row.count > 0 and solve.row.seconds > 0):
            raise ValueError("this KSPSolve row gives no count or no time")
        fields = pattern.fields(run.log) if pattern else {}
        sizes = _ranks_and_nodes(run, solve, fields, settings)
        record.options = _options(run, solve, fields, settings)
    except ValueError as error:
        raise StudyError(f"{record.place}: {error}") from error

    ranks = sizes["ranks"]
    all_solves = solves.count_solves(run, entries, solve)
    record.summary = {**sizes, **_solve_summary(run, solve, ranks, all_solves)}
    record.summary |= {name: fields[name] for name in ("unknowns", "iterations") if name in fields}
    if "gpu_aware" in record.options:
        record.summary["gpu_aware"] = record.options["gpu_aware"] == "on"
    record.provenance = {**run.header}
    if run.debugging:
        record.provenance["build_type"] = "Debug"
    if run.options:
        words = [run.program, *(word for name, text in run.options.items() for word in (f"-{name}", text))]
        record.provenance["command_line"] = " ".join(filter(None, words))
    record.notes = _notes(run, solve, ranks)
    if len(entries) > 1 and settings.stage is None and settings.row is None and solve.stage:
        record.notes["stage"] = (
            f"Of {len(entries)} stages with a KSPSolve row, {solve.stage.name!r} has the most solves and time, "
            "and is taken. --stage takes another."
        )
    try:
        record.levels = _levels(run, ranks, all_solves)
    except ValueError as error:
        record.notes["levels"] = f"The levels are left out, as {error}."
    record.petsc_events = [_event(entry, ranks) for entry in run.entries]
    return record


def _agreed(what: str, claims: dict[str, Value | None]) -> int | None:
    known = {source: int(count) for source, count in claims.items() if count is not None}
    if len(set(known.values())) > 1 or 0 in known.values():
        said = ", ".join(f"{count} by {source}" for source, count in known.items())
        raise ValueError(f"the number of {what} cannot be {said}")
    return next(iter(known.values()), None)


def _ranks_and_nodes(run: Run, solve: Entry, fields: dict[str, Value], settings: Settings) -> dict[str, int]:
    per_node = _agreed(
        "ranks a node", {"the name": fields.get("ranks_per_node"), "--ranks-per-node": settings.ranks_per_node}
    )
    nodes = _agreed("nodes", {"the name": fields.get("nodes")})
    ranks = _agreed("ranks", {"the header": run.ranks, "the name": fields.get("ranks"), "--ranks": settings.ranks})
    if ranks is None and nodes and per_node:
        ranks = nodes * per_node
    if ranks is None:
        advice = "--ranks-per-node" if nodes else "--ranks, or a --name-pattern with {ranks} or {nodes}"
        raise ValueError(f"nothing says how many ranks {run.log} had{_suggested_ranks(solve)}; give {advice}")
    filled = math.ceil(ranks / per_node) if per_node else None
    nodes = _agreed("nodes", {"the name": nodes, f"{ranks} ranks at {per_node} a node": filled})
    return {"ranks": ranks, "nodes": nodes} if nodes else {"ranks": ranks}


def _suggested_ranks(solve: Entry) -> str:
    fewest, most = rank_range(solve.row)
    if math.isinf(most) or math.ceil(fewest) > most:
        return ""
    span = dict.fromkeys((max(1, math.ceil(fewest)), math.floor(most)))
    return f" (its flop rate fits {' to '.join(map(str, span))})"


def _options(run: Run, solve: Entry, fields: dict[str, Value], settings: Settings) -> dict[str, Value]:
    options: dict[str, Value] = {"solver": "petsc"}
    if settings.weak is not None:
        options["weak"] = settings.weak
    if solve.stage and solve.stage.number != 0:
        options["stage"] = solve.stage.name
    for name, text in run.options.items():
        if name == "use_gpu_aware_mpi" and (aware := switch(text or "1")):
            options["gpu_aware"] = aware
        elif _SOLVER_OPTION.search(name) and not _OUTPUT_OPTION.search(name):
            options[_OUR_OPTIONS.get(name, f"petsc_{name}")] = typed(text or "true")
    named = {name: value for name, value in fields.items() if name not in COUNT_FIELDS}
    if "gpu_aware" in named:
        aware = switch(str(named["gpu_aware"]))
        if not aware or aware != options.get("gpu_aware", aware):
            expected = options.get("gpu_aware", "on, off, 1 or 0")
            raise ValueError(f"{{gpu_aware}} is {named['gpu_aware']!r} in the name {run.log!r}, but must be {expected}")
        named["gpu_aware"] = aware
    return options | named


def _solve_summary(run: Run, solve: Entry, ranks: int, all_solves: float) -> dict[str, Value]:
    count = int(solve.row.count)
    summary: dict[str, Value] = {name: total / count for name, total in counters(solve.row, ranks).items()}
    summary["solve_seconds"] = summary.pop("seconds")
    summary["solves"] = count
    if solve.row.gpu_percent > 0:
        summary["is_gpu"] = True
    if setup := solves.setup_seconds(run, all_solves):
        summary["setup_seconds"] = setup
    iterations = run.ksp.iterations
    if len(iterations) == all_solves and len(set(iterations)) == 1:
        summary["iterations"] = iterations[0]
    elif len(iterations) == all_solves == count:
        summary["iterations"] = sum(iterations) / count
    return summary | {"unknowns" if name == "rows" else name: size for name, size in run.ksp.matrix.items()}


def _notes(run: Run, solve: Entry, ranks: int) -> dict[str, Value]:
    notes: dict[str, Value] = {}
    if not fits(solve.row, ranks):
        notes["flops"] = (
            f"The KSPSolve row does not fit {ranks} ranks{_suggested_ranks(solve)}: the number of ranks is wrong "
            "or the row is damaged. Its summed flops and kernel time are left out."
        )
    if run.ksp.failures:
        reasons = ", ".join(sorted(set(run.ksp.failures)))
        notes["not_converged"] = f"{len(run.ksp.failures)} of the solves did not converge ({reasons})."
    if run.debugging:
        notes["debugging"] = "PETSc was built for debugging, which slows it down."
    if solves.mixes_in_setup(run, solve):
        notes["solve_seconds"] = "Before PETSc 3.15, KSPSolve may include the set-up, or count solves inside it."
    return notes


def _levels(run: Run, ranks: int, all_solves: float) -> Table:
    """The level rows add up the cycles of every stage, so they are shared among all solves, not the chosen ones."""
    timed = solves.level_rows(run)
    if timed and math.isnan(all_solves):
        raise ValueError("the log does not show how many solves share them")
    viewed = [run.ksp.levels[number] for number in sorted(run.ksp.levels, reverse=True)]
    if timed and len(viewed) != len(timed):
        viewed = []
    table: Table = [{"level": level} for level in range(len(timed or viewed))]
    for level, sizes in zip(table, viewed, strict=False):
        level.update(sizes)
    for level, rows in zip(table, timed, strict=False):
        parts = [counters(row, ranks) for row in rows]
        level.update(
            {name: sum(part[name] for part in parts) / all_solves for name in _LEVEL_COUNTERS + _COPY_COUNTERS}
        )
    return table


def _event(entry: Entry, ranks: int) -> dict[str, Value]:
    row = entry.row
    return {
        "stage": entry.stage.name if entry.stage else "",
        "event": row.event,
        "count": float(row.count),
        **counters(row, ranks),
        "count_ratio": row.count_ratio,
        "seconds_ratio": row.seconds_ratio,
        "flops_ratio": row.flops_ratio,
        "malloc_bytes": row.malloc_mb * 1e6,
        "emalloc_bytes": row.emalloc_mb * 1e6,
        "mmalloc_bytes": row.mmalloc_mb * 1e6,
        "rmi_bytes": row.rmi_mb * 1e6,
    }
