"""amgscale capture, and the patterns that amgstudy makes of its logs."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from amgstudy.cli.reproducing import inspect, reproduce
from amgstudy.errors import StudyError
from amgstudy.reproducer.endings import story_of
from amgstudy.reproducer.logs import FAILED, Kind, read_capture
from faulty import STAND_IN, faulty, lines_of, mpich_launcher, replay, said, shell
from harness import BUILD, HUNG_SECONDS, LAUNCHER, PROGRAM, ROOT, build_facts, launch

APPLICATION = BUILD / "tests" / "application"
SOURCES = ROOT / "tests" / "programs"
RING = [(rank, (rank + 1) % 4) for rank in range(4)]
# What application.c says that it sends: sender, receiver and bytes.
SENT = Counter(
    [(*pair, size) for pair in RING for size in (101, 102, 102, 102, 120, 124, *[7] * 100)]
    + [(rank, 0, 110 + rank) for rank in (1, 2, 3)]
    + [(2, 0, 130), (3, 1, 130)]
    + [(rank, rank ^ 1, 132) for rank in range(4)]
    + [(rank, rank, 140) for rank in range(4)]
)


def capture(folder, *program, options=(), ranks=4, env=None):
    return launch([PROGRAM, "capture", "--out", folder, *options, "--", *program], ranks, env)


def story(folder):
    return "\n".join(story_of(read_capture(folder)))


def logged(folder, kind):
    """The messages, as their senders or as their receivers logged them."""
    found = Counter()
    for log in read_capture(folder).logs:
        for event in log.events[(log.events["kind"] == kind) & (log.events["flags"] & FAILED == 0)]:
            ends = (log.rank, event["peer"]) if kind == Kind.SEND else (event["peer"], log.rank)
            found[(*ends, event["bytes"])] += 1
    return found


def exchanges_in(folder):
    """For each exchange of a reproducer, the words of its lines after the pattern's number."""
    parts = {}
    for number, *words in lines_of(folder, "message") + lines_of(folder, "collective"):
        parts.setdefault(number, []).append(words)
    return [parts[words[0]] for words in lines_of(folder, "exchange")]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    env = faulty() | {"UCX_TLS": "self,sm", "UCX_API_KEY": "hunter2", "UCX_WARN_UNUSED_ENV_VARS": "n"}
    words = ["everything", "--password", "hunter2", "https://me:hunter2@host"]
    done = capture(folder, APPLICATION, *words, options=["--verify"], env=env)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    return folder


def test_both_ends_log_and_check_every_kind_of_message(everything, capsys):
    assert logged(everything, Kind.SEND) == logged(everything, Kind.RECEIVE) == SENT
    inspect(everything)
    printed = capsys.readouterr().out
    assert f"\n{SENT.total()} messages arrived as sent.\n" in printed
    assert "MPI_Send_init: 12 with 1,224 bytes" in printed
    assert "does not follow MPI_Barrier (4 calls) and MPI_Neighbor_alltoall (4 calls)." in printed
    for path in everything.iterdir():
        assert not re.search(b"payload of|hunter2", path.read_bytes())


def test_the_pattern_has_the_order_and_what_was_in_flight_together(everything, tmp_path):
    reproduce(everything, tmp_path)
    exchanges = exchanges_in(tmp_path)
    messages = [[tuple(map(int, words[:3])) for words in lines] for lines in exchanges if lines[0][0].isdecimal()]
    assert Counter(message for each in messages for message in each) == SENT
    assert messages[:4] == [[(*pair, size) for pair in RING] for size in (101, 102, 102, 102)]
    assert messages[4] == [(1, 0, 111), (2, 0, 112), (3, 0, 113)]
    assert max(map(len, messages)) == 400
    assert {lines[0][5] for lines in exchanges[1:5]} == {"MPI_Send_init", "MPI_Ssend"}

    collectives = [" ".join(lines[0]).replace(" device", "") for lines in exchanges if not lines[0][0].isdecimal()]
    assert sorted(collectives[:3]) == ["MPI_Barrier 0 0 0 3", "MPI_Bcast 131 2 0 0 2 2", "MPI_Bcast 131 3 1 1 3 3"]
    assert " ".join(each.removeprefix("MPI_").removesuffix(" 0 3") for each in collectives[3:]) == (
        "Allreduce 40 0 Iallreduce 8 0 Reduce 12 1 Scan 5 0 Exscan 16 0 Reduce_scatter 16 0 Reduce_scatter_block 16 0 "
        "Gather 6 2 Gatherv 16 0 Scatter 9 3 Scatterv 4 1 Allgather 10 0 Allgatherv 8 0 Alltoall 11 0 Alltoallv 32 0"
    )
    report = (tmp_path / "report.txt").read_text()
    for part in ("MPI_Neighbor_alltoall", "UCX_TLS: self,sm", "--password '(hidden)'", "Network adapters of"):
        assert part in report


