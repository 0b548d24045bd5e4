"""The folder that amgstudy reproduce writes."""

import json
import re
import shutil
from pathlib import Path

import h5py
import pytest
from amgstudy.cli.reproducing import Buffers, reproduce
from amgstudy.errors import StudyError
from amgstudy.jobs.sites import installed_sites
from amgstudy.reproducer import recorded
from faulty import STAND_IN, faulty, lines_of, mpich_launcher, replay, rows, shell
from harness import BUILD, LAUNCHER, ROOT, launch

TEMPLATES = ROOT / "jobs" / "templates" / "reproducer"
STRICT = "CFLAGS=-O2 -Wall -Wextra -Werror"


@pytest.fixture
def folder(good_record, tmp_path):
    reproduce(good_record, tmp_path / "repro")
    return tmp_path / "repro"


def recorded_sends(path, level=None):
    """For each rank, the receiver and size of its messages in order."""
    with h5py.File(path) as record:
        messages, exchanges = record["patterns/messages"][:], record["patterns/exchanges"][:]
    sends = [[] for _ in range(8)]
    for exchange in exchanges if level is None else exchanges[exchanges["level"] == level]:
        for message in messages[messages["pattern"] == exchange["pattern"]]:
            sends[message["sender"]].append(f"{message['receiver']} {message['bytes']}")
    return sends


def seen_sends(folder):
    return [(folder / f"seen.{rank}").read_text().splitlines() for rank in range(8)]


