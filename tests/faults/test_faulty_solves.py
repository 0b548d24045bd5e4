"""A solve under an MPI that corrupts, drops or crashes on messages."""

import json
import re

import h5py
import numpy as np
import pytest
from faulty import PROBLEM, faulty, run_solve, said, timed_out
from harness import BUILD, amgscale, flags, launch

DIRECT = {"backend": "emulated", "gpu_aware": "on"}
CONDITIONS = {"size": {"above": 2000}, "pair": {"sender": 3, "receiver": 1}, "one in five": {"one_in": 5}}


def meets(condition, sender, receiver, size):
    wanted = {"above": 0, "sender": sender, "receiver": receiver} | CONDITIONS[condition]
    return size > wanted["above"] and (sender, receiver) == (wanted["sender"], wanted["receiver"])


@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_first_corrupt_message_is_named_and_recorded(tmp_path, condition):
    env = faulty("corrupt", **CONDITIONS[condition])
    done = run_solve(4, env, verify_halos=True, out=tmp_path / "run.h5", **DIRECT)
    assert done.returncode == 5
    with h5py.File(tmp_path / "run.h5") as record:
        bad = dict(record["bad_message"].attrs)
        assert (record.attrs["status"], record.attrs["exit_status"]) == ("failed", 5)
        assert said(done) == [record.attrs["message"]]
        exchanges, messages = record["patterns/exchanges"][:], record["patterns/messages"][:]
    assert f"{bad['bytes']} bytes from rank {bad['sender']} to rank {bad['receiver']}" in done.stderr
    assert f"of device buffers ({bad['phase']}, level {bad['level']}, {bad['operation']})" in done.stderr
    assert "--gpu-aware off" in done.stderr

    def sent(exchange):
        return messages[messages["pattern"] == exchange["pattern"]][["sender", "receiver", "bytes"]].tolist()

    assert (bad["sender"], bad["receiver"], bad["bytes"]) in sent(exchanges[-1])
    assert (len(exchanges), exchanges[-1]["phase"].decode()) == (bad["exchange"], bad["phase"])
    assert meets(condition, bad["sender"], bad["receiver"], bad["bytes"])
    if condition != "one in five":
        assert not any(meets(condition, *message) for exchange in exchanges[:-1] for message in sent(exchange))


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_timeout_says_who_waits_for_whom(condition):
    done = run_solve(4, faulty("drop", **CONDITIONS[condition]), timeout=2, **DIRECT)
    assert timed_out(done)
    line = r"rank (\d) timed out after 2[.\d]* s in exchange (\d+) of device buffers \(\w+, level \d, \w+\)"
    waits = re.findall(line + r"; it waits for (\d+) bytes from rank (\d)", done.stderr)
    receiver, _, size, sender = min(([*map(int, wait)] for wait in waits), key=lambda wait: wait[1])
    assert meets(condition, sender, receiver, size)


def test_a_timeout_also_ends_a_reduction():
    done = run_solve(2, faulty("stall"), timeout=1)
    assert timed_out(done)
    assert re.match(r"rank \d timed out after 4[.\d]* s in a reduction after exchange \d+ \(setup_cold", said(done)[0])


@pytest.mark.parametrize(
    ("action", "condition", "what"),
    [
        *(("crash", condition, "crashed with SIGSEGV") for condition in CONDITIONS),
        ("error", "size", "met an MPI error"),
    ],
)
def test_a_rank_that_dies_in_an_exchange_names_it(tmp_path, action, condition, what):
    done = run_solve(4, faulty(action, **CONDITIONS[condition]), out=tmp_path / "run.h5", **DIRECT)
    assert done.returncode not in (0, 5)
    last = json.loads((tmp_path / "run.h5.fault").read_text().splitlines()[0])
    assert last["text"] in said(done)
    assert f"rank {last['rank']} {what} in exchange" in last["text"]
    assert f"({last['phase']}, level {last['level']}, " in last["text"]
    hit = [message for message in last["messages"] if message[0] == last["rank"] and meets(condition, *message[:3])]
    assert f"{hit[0][2]} bytes to rank {hit[0][1]}" in last["text"]


