"""The primitives of each back end."""

import shutil
import signal

import pytest
from harness import BUILD, PROGRAM, flags, launch


@pytest.mark.parametrize("check", ["scan", "sort", "pool"])
def test_device_primitives(backend, check):
    done = launch([BUILD / "tests" / "device_checks", check, *flags(backend)])
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr


def test_the_emulated_device_catches_a_host_read():
    done = launch([BUILD / "tests" / "device_checks", "stray", "--backend=emulated"])
    assert (done.returncode, done.stdout) == (-signal.SIGSEGV, "reading\n")


@pytest.mark.parametrize(
    ("tool", "ranks", "spmv"),
    [
        ("memcheck", 1, "native"),
        ("memcheck", 2, "native"),
        ("memcheck", 2, "cusparse"),
        ("initcheck", 2, "native"),
        ("racecheck", 2, "native"),
        ("synccheck", 2, "native"),
    ],
)
def test_compute_sanitizer_is_clean(cuda, tool, ranks, spmv):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    options = {"element": "q2", "refine": 3, "coefficient": "random", "coarse_rows": 40, "rtol": 1e-2, "solves": 1}
    # UCX probes every pointer with calls that are meant to fail. The back end checks its own calls.
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode=99", "--report-api-errors=no"]
    sanitizer.append("--print-limit=5")
    # initcheck cannot see what another process writes through CUDA IPC, so there the receiver does the copy.
    env = {"UCX_TLS": "self,sm,cuda_copy"} if tool == "initcheck" else {}
    # docs/algorithm.md says why the graph does not loop here. The kernels are the same.
    words = flags({**options, "graph": "step", "pool": "off", "spmv": spmv, **cuda})
    done = launch([*sanitizer, PROGRAM, "solve", *words], ranks, env)
    assert done.returncode == 0, done.stdout[:4000] + done.stderr
    assert done.stdout.count(": 0 errors") + done.stdout.count(" 0 hazards") == ranks