@pytest.mark.parametrize("compiler", ["mpicc", "mpicc.mpich"])
def test_plain_mpicc_builds_it_and_mpi_sees_the_records_messages(good_record, tmp_path, compiler):
    launcher = LAUNCHER if compiler == "mpicc" else mpich_launcher()
    # MPICH's ranks can spin while they wait, so on a small machine it gets only the last level that sends.
    level = None if compiler == "mpicc" else 1
    reproduce(good_record, tmp_path, level)
    shell(compiler, "-Wall", "-Wextra", "-Werror", "repro.c", "-o", "repro", cwd=tmp_path)
    shell(compiler, "-shared", "-fPIC", ROOT / "tests/programs/faulty_mpi.c", "-o", tmp_path / "count.so")
    preloads = f"{tmp_path}/count.so:{BUILD}/tests/libyielding_ucx.so"
    counting = [f"LD_PRELOAD={preloads}", f"FAULTY_MPI_COUNT={tmp_path}/seen", "UCX_TLS=self,sm"]
    done = shell(*launcher, "-n", 8, "env", *counting, tmp_path / "repro")
    assert done.stdout.endswith("repro: passed\n")
    assert seen_sends(tmp_path) == recorded_sends(good_record, level)

    with h5py.File(good_record) as record:
        counted = [record["counters"][phase][:] for phase in ("assemble", "setup_cold", "solve_cold")]
    levels = re.findall(r"level (\d): (\d+) messages, (\d+) bytes, \S+ s", done.stdout)
    assert len(levels) == (2 if level is None else 1)
    for number, messages, size in levels:
        sent, payload, control = (
            sum(table[name][table["level"] == int(number)].sum() for table in counted)
            for name in ("messages", "message_bytes", "control_bytes")
        )
        assert (int(messages), int(size)) == (sent - control // 4, payload - control)


def test_the_job_builds_and_runs_a_moved_folder(good_record, folder):
    moved = folder.rename(folder.with_name("it's moved"))
    shell(moved / "job.sh", "--level", 1, env=faulty(count=moved / "seen"))
    assert seen_sends(moved) == recorded_sends(good_record, 1)
    assert len((moved / "repro.c").read_text().splitlines()) < 200
    with h5py.File(good_record) as record:
        assert record["provenance"].attrs["mpi_version"] in (moved / "report.txt").read_text()


def test_the_buffers_are_laid_out_as_in_the_run(good_record, folder):
    with h5py.File(good_record) as record:
        recorded = sorted(map(list, record["patterns/messages"][:].tolist()))
    written = rows(folder, "message")
    assert [row[:5] for row in written] == recorded
    ends = {}
    for pattern, _, receiver, size, _, offset in written:
        assert offset == ends.get((pattern, receiver), 0)
        ends[pattern, receiver] = offset + size
    assert rows(folder, "rank") == [[rank, rank // 4] for rank in range(8)]


def test_a_large_pattern_is_written_as_lists_that_mean_the_same(good_record, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(recorded, "MOST_SPELLED_OUT", 0)
    compact = tmp_path / "compact"
    reproduce(good_record, compact)
    assert not rows(compact, "message")
    assert len(rows(compact, "sends")) < len(rows(folder, "message")) / 2

    def cut(pattern, edit):
        settings = ["-v", f"edit={edit}", "-v", "exposure=1", "-v", "room=4"]
        return shell("awk", *settings, "-f", TEMPLATES / "cut.awk", pattern / "pattern.txt").stdout

    for edit in ("measure", "bytes 999999", "drop rank 2 3", "drop message 5 90", "only pair 1 0"):
        assert cut(compact, edit) == cut(folder, edit)
    for each in (compact, folder):
        (each / "pattern.txt").write_text(cut(each, "only level 1"))
    assert rows(compact, "sends")
    assert cut(compact, "bytes 999999") == cut(folder, "bytes 999999")
    assert "repro: passed" in shell(compact / "job.sh", env=faulty(count=compact / "seen")).stdout
    assert seen_sends(compact) == recorded_sends(good_record, 1)


def test_the_source_has_only_the_parts_that_are_asked_for(good_record, tmp_path, cuda_driver):
    reproduce(good_record, tmp_path, level=1, kernel=True, no_barriers=True)
    source = (tmp_path / "repro.c").read_text()
    assert [word in source for word in ("cuLaunchKernel", "barriers", "slowdown", "collective")] == [1, 1, 0, 0]
    assert (lines_of(tmp_path, "kernel"), lines_of(tmp_path, "barriers")) == ([["1"]], [["0"]])
    shell("make", "-C", tmp_path, f"CFLAGS=-DWITH_CUDA -I{STAND_IN}")
    (tmp_path / "pattern.txt").write_text("kernel 1\nrank 0 0\nmessage 0 0 0 100 8 16\nexchange 0 0 solve smooth\n")
    done = replay(tmp_path, "--buffers", "staged", env={"LD_LIBRARY_PATH": cuda_driver.parent})
    assert ("driver: launches" in done.stderr, "repro: passed" in done.stdout) == (True, True)


def test_the_report_has_the_adapters_firmware_and_no_address(tmp_path):
    files = {"infiniband/mlx5_0/fw_ver": "28.39.1002", "infiniband/mlx5_0/device/vendor": "0x15b3"}
    files |= {"infiniband/mlx5_0/node_guid": "a088:c203", "net/lo/address": "00:00", "cxi/cxi0/device/device": "0x0501"}
    for name, text in files.items():
        (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / name).write_text(text + "\n")
    assert shell("bash", TEMPLATES / "adapters.sh", tmp_path).stdout.splitlines()[1:] == [
        "    mlx5_0: vendor 0x15b3, firmware 28.39.1002",
        "    cxi0: device 0x0501",
    ]


@pytest.mark.parametrize(
    ("toolkit", "sign", "symbol"),
    [("cuda", "nvcc", "cudaMalloc"), ("hip", "/usr/include/hip/hip_runtime_api.h", "hipMalloc")],
)
def test_it_builds_for_each_toolkit(folder, toolkit, sign, symbol):
    if not (shutil.which(sign) or Path(sign).exists()):
        pytest.skip(f"{sign} is not installed")
    for source in (folder / "repro.c", TEMPLATES / "repro.c"):  # plain, and with all its parts
        (folder / "repro.c").write_text(source.read_text())
        shell("make", "-B", "-C", folder, STRICT, env={"GPU": toolkit})
        assert symbol in shell("nm", "-D", folder / "repro").stdout


def test_staged_and_device_buffers_on_a_stand_in_for_cuda(folder):
    shell("make", "-C", folder, f"CFLAGS=-DWITH_CUDA -I{STAND_IN}")
    (folder / "pattern.txt").write_text("rank 0 0\nrank 1 0\nmessage 0 0 1 100 8 16\nexchange 0 0 solve smooth\n")
    assert "repro: passed" in replay(folder, "--buffers", "staged").stdout
    damage = "100 bytes from rank 0, wrong at byte 0: expected [0-9a-f]{16}, received 0{16}; 8 wrong in all"
    assert re.search(f"FAULT corrupt .*: {damage}", replay(folder, "--buffers", "staged", env=faulty("zero")).stderr)
    assert re.search("FAULT crash .* device buffers", replay(folder).stderr)
    assert "repro: passed" in replay(folder, env={"STAND_IN_UNIFIED": 1}).stdout
    assert "FAULT corrupt" in replay(folder, env={"STAND_IN_UNIFIED": 1, **faulty("corrupt")}).stderr


def test_the_gpu_is_chosen_before_mpi_starts(folder):
    (folder / "cuda_runtime_api.h").write_text(
        f'#include "{STAND_IN}/cuda_runtime_api.h"\n'
        "#undef cudaGetDeviceCount\n#undef cudaSetDevice\n#define cudaGetDeviceCount(count) (*(count) = 4, 0)\n"
        "static int cudaSetDevice(int gpu) {\n"
        'int started; MPI_Initialized(&started); printf("GPU %d, MPI %d\\n", gpu, started); return 0; }'
    )
    shell("mpicc", "-DWITH_CUDA", "-I.", "repro.c", "-o", "repro", cwd=folder)
    (folder / "pattern.txt").write_text("rank 0 0\nexchange 0 0 solve smooth\n")
    done = launch([folder / "repro"], env={"PALS_LOCAL_RANKID": 6, "SLURM_LOCALID": 0})
    assert re.fullmatch("GPU 2, MPI 0\n(level .*\n)?repro: passed\n", done.stdout)


def test_under_flux_the_launch_ends_before_the_job_and_follows_after_modules(good_record, tmp_path):
    (tmp_path / "site.toml").write_text('based_on = "flux"\nmodules = "mpi"\nafter_modules = "export FIRST=$LOADED"')
    reproduce(good_record, tmp_path, site=str(tmp_path / "site.toml"), time="10m")
    for name, body in {"flux": '[ "$1" = job ] && echo 400 || echo "$FIRST $*"', "make": ":"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "BASH_FUNC_module%%": '() { LOADED="$2"; }'}
    assert re.match(r"mpi run .* --time-limit=395s ", shell(tmp_path / "job.sh", env=env).stdout)


def test_the_program_refuses_bad_input(folder):
    shell("make", "-C", folder)
    (folder / "cut.txt").write_text("rank 0 0\nmessage 0 0 1 100\n")
    for words, text in {
        (): "needs 8 ranks, not 1",
        ("--buffers", "device"): "no device buffers",
        ("--level",): "the options are",
        ("--pattern", folder / "none"): "cannot read",
        ("--pattern", folder / "cut.txt"): "bad line: message 0 0 1 100",
    }.items():
        done = launch([folder / "repro", *words])
        assert (done.returncode, done.stdout) == (2, "")
        assert text in done.stderr


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
@pytest.mark.parametrize("site", installed_sites())
def test_each_site_gets_clean_scripts(good_record, tmp_path, site):
    reproduce(good_record, tmp_path / "a $b", site=site, account="abc", time="10m", shrink=True, dry_run=True)
    scripts = [tmp_path / "a $b" / name for name in ("job.sh", "shrink.sh", "shrink/job.in")]
    assert shell("shellcheck", *scripts).stdout == ""
    assert not any("python" in script.read_text().replace(str(tmp_path), "") for script in scripts)


def test_a_good_staged_run_on_a_cray_reproduces_with_device_buffers(good_record, tmp_path):
    path = Path(shutil.copy(good_record, tmp_path))
    with h5py.File(path, "r+") as record:
        record["summary"].attrs["is_gpu"] = True
        variables = {"MPICH_GPU_SUPPORT_ENABLED": "0", "FI_MR_CACHE_MONITOR": "a b", "CUDA_VISIBLE_DEVICES": "3"}
        record["provenance/environment"].attrs.update(variables)
        record["provenance"].attrs["modules"] = "cray-mpich/8.1.31:rocm/6.2.4"
    reproduce(path, tmp_path / "repro", site="frontier")
    job, makefile = ((tmp_path / "repro" / name).read_text() for name in ("job.sh", "Makefile"))
    for part in ("--nodes=2\n", "module load craype-accel-amd-gfx90a rocm/6.2.4 ", "./repro --buffers device"):
        assert part in job
    assert "export MPICH_GPU_SUPPORT_ENABLED=1\n" in job
    assert "export FI_MR_CACHE_MONITOR='a b'\n" in job
    assert "CUDA_VISIBLE_DEVICES" not in job
    for part in ("MPICC ?= cc\n", "GPU ?= hip\n", "${PE_MPICH_GTL_LIBS_amd_gfx90a}"):
        assert part in makefile


def test_an_edited_file_is_replaced_only_when_asked(good_record, folder):
    reproduce(good_record, folder)
    (folder / "job.sh").write_text("mine")
    with pytest.raises(StudyError, match=r"job\.sh in .* would change"):
        reproduce(good_record, folder, shrink=True, dry_run=True)
    assert ((folder / "job.sh").read_text(), (folder / "shrink.sh").exists()) == ("mine", False)
    reproduce(good_record, folder, overwrite=True)
    assert "launch" in (folder / "job.sh").read_text()


def test_a_run_by_peer_stores_is_replayed_through_mpi_and_says_so(good_record, tmp_path, capsys):
    path = Path(shutil.copy(good_record, tmp_path))
    with h5py.File(path, "r+") as record:
        record["options"].attrs["transport"] = "peer"
    reproduce(path, tmp_path / "repro")
    assert "the replay sends all through MPI" in capsys.readouterr().err
    report = (tmp_path / "repro" / "report.txt").read_text()
    for part in ("named no fault in any exchange", "went by peer stores, not through MPI", "transport: peer"):
        assert part in report


def test_a_run_of_fixed_work_supplies_its_messages(good_record, folder, tmp_path):
    path = Path(shutil.copy(good_record, tmp_path))
    with h5py.File(path, "r+") as record:
        record.attrs["status"] = "fixed_work"
    reproduce(path, tmp_path / "fixed")
    assert rows(tmp_path / "fixed", "message") == rows(folder, "message")


def corrupted(buffers):
    def change(record):
        record.attrs["status"] = "failed"
        record.create_group("bad_message").attrs.update(level=0, buffers=buffers)

    return change


def hung(buffers, messages):
    def change(record):
        record.attrs["status"] = "started"
        place = {"rank": 0, "exchange": 9, "phase": "solve", "level": 0, "operation": "smooth"}
        line = {"text": "rank 0 timed out", **place, "buffers": buffers, "messages": messages}
        Path(f"{record.filename}.fault").write_text(json.dumps(line))

    return change


def as_hypre_of_the_first_release(record):
    record["options"].attrs["solver"] = "hypre"
    del record["patterns"]


def keep_one_rank(record):
    record["summary"].attrs["ranks"] = 1
    del record["counters"]


def spoil_a_rank(record):
    table = record["patterns/messages"][:]
    table["receiver"][0] = 8
    record["patterns/messages"][:] = table


@pytest.mark.parametrize(
    ("change", "options", "text"),
    [
        (as_hypre_of_the_first_release, {}, "a run of hypre, whose messages"),
        (lambda record: record.attrs.update(status="imported"), {}, "imported from a log"),
        (lambda record: record.attrs.update(status="passed"), {}, "a probe that passed"),
        (keep_one_rank, {}, "on one rank"),
        (lambda record: record.pop("patterns"), {}, "holds no exchange"),
        (lambda record: record.attrs.update(status="started"), {}, "names no exchange as the cause"),
        (lambda record: record.attrs.update(status="failed", message="no memory"), {}, r"did not finish \(no memory"),
        (hung("host", []), {}, "names no exchange as the cause"),
        (hung("peer", [[1, 0, 8, 0]]), {}, "in peer buffers, which do not go through MPI"),
        (corrupted("peer"), {}, "in peer buffers, which do not go through MPI"),
        (hung("staged", [[1, 0, 8, 0]]), {"level": 1}, "would leave out the fault"),
        (corrupted("device"), {"level": 1}, "would leave out the fault"),
        (spoil_a_rank, {}, "patterns are damaged"),
        (len, {"slower_than": 1.0}, "takes a factor above 1"),
        (len, {"slower_than": 2.0, "buffers": Buffers.host}, "leave out --buffers"),
        (len, {"level": 7}, "only on level 0 and 1"),
        (len, {"site": "frontir"}, "--site names no profile: 'frontir'; did you mean frontier"),
        (len, {"site": "polaris", "time": "4h", "shrink": True}, "the queue debug takes at most 01:00:00"),
        (len, {"time": "30"}, "--time takes a time such as"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(good_record, tmp_path, change, options, text):
    path = Path(shutil.copy(good_record, tmp_path))
    with h5py.File(path, "r+") as record:
        change(record)
    with pytest.raises(StudyError, match=text):
        reproduce(path, tmp_path / "repro", **options)
    assert not (tmp_path / "repro").exists()
