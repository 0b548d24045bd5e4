"""Each failure gives one message and its exit status, with no rank left waiting."""

import functools
import re

import h5py
import pytest
from harness import BUILD, PROGRAM, amgscale, flags, launch, solve


def refusal(status, *words, **keywords):
    done = amgscale(*words, **keywords)
    messages = [line for line in done.stderr.splitlines() if line.startswith("amgscale:")]
    assert (done.returncode, len(messages)) == (status, 1), done.stderr
    return messages[0]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--refnie 3", "did you mean --refine?"),
        ("--aware on", "did you mean --gpu-aware?"),
        ("--element q3", "q2, q1 or fd7"),
        ("--refine -1", "from 0 to 30"),
        ("--refine 2.5", "whole number"),
        ("--refine 3x", "whole number"),
        ("--refine", "needs a value"),
        ("--out --json", "needs a value"),
        ("--out=", "a path of"),
        ("--rtol nan", "a number from"),
        ("--rtol 0", "a number from"),
        ("--contrast 1e999", "a number from"),
        ("--max-it 99999999999", "whole number"),
        ("--cells 1,2", "X,Y,Z"),
        ("--cells 1,2,3,4", "X,Y,Z"),
        ("--cells 0,1,1", "X,Y,Z"),
        ("--weak=maybe", "true or false"),
        ("--grid 2,2,2", "needs 8 ranks"),
        ("--ranks 4", "mpirun -n 4"),
        ("5", "unexpected argument"),
        ("--refine 9", "overflows its 32-bit indices"),
        ("--refine 30", "overflow"),
        ("--cells 1000000000,1000000000,1000000000 --refine 0 --element q1", "overflows"),
        ("--element q1 --refine 0", "no interior node"),
        ("--config /no/such/file", "cannot read /no/such/file"),
    ],
)
def test_bad_usage(words, expected):
    assert expected in refusal(2, "solve", *words.split())


@pytest.mark.parametrize("words", ["solve --refnie 3", "solve --refine 12", "slove", "info --verbose"])
def test_many_ranks_give_one_message(words):
    refusal(2, *words.split(), ranks=4)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"refine = 2\r\n\r\nelemnt = q1\r\n", "line 3: unknown option --elemnt; did you mean --element?"),
        (b"refine = 2\nrefine = 3\n", "line 2: refine is set twice"),
        (b"refine = [2, 3]\n", "line 1: --refine takes a whole number"),
        (b"rtol = 0,001\n", "line 1: --rtol takes a number"),
        (b'element = "q1\n', "not closed"),
        ("refine = 2".encode("utf-16"), "UTF-16"),
        (b"\x7fELF\0\0", "neither a text file"),
        (b"\x89HDF\r\n\x1a\n\0\0", "damaged or cut short"),
    ],
)
def test_bad_config_files(tmp_path, content, expected):
    (tmp_path / "options").write_bytes(content)
    assert expected in refusal(2, "solve", config=tmp_path / "options")