def test_a_new_run_removes_the_last_words_of_the_one_it_replaces(tmp_path):
    (tmp_path / "run.h5").write_text("old")
    (tmp_path / "run.h5.fault").write_text("old")
    assert run_solve(2, out=tmp_path / "run.h5").returncode == 2
    assert (tmp_path / "run.h5.fault").exists()
    assert run_solve(2, out=tmp_path / "run.h5", overwrite=True).returncode == 0
    assert not (tmp_path / "run.h5.fault").exists()


def test_the_requests_of_set_up_are_checked_too():
    done = run_solve(2, faulty("miscount", sender=1, skip=1), verify_halos=True)
    assert done.returncode == 5
    assert re.search(r"4 bytes from rank 1 to rank 0, .* host buffers \(setup_cold", done.stderr)


@pytest.mark.parametrize(
    "options", [{"backend": "cpu"}, {"backend": "emulated", "gpu_aware": "off"}, {"backend": "emulated"}], ids=str
)
def test_a_flipped_bit_in_any_exchange_is_caught(options):
    problem = {"element": "q1", "cells": "2,1,1", "refine": 3, "coarse_rows": 10, "rank_rows": 1, "rtol": 1e-1}
    done = launch([BUILD / "tests" / "corrupt_exchanges", *flags(problem | options)], 2)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 50


def test_the_checks_change_no_count_and_no_result(machine, tmp_path):
    """Measuring energy would repeat the solve as often as it finds time for."""
    for name, checks in (("plain", {}), ("checked", {"verify_halos": True, "timeout": 600})):
        assert run_solve(2, out=tmp_path / name, energy="off", **machine, **checks).returncode == 0
    with h5py.File(tmp_path / "plain") as plain, h5py.File(tmp_path / "checked") as checked:
        for phase, table in plain["counters"].items():
            counts = [name for name in table.dtype.names if not name.endswith("seconds")]
            # A row with only a time in it can come and go.
            first, second = (
                [row for row in each[:][counts].tolist() if any(row[3:])]
                for each in (table, checked["counters"][phase])
            )
            assert first == second
        assert np.array_equal(plain["residual_history"], checked["residual_history"])
        assert "verify_halos" in checked["notes"].attrs


def sends_until(path, phases):
    """How many messages rank 0 sends in these phases of a run on two ranks, without set-up's requests."""
    with h5py.File(path) as record:
        rows = np.concatenate([record["counters"][phase][:] for phase in phases])
    return (rows["messages"] - rows["control_bytes"] // 4)[rows["rank"] == 0].sum()


def test_without_the_flag_a_wrong_answer_is_never_converged(tmp_path):
    """Zeroing the same entry of every halo gives another matrix, which the solver solves as readily."""
    options = {"pc": "jacobi", "element": "fd7", "refine": 3, "rhs": "ones", "json": True}
    assert run_solve(2, out=tmp_path / "good.h5", **options).returncode == 0
    skip = sends_until(tmp_path / "good.h5", ["assemble", "setup_cold", "solve_cold", "setup"])
    done = run_solve(2, faulty("zero", skip=skip), out=tmp_path / "bad.h5", **options)
    assert (done.returncode, done.stdout) == (5, "")
    assert "(output, level 0, check)" in done.stderr

    # If the fault ends with the timed solve, the checked messages are sound and show a large residual.
    done = run_solve(2, faulty("zero", skip=skip, until_barrier=1), **options)
    assert done.returncode == 5
    assert "the solve seemed to converge" in done.stderr

    done = run_solve(2, faulty("zero", sender=0), **options)
    assert done.returncode == 5
    assert "(assemble, level 0, assemble)" in done.stderr


@pytest.mark.parametrize("option", ["--verify-halos", "--timeout=5"])
def test_the_messages_of_amgx_cannot_be_watched(option):
    done = amgscale("solve", option, solver="amgx", **PROBLEM)
    assert done.returncode == 2
    assert said(done) == [f"{option.partition('=')[0]} needs another --solver, since the messages of amgx are not seen"]
