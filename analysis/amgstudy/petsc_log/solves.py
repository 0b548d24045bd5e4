"""Which rows of a run stand for its solves, its set-up and its multigrid levels."""

import math
import re

from amgstudy.errors import StudyError
from amgstudy.petsc_log.rows import Row
from amgstudy.petsc_log.runs import Entry, Run
from amgstudy.petsc_log.settings import Settings

_LEVEL_EVENT = re.compile(r"MG(Smooth|Resid|Interp) Level (\d+)")


def outer_entries(run: Run, event: str) -> list[Entry]:
    """The event's rows outside the stage in which -pc_mg_log books the smoothers' own solves and set-ups."""
    return [entry for entry in run.named(event) if not entry.stage or entry.stage.name != "MG Apply"]


def solve_entries(run: Run) -> list[Entry]:
    entries = outer_entries(run, "KSPSolve")
    # Where grep dropped the stage headings, the smoothers' row is the one that counts every smoothing.
    smoothings = sum(entry.row.count for entry in run.entries if entry.row.event.startswith("MGSmooth Level"))
    return [entry for entry in entries if entry.stage or entry.row.count != smoothings]


def choose_solve(run: Run, entries: list[Entry], settings: Settings) -> Entry:
    """The row that the user asked for, or the only one, or the stage that leads in both solves and time."""
    staged = all(entry.stage for entry in entries) and len({entry.stage for entry in entries}) == len(entries)
    if settings.row is not None:
        chosen = [entries[settings.row - (settings.row > 0)]] if abs(settings.row) <= len(entries) else []
        problem = f"there is no KSPSolve row {settings.row}"
    elif settings.stage is not None:
        wanted = " ".join(settings.stage.split()).lower()
        chosen = [e for e in entries if e.stage and wanted in (e.stage.name.lower(), str(e.stage.number))]
        problem = f"--stage {settings.stage!r} picks {len(chosen)} KSPSolve rows"
    else:
        chosen = [entry for entry in entries if all(_leads(entry, other, staged) for other in entries)]
        problem = "several KSPSolve rows could be the solve"
    if len(chosen) == 1:
        return chosen[0]
    rows = "".join(f"\n  {number}. {describe(entry)}" for number, entry in enumerate(entries, 1))
    raise StudyError(f"{run.place(entries[0])}: {problem}; choose with {'--stage' if staged else '--row'} from:{rows}")


def _leads(entry: Entry, other: Entry, staged: bool) -> bool:
    return entry is other or (staged and entry.row.count > other.row.count and entry.row.seconds > other.row.seconds)


def describe(entry: Entry) -> str:
    stage = f", stage {entry.stage.number} {entry.stage.name!r}" if entry.stage else ""
    return f"line {entry.line}{stage}: count {entry.row.count:.0f}, {entry.row.seconds:g} s"


def mixes_in_setup(run: Run, entry: Entry) -> bool:
    """Before 3.15, KSPSolve's row covers a set-up that it starts, and counts the solves inside any other."""
    version = re.match(r"(\d+)\.(\d+)", run.header.get("petsc_version", ""))
    old = version is not None and (int(version[1]), int(version[2])) < (3, 15)
    return old and any(setup.stage == entry.stage for setup in run.named("PCSetUp"))


def count_solves(run: Run, entries: list[Entry], chosen: Entry) -> float:
    """The solves of all stages; NaN if another stage's may be only the set-up's eigenvalue estimates."""
    if any(entry is not chosen and mixes_in_setup(run, entry) for entry in entries):
        return math.nan
    return sum(entry.row.count for entry in entries)


def setup_seconds(run: Run, solves: float) -> float | None:
    """The time of one set-up, where the log shows how many there were.

    PCSetUp's count does not: it also counts the blocks and fields that are set up later, when first used.
    """
    entries = outer_entries(run, "PCSetUp")
    if not entries or (len(entries) > 1 and not all(entry.stage for entry in entries)):
        return None
    seconds = sum(entry.row.seconds for entry in entries)
    count = sum(entry.row.count for entry in entries)
    hierarchies = sum(entry.row.count for entry in outer_entries(run, "PCSetUp_GAMG+"))
    on_blocks = bool(outer_entries(run, "PCSetUpOnBlocks"))
    if 0 < hierarchies <= solves:
        return seconds / hierarchies
    if count == 1 or solves == 1 or (count == 2 and on_blocks):
        return seconds
    if run.whole and count == solves * (2 if on_blocks else 1):
        return seconds / solves
    return None


def level_rows(run: Run) -> list[list[Row]]:
    """The rows of each level, the finest first. Raises ValueError if they do not make one whole hierarchy."""
    levels: dict[int, list[Row]] = {}
    for entry in run.entries:
        if match := _LEVEL_EVENT.fullmatch(entry.row.event):
            levels.setdefault(int(match[2]), []).append(entry.row)
    for number in range(max(levels, default=-1) + 1):
        events = [row.event for row in levels.get(number, [])]
        if len(set(events)) < len(events):
            raise ValueError(f"the rows of PETSc's level {number} occur more than once")
        # Only a whole table shows that a cycle really has no residual.
        for kind in ("Smooth",) if run.whole or number == 0 else ("Smooth", "Resid", "Interp"):
            if f"MG{kind} Level {number}" not in events:
                raise ValueError(f"there is no row 'MG{kind} Level {number}'")
    return [levels[number] for number in sorted(levels, reverse=True)]