def test_foreign_and_newer_records(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other.attrs["format"] = [1, 2, 3]
    assert "not an amgscale record" in refusal(2, "solve", config=tmp_path / "other.h5")
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other.attrs.update(format="amgscale record", format_version=99)
    assert "newer amgscale" in refusal(2, "solve", config=tmp_path / "other.h5")


def test_outputs_are_checked_before_any_work(tmp_path):
    """With this limit any work would end in a message about memory."""
    large = {"ranks": 2, "backend": "cpu", "refine": 6, "memory_limit": 1}
    taken = tmp_path / "A.mtx"
    taken.write_text("precious")
    assert "--overwrite" in refusal(2, "solve", out=taken, **large)
    assert "--overwrite" in refusal(2, "solve", dump=tmp_path, **large)
    assert "No such file or directory" in refusal(4, "solve", out=tmp_path / "missing" / "run.h5", **large)
    assert "No such file" in refusal(4, "solve", out="/no/such/run.h5", dump=tmp_path, overwrite=True, **large)
    assert "is a folder" in refusal(4, "solve", out=tmp_path, overwrite=True, **large)
    assert "Not a directory" in refusal(4, "solve", dump=taken / "dump", **large)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_overwrite(tmp_path):
    for name in ("run.h5", "P7.mtx"):
        (tmp_path / name).write_text("old")
    (tmp_path / "link.h5").symlink_to("run.h5")
    solve(out=tmp_path / "link.h5", dump=tmp_path, overwrite=True, refine=1, backend="cpu")
    assert h5py.is_hdf5(tmp_path / "run.h5")
    assert (tmp_path / "P7.mtx").read_text() == "old"


def test_a_dump_removes_only_the_unchanged_files_of_the_last(tmp_path):
    options = {"dump": tmp_path, "overwrite": True, "backend": "cpu", "coarse_rows": 5}
    solve(refine=3, **options)
    assert (tmp_path / "A2.mtx").exists()
    with (tmp_path / "P1.mtx").open("a") as edited:
        edited.write("% mine\n")
    solve(refine=1, pc="jacobi", **options)
    assert {path.name for path in tmp_path.iterdir()} == {"A.mtx", "b.mtx", "x.mtx", "P1.mtx", ".amgscale-dump"}


@pytest.mark.parametrize(
    "words", ["solve --json --refine 1", "solve --refine 1", "probe bandwidth --json --largest 4096 --refine 2"]
)
def test_results_that_cannot_be_printed_are_an_error(words):
    done = launch(["sh", "-c", f'"$0" {words} --backend cpu > /dev/full', PROGRAM])
    assert done.returncode == 4
    assert "amgscale: cannot write to standard output" in done.stderr


def test_a_run_that_does_not_fit_leaves_an_earlier_dump(tmp_path):
    (tmp_path / "x.mtx").write_text("old")
    refusal(4, "solve", dump=tmp_path, overwrite=True, backend="cpu", refine=6, memory_limit=1)
    assert (tmp_path / "x.mtx").read_text() == "old"


def test_a_record_can_be_repeated_in_place(tmp_path):
    solve(out=tmp_path / "run.h5", refine=1, backend="cpu")
    assert solve(config=tmp_path / "run.h5", out=tmp_path / "run.h5", overwrite=True)["unknowns"] == 27


def test_a_full_standard_output_is_an_error():
    done = launch(["sh", "-c", '"$0" info > /dev/full', PROGRAM])
    assert (done.returncode, done.stderr) == (4, "amgscale: cannot write to standard output\n")


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(("options", "reason"), [({"max_it": 3}, "--max-it"), ({"rtol": 1e-18}, "rounding")])
def test_no_convergence_still_writes_the_record(machine, tmp_path, ranks, options, reason):
    run = solve(ranks, status=3, refine=3, out=tmp_path / "run.h5", **options, **machine)
    assert run["status"] == "not_converged"
    assert run["residual"] > options.get("rtol", 1e-8)
    assert run["iterations"] == options.get("max_it", run["iterations"]) < 1000
    with h5py.File(tmp_path / "run.h5") as record:
        assert (record.attrs["status"], record.attrs["exit_status"]) == ("not_converged", 3)
        assert reason in record.attrs["message"]
        assert len(record["residual_history"]) == run["iterations"] + 1


@functools.cache
def megabytes_needed(ranks, **problem):
    return solve(ranks, backend="emulated", **problem)["peak_device_bytes"] / 1e6


@pytest.mark.parametrize("ranks", [1, 4])
def test_out_of_memory(machine, tmp_path, ranks):
    """Far too little is refused at once. Slightly too little fails when an array is asked for."""
    # Back ends replicate levels up to different sizes, unless that is no more than --coarse-rows.
    problem = {"element": "fd7", "refine": 5, "rank_rows": 50}
    options = {"ranks": ranks, "pool": "off", "out": tmp_path / "run.h5", **problem, **machine}
    needed = megabytes_needed(ranks, **problem)
    early = refusal(4, "solve", memory_limit=needed / 2, **options)
    assert re.search(r"memory on rank \d, from level 0 on: about \d+ bytes", early)
    late = refusal(4, "solve", memory_limit=0.92 * needed, overwrite=True, **options)
    assert re.search(r"memory on rank \d, level \d \(\w+\): \d+ bytes", late)
    with h5py.File(tmp_path / "run.h5") as record:
        assert (record.attrs["status"], record.attrs["exit_status"]) == ("failed", 4)
        assert record.attrs["message"] in late


@pytest.mark.parametrize("options", [{"refine": 4}, {"element": "fd7", "refine": 1, "cells": "1,100,100"}])
def test_what_fits_is_not_refused(options):
    options = {**options, "backend": "emulated", "pool": "off", "rtol": 0.1}
    needed = solve(**options)["peak_device_bytes"]
    assert solve(memory_limit=needed / 1e6, **options)["peak_device_bytes"] == needed


@pytest.mark.parametrize(("backend", "ranks"), [("emulated", 1), ("cpu", 2)])
def test_every_allocation_may_fail(backend, ranks):
    options = {"backend": backend, "element": "fd7", "cells": "3,3,3", "refine": 1, "coarse_rows": 4}
    done = launch([BUILD / "tests" / "fail_allocations", *flags(options)], ranks)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 150 * ranks


@pytest.mark.usefixtures("unaware_mpi")
def test_gpu_aware_under_an_mpi_that_cannot(has_gpu):
    message = refusal(4, "solve", ranks=2, gpu_aware="on", backend="cuda" if has_gpu else "cpu")
    assert re.search(r"OMPI_MCA_opal_cuda_support|MPIR_CVAR_ENABLE_GPU|MPICH_GPU_SUPPORT_ENABLED", message)
    assert not solve(2, refine=1)["gpu_aware"]


def test_what_the_machine_lacks():
    assert "CUDA" in refusal(4, "solve", ranks=2, backend="cuda", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "needs the cuda back end" in refusal(4, "solve", backend="cpu", spmv="cusparse")
