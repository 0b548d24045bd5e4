"""amgscale probe mpi."""

import json
import re
from itertools import combinations

import h5py
import pytest
from faulty import amgstudy, faulty, rows, said
from harness import PROGRAM, amgscale, flags, launch

LINKS = ("within_nodes", "across_nodes")


def probe(*words, ranks=2, env=None, **options):
    return amgscale("probe", "mpi", *words, ranks=ranks, env=env, **options)


def test_every_kind_and_link_is_timed_recorded_and_reported(tmp_path):
    env = faulty(node_ranks=2, count=tmp_path / "sent")
    done = probe(ranks=3, env=env, backend="emulated", largest=32, json=True, out=tmp_path / "probe.h5")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["status"], found["nodes"]) == ("passed", 2)
    measured = {(row["link"], row["buffers"], row["bytes"]): row for row in found["transfers"]}
    assert set(measured) == {(a, b, c) for a in LINKS for b in ("host", "staged", "device") for c in (8, 16, 32)}
    assert all(row["latency_seconds"] > 0 and row["bandwidth"] > 0 for row in measured.values())
    receivers = [{line.split()[0] for line in (tmp_path / f"sent.{r}").read_text().splitlines()} for r in range(3)]
    assert receivers == [{"1", "2"}, {"0"}, {"0"}]
    for link in LINKS:
        slower = [
            size
            for size in (8, 16, 32)
            if measured[link, "device", size]["latency_seconds"] >= measured[link, "staged", size]["latency_seconds"]
        ]
        assert found[f"aware_wins_{link}"] == (0 if 32 in slower else 2 * max(slower, default=4))
    with h5py.File(tmp_path / "probe.h5") as record:
        assert record["probe/transfers"]["bandwidth"].tolist() == [row["bandwidth"] for row in found["transfers"]]
        assert "refine" not in record["options"].attrs

    amgstudy("report", tmp_path)
    page = (tmp_path / "report.html").read_text()
    for part in ("from host, staged and device buffers", "device bandwidth", "Latency across nodes", "is emulated"):
        assert part in page
    assert "No run has finished" not in page


@pytest.mark.parametrize(
    ("pairs", "across"),
    [("near", {(0, 2), (1, 3), (0, 4), (2, 4)}), ("nodes", {(1, 3), (0, 4), (3, 4)}), ("all", None)],
)
def test_results_are_kept_by_pair(tmp_path, pairs, across):
    done = probe(ranks=5, env=faulty(node_ranks=2), backend="cpu", largest=16, pairs=pairs, out=tmp_path / "probe.h5")
    assert done.returncode == 0, done.stderr
    assert "2 pairs within nodes, host buffers: median" in done.stdout
    with h5py.File(tmp_path / "probe.h5") as record:
        timed, sums = record["probe/pairs"][:], record["probe/reductions"][:]
        assert record["probe/neighbours"]["messages"].tolist() == [1, 2, 4, 8, 16, 32] * 2
        assert record["probe/memory"]["ranks"].tolist() == [1, 2]
    expected = {(0, 1), (2, 3)} | across if across else set(combinations(range(5), 2))
    assert sorted(timed[["rank_a", "rank_b"]].tolist()) == sorted(expected)
    assert (timed["latency_seconds"] > 0).all()
    assert (timed["bandwidth"] > 0).all()
    assert set(sums[["ranks", "nodes"]].tolist()) == {(2, 1), (4, 2), (5, 3)}


def test_all_pairs_find_corruption_that_no_ring_meets(tmp_path):
    env = faulty("corrupt", sender=1, receiver=2, node_ranks=2)
    done = probe(ranks=3, env=env, backend="cpu", largest=16, pairs="all", out=tmp_path / "probe.h5")
    assert done.returncode == 5
    assert "8 bytes from rank 1 to rank 2" in done.stderr
    amgstudy("reproduce", tmp_path / "probe.h5", "--out", tmp_path / "repro")
    assert [row[1:4] for row in rows(tmp_path / "repro", "message")] == [[1, 2, 8]]


