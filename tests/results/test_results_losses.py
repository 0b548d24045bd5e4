"""The factors of an efficiency, on counters with a known cause and on real runs with a delayed level."""

import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from amgstudy.results import load
from harness import solve
from made_records import command, write

FACTORS = ["work_factor", "kernels_factor", "imbalance_factor", "communication_factor"]
BASELINE = [(0, 0, 800, 0.8, 0), (0, 1, 200, 0.2, 0)]


def both(level, flops, seconds, waited):
    return [(rank, level, flops, seconds, waited) for rank in (0, 1)]


@pytest.mark.parametrize(
    ("cause", "level", "counters"),
    [
        ("work", 1, both(0, 800, 0.8, 0) + both(1, 1200, 1.2, 0)),
        ("kernels", 0, both(0, 800, 1.8, 0) + both(1, 200, 0.2, 0)),
        ("communication", 1, both(0, 800, 0.8, 0) + both(1, 200, 1.2, 1.0)),
        # Rank 1 does nothing at all, and waits on level 0.
        ("imbalance", 0, [(0, 0, 1600, 1.6, 0), (0, 1, 400, 0.4, 0), (1, 0, 0, 2.0, 2.0)]),
    ],
)
def test_one_cause_that_doubles_the_time_takes_all_the_blame(tmp_path, cause, level, counters):
    write(tmp_path / "1.h5", 1, 1.0, counters=BASELINE)
    write(tmp_path / "2.h5", 2, 2.0, counters=counters)
    row = load(tmp_path).configurations.iloc[1]
    assert (row.main_cause, row.main_level) == (cause, level)
    assert row[FACTORS].tolist() == pytest.approx([0.5 if name == f"{cause}_factor" else 1 for name in FACTORS])


def test_a_wait_that_an_idle_rank_books_on_the_finer_level_is_not_counted_there(tmp_path):
    write(tmp_path / "1.h5", 1, 1.0, counters=BASELINE)
    counters = [(0, 0, 800, 0.8, 0), (0, 1, 400, 5.2, 4.8), (1, 0, 800, 6.0, 5.2)]
    write(tmp_path / "2.h5", 2, 6.0, counters=counters)
    losses = load(tmp_path).losses.query("ranks == 2 and cause == 'communication'")
    assert losses.factor.tolist() == pytest.approx([1, 1.2 / 6])


@pytest.mark.parametrize("weak", [True, False])
def test_the_factors_of_all_causes_and_levels_multiply_to_the_efficiency(tmp_path, weak):
    random = np.random.default_rng(1)
    for ranks, levels in [(2, 3), (3, 2), (5, 4), (8, 6)]:
        for repeat in range(3):
            counters = [
                (rank, level, random.integers(1, 1000), random.random(), random.random() / 2)
                for rank in range(ranks)
                for level in range(levels)
            ]
            write(tmp_path / f"{ranks}-{repeat}.h5", ranks, random.random(), counters=counters, options={"weak": weak})
    results = load(tmp_path, baseline=3)
    efficiency = pytest.approx(results.configurations.efficiency.tolist(), rel=1e-12)
    assert results.configurations[FACTORS].prod(axis=1, skipna=False).tolist() == efficiency
    assert results.losses.groupby("ranks").factor.prod().tolist() == efficiency


@pytest.mark.parametrize(
    ("known", "factors", "limit"),
    [
        ([], {"unresolved": 0.25}, "no flop counts"),
        (["flops"], {"work": 0.5, "unresolved": 0.5}, "no kernel times"),
        (["flops", "kernel_seconds"], {"work": 0.5, "kernels": 0.8, "communication": 0.625}, "Imbalance cannot"),
    ],
)
def test_a_log_is_factored_only_as_far_as_it_allows(tmp_path, known, factors, limit):
    for ranks, seconds, figures in [(1, 1.0, (1e9, 0.4)), (8, 4.0, (16e9, 1.0))]:
        write(tmp_path / f"{ranks}.h5", ranks, seconds, "imported", summary=dict(zip(known, figures, strict=False)))
    losses = load(tmp_path).losses.query("ranks == 8")
    assert dict(zip(losses.cause, losses.factor, strict=True)) == pytest.approx(factors)
    assert limit in command("table", tmp_path).out


def message_sizes(path, level):
    """The sizes of the messages that a solve sends on this level and on no other."""
    with h5py.File(path) as record:
        exchanges, messages = record["patterns/exchanges"][:], record["patterns/messages"][:]
    exchanges = exchanges[exchanges["phase"] == b"solve_cold"]
    here, elsewhere = (
        set(messages["bytes"][np.isin(messages["pattern"], exchanges["pattern"][chosen])])
        for chosen in (exchanges["level"] == level, exchanges["level"] != level)
    )
    return here - elsewhere


@pytest.fixture
def wrapper(tmp_path):
    if not shutil.which("mpicc"):
        pytest.skip("there is no mpicc to build the delaying wrapper")
    library = tmp_path / "delay.so"
    subprocess.run(["mpicc", "-shared", "-fPIC", Path(__file__).with_name("delay.c"), "-o", library], check=True)
    return library


def test_time_inside_a_send_is_communication(tmp_path, wrapper):
    options = {"backend": "cpu", "weak": True, "refine": 2, "rtol": 0.1, "pc": "none", "rhs": "ones"}
    solve(1, out=tmp_path / "1.h5", **options)
    delay = {"LD_PRELOAD": wrapper, "DELAYED_SIZES": 8 * 7 * 7, "DELAY_MS": 30, "DELAY_SENDS": 1}
    solve(2, env=delay, out=tmp_path / "2.h5", **options)
    assert load(tmp_path).configurations.iloc[1].main_cause == "communication"


@pytest.mark.long
def test_delaying_the_messages_of_one_level_is_blamed_on_that_level(tmp_path, wrapper):
    options = {"backend": "cpu", "weak": True, "refine": 3, "coarse_rows": 30, "rtol": 1e-2, "lanczos_steps": 4}
    options["rank_rows"] = 150  # level 1 has too many rows to be replicated, and too few for all ranks
    (tmp_path / "runs").mkdir()
    solve(1, out=tmp_path / "runs" / "1.h5", **options)
    plain = solve(4, out=tmp_path / "plain.h5", **options)
    # The other ranks wait for level 1 inside level 0, which a plain reading of the times would blame.
    assert 1 < plain["levels"][1]["active_ranks"] < 4

    sizes = " ".join(map(str, message_sizes(tmp_path / "plain.h5", 1)))
    # On a busy machine, ranks also wait on level 0 for a core, two seconds in all. The delay must dwarf that.
    delay = {"LD_PRELOAD": wrapper, "DELAYED_SIZES": sizes, "DELAY_MS": 1200}
    solve(4, env=delay, out=tmp_path / "runs" / "4.h5", **options)

    row = load(tmp_path / "runs").configurations.iloc[1]
    assert (row.main_cause, row.main_level) == ("communication", 1)
    assert row[FACTORS].prod() == pytest.approx(row.efficiency, rel=1e-12)
    assert "The largest loss is communication on level 1" in command("table", tmp_path / "runs").out
