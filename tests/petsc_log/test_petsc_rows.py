"""Single rows, in every layout that PETSc has printed since version 3."""

import math
import random

import pytest
from amgstudy.petsc_log.rows import Columns, parse_row
from petsc_samples import ENERGY, GPU, MEMORY, row

LAYOUTS = {
    "": Columns(),
    MEMORY: Columns(memory=True),
    GPU: Columns(gpu=True),
    MEMORY + GPU: Columns(memory=True, gpu=True),
    GPU + ENERGY: Columns(gpu=True, energy=True),
    MEMORY + GPU + ENERGY: Columns(memory=True, gpu=True, energy=True),
}


def parse(text, columns=None):
    return parse_row(" ".join(text.split()), columns)


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("tail", LAYOUTS, ids=map(str, LAYOUTS.values()))
def test_random_rows_read_back_without_a_header(fused, tail):
    choose = random.Random(1).choice
    for _ in range(300):
        event = choose(
            ["KSPSolve", "MGSmooth Level 4", "GAMG: createProl", "PCGAMG Gal l00", "A very long event name 2"]
        )
        count, seconds = choose([1, 68, 123456789]), choose([1.1949e-2, 2.0, 314.15])
        ratios = (1, choose([1.0, 17.8, 2345.6]), choose([0.0, 1.1, 78.0]))
        percents = [choose([0, 7, 10, 87, 100]) for _ in range(10)]
        read = parse(row(event, count, seconds, ratios=ratios, percents=percents, fused=fused, tail=tail))
        assert (read.event, read.count, read.seconds, read.columns) == (event, count, seconds, LAYOUTS[tail])
        assert (read.count_ratio, read.seconds_ratio, read.flops_ratio) == ratios
        assert (read.flops, read.messages, read.message_length, read.reductions) == (4e9, 1.8e5, 8.4e3, 580)
        assert read.mflops == round(32e3 / seconds)


def test_optional_columns():
    read = parse(row(tail=MEMORY + GPU + ENERGY))
    assert (read.malloc_mb, read.emalloc_mb, read.mmalloc_mb, read.rmi_mb) == (12, 3, -4, 5)
    assert (read.gpu_mflops, read.h2d_count, read.h2d_mb, read.d2h_count, read.d2h_mb) == (40000, 120, 60, 110, 50)
    assert (read.gpu_percent, read.joules) == (100, 250)


@pytest.mark.parametrize(
    "text",
    [
        "MatMult 40 1.0  n/a     n/a   4.00e+09 1.1 1.8e+05 8.4e+03 0.0e+00  3 87 86 78  0  50 60 70 80  0  n/a n/a ",
        "MatMult 40 1.0  n/a     n/a   4.00e+09 1.1 1.8e+05 8.4e+03 0.0e+00  3 87 86 78  0 Multiple stages n/a    n/a ",
        "MatMult 40 1.0   nan nan 4.00e+09 1.1 1.8e+05 8.4e+03 0.0e+00  3 87 86 78  0  50 60100100  0  -nan    -nan ",
        "MatMult 40 1.0  -nan-nan 4.00e+09 1.1 1.8e+05 8.4e+03 0.0e+00  3 87 86 78  0 Multiple stages   nan     nan ",
    ],
)
def test_untimed_gpu_rows_keep_their_counts(text):
    read = parse(text + "  7 1.52e+02    0 0.00e+00 100")
    assert all(map(math.isnan, (read.seconds, read.seconds_ratio, read.mflops, read.gpu_mflops)))
    assert (read.count, read.flops, read.h2d_count, read.h2d_mb) == (40, 4e9, 7, 152)


@pytest.mark.parametrize(("event", "count", "ratio"), [("VecSet", 12345, 17.8), ("MGSmooth Level 4", 68, 17.0)])
def test_count_that_touches_its_ratio(event, count, ratio):
    read = parse(row(event, count, ratios=(ratio, 1, 1), fused=True))
    assert (read.event, read.count, read.count_ratio) == (event, count, ratio)


def test_count_that_can_be_cut_in_two_ways_is_unknown():
    # 2201 with a ratio of 10.0, or 220 with a ratio of 110.0.
    read = parse(row("VecSet", 2201, ratios=(10, 1, 1), fused=True))
    assert math.isnan(read.count)
    assert read.seconds == 2


def test_old_row_with_more_than_its_stages_share():
    percents = (3, 87, 86, 78, 48, 250, 1340, 1100, 900, 100)
    assert parse(row(percents=percents, fused=True)).mflops == 16000
    huge = row(percents=(3, 87, 86, 78, 48, 250, 1340567, 1100, 900, 100), fused=True)
    assert parse(huge, Columns()).mflops == 16000


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("tail", ["", GPU], ids=["cpu", "gpu"])
def test_row_that_lost_or_doubled_a_field_is_refused(fused, tail):
    words = row(fused=fused, tail=tail).split()
    for at in range(1, len(words)):
        with pytest.raises(ValueError, match=r"fields|count"):
            parse(" ".join(words[:at] + words[at + 1 :]))
        if at > 1:  # A doubled count reads as another event's name, which ends in a number.
            with pytest.raises(ValueError, match=r"fields|count"):
                parse(" ".join(words[: at + 1] + words[at:]))


def test_row_must_have_the_headers_columns():
    with pytest.raises(ValueError, match="for a table with GPU columns"):
        parse(row(), Columns(gpu=True))
