"""One row of PETSc's event table, in PETSc's own units. Nothing here depends on column widths, which mail loses."""

import math
import re
from dataclasses import dataclass

_MISSING = r"(?:-?nan|n/a|-?inf)"
_EXPONENT = r"e[+-]\d\d"  # Exactly two digits: before 3.18.2 the next field may follow with no space.
_RATIO = rf"(?:\d+\.\d|{_MISSING})"
_WHOLE = rf"(?:-?\d+|{_MISSING})"
_TWO_DIGITS = rf"\d\.\d{_EXPONENT}"
_THREE_DIGITS = rf"(?:-?\d\.\d\d{_EXPONENT}|{_MISSING})"

_START = re.compile(rf"(?P<head>\S.*? \d+\.\d) (?=-?\d\.\d+e[+-]|{_MISSING} ?{_MISSING})", re.IGNORECASE)
_CORE = re.compile(
    rf"(?P<seconds>-?\d\.\d{{4}}{_EXPONENT}|{_MISSING}) ?(?P<seconds_ratio>{_RATIO}) "
    rf"(?P<flops>\d\.\d\d{_EXPONENT}) ?(?P<flops_ratio>{_RATIO}) "
    rf"(?P<messages>{_TWO_DIGITS}) (?P<message_length>-?{_TWO_DIGITS}) (?P<reductions>{_TWO_DIGITS})",
    re.IGNORECASE,
)
_MEMORY = r" (?P<malloc_mb>-?\d+) (?P<emalloc_mb>-?\d+) (?P<mmalloc_mb>-?\d+) (?P<rmi_mb>-?\d+)"
_GPU = (
    rf" (?P<gpu_mflops>{_WHOLE}) (?P<h2d_count>\d+) (?P<h2d_mb>{_THREE_DIGITS})"
    rf" (?P<d2h_count>\d+) (?P<d2h_mb>{_THREE_DIGITS}) (?P<gpu_percent>{_WHOLE})"
)
_ENERGY = rf" (?P<joules>{_THREE_DIGITS}) {_THREE_DIGITS}"
_FIGURE = re.compile(rf"(?:-?\d[\d.,e+-]*|{_MISSING}+|Multiple|stages)", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """The optional groups of columns."""

    memory: bool = False
    gpu: bool = False
    energy: bool = False

    def __str__(self) -> str:
        groups = [
            name for name, there in (("memory", self.memory), ("GPU", self.gpu), ("energy", self.energy)) if there
        ]
        return f"{' and '.join(groups) or 'no optional'} columns"


_LAYOUTS = [
    Columns(memory, gpu, energy)
    for memory in (False, True)
    for gpu, energy in ((False, False), (True, False), (True, True))
]


@dataclass(frozen=True)
class Row:
    """Count, seconds and flops are the largest rank's, and ratios are largest over smallest. NaN is unknown."""

    event: str
    columns: Columns
    count: float
    count_ratio: float
    seconds: float
    seconds_ratio: float
    flops: float
    flops_ratio: float
    messages: float
    message_length: float
    reductions: float
    mflops: float
    malloc_mb: float = math.nan
    emalloc_mb: float = math.nan
    mmalloc_mb: float = math.nan
    rmi_mb: float = math.nan
    gpu_mflops: float = math.nan
    h2d_count: float = math.nan
    h2d_mb: float = math.nan
    d2h_count: float = math.nan
    d2h_mb: float = math.nan
    gpu_percent: float = math.nan
    joules: float = math.nan


def starts_row(text: str) -> bool:
    """Whether a name, a count, a ratio and a time open this text, whose words are one space apart."""
    return bool(_START.match(text))


def is_figures(text: str) -> bool:
    """Whether this could be a later part of a wrapped row, perhaps a damaged one."""
    words = text.split()
    figures = sum(bool(_FIGURE.fullmatch(word)) for word in words)
    if 2 * figures <= len(words) or not re.match(rf"-?\d|{_MISSING}|Multiple|stages", words[0]):
        return False
    start = _START.match(text)  # An event's name may begin with a digit too.
    return not start or all(_FIGURE.fullmatch(word) for word in start["head"].split())


def parse_row(text: str, columns: Columns | None = None) -> Row:
    """Reads a row whose words are one space apart, with the header's columns if known. Raises ValueError."""
    start = _START.match(text)
    core = _CORE.match(text, start.end()) if start else None
    if not start or not core:
        raise ValueError("its count, time, flop and message fields are not as PETSc prints them")
    event, count, count_ratio = _split_head(start["head"])
    layout, tail = _read_tail(text[core.end() :], columns)
    figures = {name: _number(word) for name, word in (core.groupdict() | tail).items()}
    return Row(event, layout, count, count_ratio, **figures)


def is_row(text: str) -> bool:
    try:
        parse_row(text)
    except ValueError:
        return False
    return True


def _number(word: str) -> float:
    return math.nan if re.fullmatch(_MISSING, word, re.IGNORECASE) else float(word) + 0.0


def _split_head(head: str) -> tuple[str, float, float]:
    """Name, count and ratio. A name may end in a number, and an old ratio of 10 or more touches the count."""
    rest, _, last = head.rpartition(" ")
    name, _, count = rest.rpartition(" ")
    if name and count.isdecimal() and float(last) <= int(count) and not name.endswith(" Level"):
        return name, int(count), float(last)
    cuts = [(int(last[:cut]), float(last[cut:])) for cut in range(1, len(last) - 3) if last[cut] != "0"]
    possible = [(count, ratio) for count, ratio in cuts if _is_ratio_of(count, ratio)]
    if not possible:
        raise ValueError("its count and the count's ratio do not fit each other")
    return (rest, *possible[0]) if len(possible) == 1 else (rest, math.nan, math.nan)


def _is_ratio_of(count: int, ratio: float) -> bool:
    """Whether count over some whole number rounds to the ratio."""
    return math.floor(count / (ratio - 0.0501)) >= max(1, math.ceil(count / (ratio + 0.0501)))


def _tail_pattern(columns: Columns, widest: int) -> str:
    """Ten percentages, then the rates. An old percentage touches the one before it when it fills its three places."""
    overall = r"(?: -?\d{1,3}|1\d\d){5}"
    of_stage = rf" (?:Multiple stages|-?\d{{1,{widest}}}(?: -?\d{{1,{widest}}}|[1-9]\d{{2,{widest - 1}}}){{4}})"
    groups = _MEMORY * columns.memory + _GPU * columns.gpu + _ENERGY * columns.energy
    return rf"{overall}{of_stage} (?P<mflops>{_WHOLE}){groups}"


def _read_tail(tail: str, columns: Columns | None) -> tuple[Columns, dict[str, str]]:
    # Before 3.18 an event that spans stages takes any share of its own stage. Without a header, so wide a
    # percentage could be a stray field instead, so the narrow reading comes first and the wide one stops at 9999.
    for widest in (9,) if columns else (3, 4):
        matches = {
            layout: match.groupdict()
            for layout in ([columns] if columns else _LAYOUTS)
            if (match := re.fullmatch(_tail_pattern(layout, widest), tail, re.IGNORECASE))
        }
        if len(matches) > 1:
            raise ValueError("it reads both with and without memory columns; include the table's header")
        if matches:
            return matches.popitem()
    expected = f" for a table with {columns}" if columns else ""
    raise ValueError(f"fields are missing, extra or damaged after the reductions{expected}")
