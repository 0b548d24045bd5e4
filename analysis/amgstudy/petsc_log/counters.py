"""A row's figures in the record's conventions: counts summed over ranks, and bytes. NaN is unknown."""

import math

from amgstudy.petsc_log.rows import Row

# Rates and shares are printed as whole numbers. Below this, rounding alone is more than 5% of one.
_LEAST_USABLE = 10


def counters(row: Row, ranks: int) -> dict[str, float]:
    """Over all calls of the event."""
    flops = _total_flops(row, ranks)
    timed_kernels = row.gpu_mflops >= _LEAST_USABLE and row.gpu_percent >= _LEAST_USABLE
    return {
        "seconds": row.seconds,
        "flops": flops,
        "max_rank_flops": row.flops,
        "kernel_seconds": flops * row.gpu_percent / 100 / (row.gpu_mflops * 1e6) if timed_kernels else math.nan,
        "messages": row.messages,
        "message_bytes": row.messages * row.message_length,
        "reductions": row.reductions,
        "h2d_count": row.h2d_count * ranks,
        "h2d_bytes": row.h2d_mb * 1e6 * ranks,
        "d2h_count": row.d2h_count * ranks,
        "d2h_bytes": row.d2h_mb * 1e6 * ranks,
        "gpu_joules": row.joules,
    }


def rank_range(row: Row) -> tuple[float, float]:
    """The fewest and most ranks that the row's flop rate, flops and flop ratio allow, given their rounding."""
    if not (row.flops > 0 and row.seconds > 0 and row.mflops >= 0):
        return 0, math.inf
    busiest_ranks = row.seconds * 1e6 / row.flops
    most = (row.mflops + 0.5) * busiest_ranks * 1.006 * (row.flops_ratio + 0.05) if row.flops_ratio > 0 else math.inf
    return (row.mflops - 0.5) * busiest_ranks / 1.006, most


def fits(row: Row, ranks: int) -> bool:
    fewest, most = rank_range(row)
    return fewest <= ranks <= most


def _total_flops(row: Row, ranks: int) -> float:
    """PETSc prints only the largest rank's flops, but its rate is their sum over the longest time."""
    if not fits(row, ranks):
        return math.nan
    if ranks == 1 or row.flops == 0:
        return row.flops
    return row.mflops * 1e6 * row.seconds if row.mflops >= _LEAST_USABLE else math.nan
