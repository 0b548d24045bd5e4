"""Numbers and names as people read them. An unknown number gives an empty string."""

import math
from collections.abc import Sequence

from amgstudy.results.record import Value


def _scaled(value: float, units: Sequence[tuple[float, str]]) -> str:
    if math.isnan(value):
        return ""
    rounded = float(f"{value:.3g}")
    size, unit = next((entry for entry in units if abs(rounded) >= entry[0]), units[-1])
    return f"{rounded / size:g}{unit}"


def seconds(value: float) -> str:
    return "0" if value == 0 else _scaled(value, [(1, " s"), (1e-3, " ms"), (1e-6, " µs")])


def count(value: float) -> str:
    return _scaled(value, [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")])


def size(value: float) -> str:
    return _scaled(value, [(1e12, " TB"), (1e9, " GB"), (1e6, " MB"), (1e3, " kB"), (1, " B")])


def whole(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.0f}"


def ratio(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"{value:.3f}" if value >= 0.01 else f"{value:.2g}"


def percent(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.0%}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def setting(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(value)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