def test_a_capture_of_the_replay_has_the_same_calls(everything, tmp_path):
    reproduce(everything, tmp_path)
    shell("make", "-C", tmp_path, "CFLAGS=-Wall -Wextra -Werror")
    assert "repro: passed" in capture(tmp_path / "again", tmp_path / "repro").stdout
    assert logged(tmp_path / "again", Kind.SEND) == SENT

    def calls(folder):
        return {log.calls[call] for log in read_capture(folder).logs for call in log.events["call"]}

    assert calls(everything) - calls(tmp_path / "again") == {"MPI_Mrecv", "MPI_Sendrecv", "MPI_Sendrecv_replace"}


def test_the_program_has_its_arguments_output_and_status_and_may_idle(tmp_path):
    done = capture(tmp_path / "a b", APPLICATION, "echo", 7, "--help", "", "$x y", "--", ranks=1)
    assert (done.returncode, done.stdout, done.stderr) == (7, "[--help]\n[]\n[$x y]\n[--]\n", "")
    done = capture(tmp_path / "idle", APPLICATION, "idle", 400, options=["--timeout=0.1"], ranks=1)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_full_log_keeps_the_latest_traffic_and_the_first_corrupt_message(tmp_path):
    env = faulty("corrupt", above=9, sender=2)
    done = capture(tmp_path, APPLICATION, "rings", 1000, options=["--size", 0.03, "--verify"], env=env)
    assert (done.returncode, said(done)) == (
        0,
        ["rank 3 found that a message arrived corrupt in MPI_Waitall: 10 bytes from rank 2 (host memory)"],
    )
    assert max(path.stat().st_size for path in tmp_path.iterdir()) <= 30_000
    assert "corrupt had 10 bytes from rank 2 (host memory) to rank 3" in story(tmp_path)
    reproduce(tmp_path, tmp_path / "repro")
    corrupt, *rings = [[list(map(int, words[:3])) for words in each] for each in exchanges_in(tmp_path / "repro")]
    assert corrupt == [[2, 3, 10]]
    rings = rings[6:]  # the logs begin at different points of a ring
    assert 100 < len(rings) < 300
    assert rings == [[[*pair, size] for pair in RING] for size in range(1001 - len(rings), 1001)]


@pytest.mark.parametrize(
    ("what", "spoken", "read"),
    [("rings", "crashed with SIGSEGV", "crashed with SIGSEGV"), ("handler", "aborted", "MPI_Abort with code 11 while")],
)
def test_a_crash_is_named_even_if_the_program_takes_the_signal(tmp_path, what, spoken, read):
    done = capture(tmp_path, APPLICATION, what, 20, ranks=2, env=faulty("crash", above=9, sender=1))
    assert done.returncode
    assert said(done)[0].startswith(f"rank 1 {spoken} in MPI_Isend; in flight: 10 bytes to rank 0")
    assert re.match(f"Rank 1 .*{read} in MPI_Isend; in flight: 10 bytes to rank 0", story(tmp_path))


def test_a_timeout_ends_a_rank_that_waits_or_polls(tmp_path):
    done = capture(tmp_path, APPLICATION, "stuck", options=["--timeout", 0.2], ranks=2)
    assert done.returncode
    assert sorted(said(done)) == [
        "rank 0 timed out after 0.2 s in MPI_Recv; in flight: 77 bytes from rank 1 (host memory)",
        "rank 1 timed out after 0.2 s in MPI_Iprobe",
    ]
    assert "Rank 1 timed out in MPI_Iprobe" in story(tmp_path)


