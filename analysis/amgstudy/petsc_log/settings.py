"""What the user says about the runs: on the command line, and through the names of the logs."""

import re
from dataclasses import dataclass

from amgstudy.errors import StudyError
from amgstudy.words import truth

Value = bool | int | float | str

COUNT_FIELDS = ("ranks", "nodes", "ranks_per_node", "unknowns", "iterations")
_WHOLE_FIELDS = (*COUNT_FIELDS, "refine")


@dataclass(frozen=True)
class Settings:
    name_pattern: str | None = None
    ranks: int | None = None
    ranks_per_node: int | None = None
    weak: bool | None = None
    stage: str | None = None
    row: int | None = None

    def __post_init__(self) -> None:
        if self.row == 0:
            raise StudyError("--row counts from 1, or back from -1")
        if self.row is not None and self.stage is not None:
            raise StudyError("give --stage or --row, not both")


def path_parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]


def switch(text: str) -> str | None:
    """The word on or off, for PETSc's spellings of a boolean."""
    return {True: "on", False: "off", None: None}[truth(text)]


def typed(text: str) -> Value:
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][+-]?[0-9]+)?", text) else text


class NamePattern:
    """A pattern such as out_{nodes}_*, matched against as many of a path's last parts as it has itself."""

    def __init__(self, pattern: str) -> None:
        self.text = pattern
        self.depth = len(path_parts(pattern))
        pieces = re.split(r"(\{[^{}]*\}|\*|\?)", "/".join(path_parts(pattern)))
        fields = [self._field(piece) for piece in pieces[1::2] if piece.startswith("{")]
        if not fields or any(brace in literal for literal in pieces[::2] for brace in "{}"):
            raise StudyError(f"--name-pattern {pattern!r} needs fields in paired braces, as in 'out_{{nodes}}_*'")
        if len(set(fields)) < len(fields):
            raise StudyError(f"--name-pattern {pattern!r} has a field twice; write * for one of them")
        self._readings = [re.compile("".join(self._regex(piece, lazy) for piece in pieces)) for lazy in ("", "?")]

    def _field(self, piece: str) -> str:
        name = piece[1:-1].strip().lower().replace("-", "_")
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise StudyError(f"--name-pattern {self.text!r}: {piece} is not a field; write a name, such as {{nodes}}")
        if name in ("solver", "weak", "solves", "stage"):
            raise StudyError(f"--name-pattern {self.text!r}: import sets {name} itself; give {piece} another name")
        return name

    def _regex(self, piece: str, lazy: str) -> str:
        if piece in ("*", "?"):
            return f"[^/]*{lazy}" if piece == "*" else "[^/]"
        if not piece.startswith("{"):
            return re.escape(piece)
        name = self._field(piece)
        if name in _WHOLE_FIELDS:
            return f"(?<![0-9])(?P<{name}>[0-9]{{1,18}})(?![0-9])"
        return f"(?P<{name}>[^/]+{lazy})"

    def fields(self, name: str) -> dict[str, Value]:
        """Raises ValueError unless the name fits in exactly one way."""
        tail = "/".join(path_parts(name)[-self.depth :])
        longest, shortest = (reading.fullmatch(tail) for reading in self._readings)
        if not longest or not shortest:
            raise ValueError(f"the name {tail!r} does not fit --name-pattern {self.text!r}")
        for field, text in longest.groupdict().items():
            if text != shortest[field]:
                raise ValueError(
                    f"in the name {tail!r}, {{{field}}} may be {shortest[field]!r} or {text!r}; "
                    "spell out more of --name-pattern"
                )
        return {field: typed(text) for field, text in longest.groupdict().items()}