def test_the_sizes_reach_64_mib_with_several_in_flight():
    done = probe(backend="cpu")
    assert done.returncode == 0, done.stderr
    table = re.findall(r"^ +([\d,]+) +(\d+) +[\d.]+ \w?s +[\d.]+ \w?B/s$", done.stdout, re.MULTILINE)
    assert [int(size.replace(",", "")) for size, _ in table] == [2**power for power in range(3, 27)]
    assert (table[0][1], table[-1][1]) == ("16", "2")


@pytest.mark.parametrize(
    ("action", "text"),
    [
        ("corrupt", r"a message arrived corrupt: 128 bytes from rank 2 to rank 1, in exchange \d+ of host buffers"),
        ("drop", r"rank 1 timed out .* of host buffers .*; it waits for 16 x 128 bytes from rank 2"),
        ("crash", r"rank 2 crashed with SIGSEGV .* of host buffers .*; it was sending 16 x 128 bytes to rank 1"),
    ],
)
def test_a_fault_names_the_pair_size_and_buffers_and_can_be_reproduced(tmp_path, action, text):
    env = faulty(action, above=100, sender=2, receiver=1)
    done = probe(ranks=3, env=env, backend="emulated", timeout=2, out=tmp_path / "probe.h5")
    assert done.returncode
    assert any(re.match(text, line) for line in said(done)), done.stderr
    amgstudy("reproduce", tmp_path / "probe.h5", "--out", tmp_path / "repro")
    assert [row[1:4] for row in rows(tmp_path / "repro", "message")].count([2, 1, 128]) == 16


def test_a_crash_on_device_buffers_gives_the_switch_and_keeps_the_other_results(tmp_path):
    options = {"backend": "emulated", "largest": 8}
    assert probe(env=faulty(count=tmp_path / "sent"), gpu_aware="off", **options).returncode == 0
    skip = len((tmp_path / "sent.0").read_text().splitlines())
    done = probe(env=faulty("crash", skip=skip), out=tmp_path / "probe.h5", **options)
    assert re.search(
        r"crashed with SIGSEGV in exchange \d+ of device buffers.*; or run with --gpu-aware off", done.stderr
    )
    with h5py.File(tmp_path / "probe.h5") as record:
        assert record["probe/transfers"]["buffers"].tolist() == [b"host", b"staged"]
    amgstudy("report", tmp_path)
    assert re.search(r"The probe did not pass: rank \d crashed", (tmp_path / "report.html").read_text())


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("probe", "say what to probe"),
        ("probe mpi --refine 4", "no option --refine"),
        ("probe mpi --largest 4", "--largest takes a whole number from 8"),
        ("probe mpi --timeout -1", "--timeout takes a number from 0"),
        ("probe mpi", "needs two ranks"),
    ],
)
def test_bad_usage(words, text):
    done = amgscale(*words.split())
    assert (done.returncode, done.stdout, len(said(done))) == (2, "", 1)
    assert text in done.stderr


@pytest.mark.parametrize("words", ["solve --refine 2 --solves 1", "probe mpi --largest 8"])
def test_an_mpi_that_logs_to_standard_output_does_not_spoil_the_json(words):
    done = amgscale(*words.split(), ranks=2, env=faulty("chatter"), backend="cpu", json=True)
    assert json.loads(done.stdout)["ranks"] == 2
    assert "a warning" in done.stderr


def test_the_rank_that_prints_the_json_leaves_the_error_to_another(tmp_path):
    """Open MPI 5 would put the part of the JSON that it has read before that rank's message."""
    apart = ["sh", "-c", 'exec "$@" 2> "$0/$OMPI_COMM_WORLD_RANK$PMI_RANK"', tmp_path]
    done = launch([*apart, PROGRAM, "solve", "--json", *flags({"backend": "cpu", "refine": 2, "max_it": 1})], 2)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "not_converged")
    assert (tmp_path / "0").read_text() == ""
    assert "amgscale: not converged" in (tmp_path / "1").read_text()


def test_on_a_gpu(cuda):
    done = probe(json=True, backend="cuda", gpu_aware=cuda["gpu_aware"])
    assert done.returncode == 0, done.stderr
    kinds = {row["buffers"] for row in json.loads(done.stdout)["transfers"] if row["bytes"] == 2**26}
    assert kinds == {"host", "staged"} | ({"device"} if cuda["gpu_aware"] == "on" else set())
