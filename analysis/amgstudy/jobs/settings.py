"""How jobs are submitted and launched: the keys that a site profile sets and a study's [job] table overrides."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from amgstudy.jobs.schedulers import SCHEDULERS
from amgstudy.jobs.tables import Field, by_name
from amgstudy.words import either

Modules = tuple[str, ...]

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
PLACEHOLDERS = ("ranks", "nodes", "ranks_per_node", "seconds")


@dataclass(frozen=True)
class Executable:
    name: str  # a path, or a command to be found on PATH
    modules: Modules | None = None  # its own, in place of the job's


@dataclass(frozen=True)
class JobSettings:
    scheduler: str = "none"
    account: str = ""
    queue: tuple[tuple[int, str], ...] = ()  # each with the fewest nodes for which it is used, in rising order
    slurm_queue: str = "partition"
    time: int = 1800
    case_time: int | None = None
    ranks_per_node: int | None = None
    gpus_per_node: int | None = None
    gpu_memory_gib: float | None = None
    launch: str = ""
    directives: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    rank_setup: str = ""
    modules: tuple[Modules, ...] = ((),)
    executable: tuple[Executable, ...] = (Executable("amgscale"),)
    compiler: str = "mpicc"  # these three build a reproducer
    link_flags: str = ""
    gpu_toolkit: str = "auto"

    def queue_for(self, nodes: int) -> str:
        return next((name for fewest, name in reversed(self.queue) if nodes >= fewest), "")

    def overridden(self, fields: Mapping[str, Field]) -> "JobSettings":
        changes = {_PLURALS.get(name, name): field for name, field in fields.items() if name in JOB_KEYS}
        values = {name: _READERS[name](field) for name, field in changes.items()}
        for name in ("directives", "setup"):
            values[name] = getattr(self, name) + values.get(name, ())
        return replace(self, **values)


def _seconds(field: Field) -> int:
    # 30 and "10:00" mean different things to different schedulers, so neither is taken.
    text = str(field.value).strip().lower()
    seconds = 0
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)", text):
        seconds = sum(int(part or 0) * unit for part, unit in zip(clock.groups(), (86400, 3600, 60, 1), strict=True))
    elif amount := re.fullmatch(r"(\d+) *(s|m|min|h)", text):
        seconds = int(amount[1]) * {"s": 1, "m": 60, "min": 60, "h": 3600}[amount[2]]
    if not seconds:
        raise field.refuse('a time such as "00:30:00", "90s", "30m" or "2h"')
    return seconds


def _gibibytes(field: Field) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", str(field.value)) or not float(field.value):
        raise field.refuse("a number above 0")
    return float(field.value)


def _optional_line(field: Field) -> str:
    return "" if field.value == "" else field.line()


def _queues(field: Field) -> tuple[tuple[int, str], ...]:
    if not isinstance(field.value, dict):
        return ((1, _optional_line(field)),)
    return tuple(sorted((field.holding(key).count(), field.holding(name).line()) for key, name in field.value.items()))


def _with_placeholders(field: Field, valid: tuple[str, ...]) -> str:
    for name in PLACEHOLDER.findall(field.code()):
        if name not in valid:
            raise field.error(f"has {{{name}}}; it can have {either(f'{{{known}}}' for known in valid)}")
    return field.line()


def _directives(field: Field) -> tuple[str, ...]:
    lines = (_with_placeholders(item, PLACEHOLDERS[:3]) for item in field.items())
    return tuple(re.sub(r"^# ?(SBATCH|PBS|flux:) *", "", line, flags=re.IGNORECASE) for line in lines)


def _shell_lines(field: Field) -> tuple[str, ...]:
    return tuple(item.code() for item in field.items() if item.code())


def _module_set(field: Field) -> Modules:
    return tuple(name for item in field.items() for name in item.text().split())


def _module_sets(field: Field) -> tuple[Modules, ...]:
    """A list of single names is one set. A list of lists, or of texts with several names, is swept."""
    sets = tuple(_module_set(item) for item in field.items())
    swept = any(isinstance(item.value, list) for item in field.items()) or any(len(names) > 1 for names in sets)
    return tuple(dict.fromkeys(sets)) if swept else (_module_set(field),)


def _executable(field: Field) -> Executable:
    if isinstance(field.value, dict):
        parts = by_name(field.entries(), ("path", "modules"), {})
        if "path" not in parts:
            raise field.error("has an entry with no path")
        modules = _module_set(parts["modules"]) if "modules" in parts else None
        return Executable(_executable(parts["path"]).name, modules)
    if "/" not in field.text():
        return Executable(field.line())
    # The same program must have the same name from any working folder, or its cases would count as changed.
    path: Path = field.file()
    return Executable(str(path.parent.resolve() / path.name))


_READERS: dict[str, Callable[[Field], Any]] = {
    "scheduler": lambda field: field.choice(SCHEDULERS),
    "account": _optional_line,
    "queue": _queues,
    "slurm_queue": lambda field: field.choice(("partition", "qos")),
    "time": _seconds,
    "case_time": _seconds,
    "ranks_per_node": Field.count,
    "gpus_per_node": Field.count,
    "gpu_memory_gib": _gibibytes,
    "launch": lambda field: _with_placeholders(field, PLACEHOLDERS),
    "directives": _directives,
    "setup": _shell_lines,
    "rank_setup": lambda field: "\n".join(_shell_lines(field)),
    "modules": _module_sets,
    "executable": lambda field: tuple(dict.fromkeys(_executable(item) for item in field.sweep())),
    "compiler": lambda field: field.holding(field.code()).line(),
    "link_flags": lambda field: _optional_line(field.holding(field.code())),
    "gpu_toolkit": lambda field: field.choice(("auto", "cuda", "hip", "none")),
}
_PLURALS = {"executables": "executable"}
JOB_KEYS = (*_READERS, *_PLURALS)


def environment(table: Field | None) -> dict[str, list[str]]:
    """The values that each variable of an [env] table takes."""
    variables = {}
    for field in table.entries() if table else []:
        if not re.fullmatch(r"[A-Za-z_]\w*", field.key, re.ASCII):
            raise field.error("is not a name for an environment variable")
        texts = (str(int(item.value)) if isinstance(item.value, bool) else item.text() for item in field.sweep())
        variables[field.key] = list(dict.fromkeys(texts))
    return variables
