"""Reads [options] tables by the program's own table of options. `amgscale plan` checks their ranges later."""

import math
import re
from collections.abc import Mapping
from typing import Any

from amgstudy.jobs.program import Value
from amgstudy.jobs.study import HOMES, Study
from amgstudy.jobs.tables import Field, by_name
from amgstudy.words import truth

OptionTable = Mapping[str, Mapping[str, Any]]


def _number(field: Field, whole: bool) -> int | float:
    text = str(field.value).strip()
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    # 1.000 may mean a thousand, so a whole number has no point.
    if not math.isfinite(number) or (whole and ("." in text or not number.is_integer())):
        raise field.refuse("a whole number" if whole else "a number")
    return int(number) if whole else number


def _choice(field: Field, choices: list[str]) -> str:
    if "on" in choices and truth(field.value) is not None:
        return "on" if field.truth() else "off"
    return field.choice(choices)


def _value(field: Field, row: Mapping[str, Any]) -> Value:
    """One spelling for each value, so that a case stays the same case however it is written."""
    match row["type"]:
        case "flag":
            return field.truth()
        case "integer" | "real":
            return _number(field, whole=row["type"] == "integer")
        case "choice":
            return _choice(field, row["choices"])
        case "triple":
            return re.sub(r" *[,x] *", ",", ",".join(item.line() for item in field.items()).lower())
        case "text":
            return " ".join(str(field.value).split())
        case "path":
            return str(field.file().resolve())
        case "choice_or_path":
            word = field.line().lower()
            return word if word in row["choices"] else str(field.file().resolve())
    return field.line()  # a type that only a later program knows


def _values(field: Field, row: Mapping[str, Any]) -> list[Value]:
    if row["local"]:
        raise field.error("cannot be set in a study, since amgstudy names the inputs and outputs of each case")
    one_triple = row["type"] == "triple" and all(isinstance(item.value, int) for item in field.sweep())
    return list(dict.fromkeys(_value(item, row) for item in ([field] if one_triple else field.sweep())))


def is_default(value: Value, row: Mapping[str, Any]) -> bool:
    default: str = row["default"]
    if isinstance(value, bool):
        return str(value).lower() == default
    return value == (default if isinstance(value, str) else float(default))


def names_a_file(value: Value, row: Mapping[str, Any]) -> bool:
    return row["type"] in ("path", "choice_or_path") and value not in row.get("choices", ())


def option_axes(study: Study, table: OptionTable) -> dict[str, list[Value]]:
    """The values that each option takes."""
    fields: dict[str, Field] = {}
    for options in study.option_tables:
        fields |= by_name(options.entries(), [name.replace("_", "-") for name in table], HOMES)
    axes = {name: _values(field, table[name]) for name, field in fields.items()}
    weak = study.kind == "weak"
    if axes.pop("weak", [weak]) != [weak]:
        raise fields["weak"].error(f'contradicts kind = "{study.kind}", which sets it')
    if weak and "matrix" in axes:
        raise fields["matrix"].error('needs kind = "strong", since a matrix does not grow with the ranks')
    return {"weak": [True], **axes} if weak else axes