def test_the_log_of_a_hang_is_read_while_it_lasts_and_after_sigkill(tmp_path):
    script = f'echo $$ >>{tmp_path}/pids; exec "$@"'
    words = [*LAUNCHER, "-n", "2", PROGRAM, "capture", "--out", tmp_path, "--", "sh", "-c", script, "sh"]
    stuck = r"Rank 0 was in MPI_Recv .*; in flight: 77 bytes from rank 1.*\nRank 1 was (in|polling with) MPI_Iprobe"
    with subprocess.Popen([*words, APPLICATION, "stuck"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        try:
            deadline = time.monotonic() + HUNG_SECONDS
            while job.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
                with suppress(StudyError):
                    if re.search(stuck, story(tmp_path)):
                        break
            assert job.poll() is None
            os.kill(int((tmp_path / "pids").read_text().split()[0]), signal.SIGKILL)
            job.wait(HUNG_SECONDS)
        finally:
            job.terminate()
    assert re.search(stuck, story(tmp_path))


def test_threads_share_a_tag_without_a_false_alarm(tmp_path):
    done = capture(tmp_path, APPLICATION, "threads", options=["--verify"], ranks=2)
    assert (done.returncode, done.stderr) == (0, "")
    sent = {(rank, 1 - rank, size): 200 for rank in (0, 1) for size in (201, 202, 203)}
    assert logged(tmp_path, Kind.SEND) == logged(tmp_path, Kind.RECEIVE) == sent
    assert story(tmp_path).startswith("1,200 messages arrived as sent.")


@pytest.mark.parametrize("order", ['"$LD_PRELOAD:$0"', '"$0:$LD_PRELOAD"'])
def test_another_wrapper_sees_each_call_once_and_so_does_the_log(tmp_path, order):
    variables = faulty(count=tmp_path / "seen")
    wrapper = variables.pop("LD_PRELOAD")
    script = f'LD_PRELOAD={order} exec "$@"'
    assert capture(tmp_path, "sh", "-c", script, wrapper, APPLICATION, "rings", 2, ranks=2, env=variables).stderr == ""
    assert (tmp_path / "seen.0").read_text() == "1 1\n1 2\n"
    assert logged(tmp_path, Kind.SEND) == {(rank, 1 - rank, size): 1 for rank in (0, 1) for size in (1, 2)}


def assert_follows_fortran(folder, compiler, run):
    if not shutil.which("gfortran"):
        pytest.skip("gfortran is not installed")
    for name, flags in {"mpi": [], "mpi_f08": ["-DTYPED_HANDLES"]}.items():
        shell(compiler, "-cpp", f"-DMODULE={name}", *flags, SOURCES / "application.f90", "-o", folder / "fortran")
        assert run(folder / name, folder / "fortran").stdout == "3\n"
        assert logged(folder / name, Kind.RECEIVE) == {(0, 1, 400): 1, (1, 0, 400): 1}
        assert story(folder / name).startswith("2 messages arrived as sent.\nEvery rank")
        assert [event["bytes"] for event in read_capture(folder / name).logs[0].events] == [400, 400, 24]


def test_fortran(tmp_path):
    assert_follows_fortran(tmp_path, "mpif90", lambda *words: capture(*words, options=["--verify"], ranks=2))


def test_mpich(tmp_path):
    """Its library is built here from the sources alone, which is all that it needs."""
    launcher, library = mpich_launcher(), tmp_path / "capture.so"
    sources = [path for path in (ROOT / "src" / "capture").glob("*.c") if path.name != "attach.c"]
    flags = ["-shared", "-fPIC", "-fvisibility=hidden", "-D_GNU_SOURCE", "-Wall", "-Werror"]
    shell("mpicc.mpich", *flags, f"-I{ROOT / 'src'}", *sources, "-o", library)
    shell("mpicc.mpich", SOURCES / "application.c", "-o", tmp_path / "application")
    env = ["env", "UCX_TLS=self,sm", f"LD_PRELOAD={BUILD / 'tests' / 'libyielding_ucx.so'}"]

    def run(folder, *program, ranks=2):
        words = [PROGRAM, "capture", "--out", folder, "--verify", "--library", library, "--", *program]
        return shell(*launcher, "-n", ranks, *env, *words)

    run(tmp_path / "c", tmp_path / "application", "everything", ranks=4)
    assert logged(tmp_path / "c", Kind.SEND) == logged(tmp_path / "c", Kind.RECEIVE) == SENT
    assert story(tmp_path / "c").startswith(f"{SENT.total()} messages arrived as sent.")
    if build_facts()["mpi"] == "Open MPI":
        done = capture(tmp_path / "mixed", APPLICATION, options=["--library", library], ranks=1)
        assert (done.returncode, "build amgscale with the program's MPI" in done.stderr) == (4, True)
    assert_follows_fortran(tmp_path, "mpif90.mpich", run)


def test_the_kinds_of_memory_and_their_offsets_reach_the_replay(tmp_path, cuda_driver):
    linking = [f"-I{STAND_IN}", "-Wl,--no-as-needed", cuda_driver, f"-Wl,-rpath,{cuda_driver.parent}"]
    shell("mpicc", SOURCES / "gpu_buffers.c", *linking, "-o", tmp_path / "program")
    done = capture(tmp_path, tmp_path / "program", ranks=2, options=["--verify"], env={"STAND_IN_UNIFIED": 1})
    assert Counter(done.stderr.splitlines()) == {"driver: copies 2000 bytes": 4, "driver: copies 3000 bytes": 4}
    assert story(tmp_path).startswith("6 messages arrived as sent.")

    done = capture(tmp_path, tmp_path / "program", ranks=2, options=["--overwrite"])
    assert re.search(r"crashed with SIGSEGV in MPI_Isend; in flight: 3000 bytes to rank . \(device memory", done.stderr)
    reproduce(tmp_path, tmp_path / "repro")
    messages = [" ".join(words[3:]) for words in lines_of(tmp_path / "repro", "message")]
    assert messages[:4:2] == ["1000 0 288 MPI_Isend host host", "2000 8192 500000 MPI_Isend managed managed"]
    assert re.fullmatch(r"3000 (8192|500000) (8192|500000)", messages[4])  # one rank may be killed before it posts
    shell("make", "-C", tmp_path / "repro", f"CFLAGS=-DWITH_CUDA -I{STAND_IN}")
    assert re.search("FAULT crash .* exchange 5, .* device buffers", replay(tmp_path / "repro").stderr)
    assert "repro: passed" in replay(tmp_path / "repro", env={"STAND_IN_UNIFIED": 1}).stdout


def test_an_earlier_capture_is_replaced_only_when_asked_and_when_the_program_starts(everything, tmp_path):
    shutil.copytree(everything, tmp_path, dirs_exist_ok=True)
    (tmp_path / "mine.txt").write_text("mine")
    for program, options, text in [(APPLICATION, [], "holds a capture"), ("nonesuch", ["--overwrite"], "cannot run")]:
        done = capture(tmp_path, program, options=options, ranks=1)
        assert (done.returncode, text in done.stderr) == (2, True)
        assert all(path.read_bytes() == (tmp_path / path.name).read_bytes() for path in everything.iterdir())
    assert capture(tmp_path, APPLICATION, options=["--overwrite"], ranks=1).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["about.json", "mine.txt", "rank-0.log"]
    with pytest.raises(StudyError, match="holds no message or collective"):
        reproduce(tmp_path, tmp_path / "repro")


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("-- true", "needs --out"),
        ("--out d true", "write amgscale capture --out DIR -- PROGRAM"),
        ("--out d --verfy -- true", "did you mean --verify?"),
        ("--out d --size 0 -- true", "--size takes a number from 0.02"),
        ("--out d --library none.so -- true", "there is no file none.so"),
        ("--out /dev/null -- true", "cannot write into /dev/null: Not a directory"),
    ],
)
def test_a_bad_command_line_is_refused(tmp_path, words, text):
    done = launch([PROGRAM, "capture", *words.split()], cwd=tmp_path)
    assert (done.returncode, text in done.stderr, list(tmp_path.iterdir())) == (2, True, []), done.stderr


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (lambda data: data[:1000], "truncated or damaged"),
        (lambda data: data[:-1], "truncated or damaged"),
        (lambda data: data[:-56] + b"\x7f" * 56, "truncated or damaged"),
        (lambda data: b"notes" + data, "not a log"),
        (lambda data: data[:16] + b"\2" + data[17:], "needs a newer amgstudy"),
        (lambda data: data[:28] + b"\5" + data[29:], "several runs"),
    ],
)
def test_a_damaged_log_is_refused(everything, tmp_path, change, text):
    log = Path(shutil.copytree(everything, tmp_path / "copy")) / "rank-1.log"
    log.write_bytes(change(log.read_bytes()))
    with pytest.raises(StudyError, match=text):
        reproduce(log.parent, tmp_path / "repro")


def test_the_others_logs_give_the_messages_of_a_rank_that_left_none(everything, tmp_path, capsys):
    (Path(shutil.copytree(everything, tmp_path / "copy")) / "rank-1.log").write_bytes(b"")
    reproduce(tmp_path / "copy", tmp_path)
    assert "1 of 4 ranks left no log" in capsys.readouterr().err
    lines = [words for each in exchanges_in(tmp_path) for words in each if words[0].isdecimal()]
    assert SENT - Counter(tuple(map(int, words[:3])) for words in lines) == {(1, 1, 140): 1}
