"""The state of each case of a study folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import h5py

from amgstudy.jobs import causes
from amgstudy.jobs.folder import Folder, read_tail
from amgstudy.jobs.schedulers import SCHEDULERS, SchedulerError

State = Literal["planned", "queued", "running", "done", "failed"]
STATES: tuple[State, ...] = ("done", "running", "queued", "planned", "failed")


@dataclass(frozen=True)
class CaseState:
    id: str
    state: State  # planned: its script is written but not submitted
    cause: str  # empty unless it failed
    log: Path | None  # the case's log, or its job's if it never started; None while there is neither
    record: Path
    job: str  # the name of the job that it was last given to
    job_id: str


@dataclass(frozen=True)
class Survey:
    cases: list[CaseState]
    unreachable: str  # why the scheduler could not be asked; queued and running are then as last known


@dataclass(frozen=True)
class _Job:
    id: str
    state: Literal["planned", "active", "over"]


def record_outcome(path: Path, ranks: int | None) -> tuple[str, str]:
    """The status and message of a record that should have this many ranks; both empty if it cannot be read."""
    try:
        with h5py.File(path, "r", locking=False) as record:
            found = record["summary"].attrs["ranks"]
            if ranks not in (None, found):
                # Under a launcher that does not suit the MPI, each process takes itself for a whole job.
                return "failed", f"its record has ranks = {found}, not {ranks}; launch does not suit the program's MPI"
            return str(record.attrs["status"]), str(record.attrs.get("message", ""))
    except (OSError, KeyError):
        return "", ""


def _find_jobs(folder: Folder, manifest: dict[str, Any]) -> tuple[dict[str, _Job], str]:
    """The jobs that have unfinished cases, and why the scheduler could not be asked about them, if so."""
    tickets = (folder.ticket(case["id"]) for case in manifest["cases"])
    names = sorted({ticket.job for ticket in tickets if ticket and ticket.stage in ("ready", "running")})
    submitted = {name: read_tail(folder.job_id_file(name)).strip() for name in names}
    try:
        active = SCHEDULERS[manifest.get("scheduler", "none")].active(folder, names) if names else {}
        unreachable = ""
    except SchedulerError as error:
        active = {name: id for name, id in submitted.items() if id and not folder.job_end_file(name).exists()}
        unreachable = str(error)
    jobs = {name: _Job(id, "over" if id else "planned") for name, id in submitted.items()}
    return jobs | {name: _Job(id, "active") for name, id in active.items()}, unreachable


def _case_state(folder: Folder, case: dict[str, Any], jobs: dict[str, _Job]) -> CaseState:
    # A script writes the record before the ticket, so they are read in the opposite order.
    ticket = folder.ticket(case["id"])
    record, log = folder.root / case["record"], folder.root / case["log"]
    status, message = record_outcome(record, case.get("ranks"))
    name = ticket.job if ticket else ""
    job = jobs.get(name) or _Job(read_tail(folder.job_id_file(name)).strip(), "planned")
    started = ticket is not None and ticket.stage == "running"

    state: State
    cause = ""
    if status == "converged":
        state = "done"
    elif ticket is None and not record.exists():
        state = "planned"
    elif ticket is None or ticket.stage in ("exit", "timeout"):
        state, cause = "failed", causes.of_ended_case(ticket, status, message, read_tail(log))
    elif job.state == "active":
        state = "running" if started else "queued"
    elif job.state == "planned" and not started:
        state = "planned"
    else:
        state, cause = "failed", causes.of_ended_job(started, read_tail(log) + read_tail(folder.job_output(name)))
    logs = [log, folder.job_output(name)] if state == "failed" else [log]
    return CaseState(
        case["id"], state, cause, next((path for path in logs if path.exists()), None), record, name, job.id
    )


def survey(folder: Folder, manifest: dict[str, Any]) -> Survey:
    # The scheduler is asked first: a job that it no longer knows has written all that it will.
    jobs, unreachable = _find_jobs(folder, manifest)
    return Survey([_case_state(folder, case, jobs) for case in manifest["cases"]], unreachable)


def case_states(folder: Path) -> list[CaseState]:
    """The current cases of a study, in the order of its manifest. Files alone answer if no scheduler does."""
    study = Folder(folder)
    return survey(study, study.read_manifest()).cases
