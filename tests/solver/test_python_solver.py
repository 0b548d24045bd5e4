"""The Python package amgscale, on this build's library."""

import os
import sys
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path

import pytest
from harness import BUILD, NEEDS_A_GPU, build_facts, launch
from sanitizers import preloaded_runtimes

LIBRARY = BUILD / "libamgscale.so.1"
pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")


def client(*words, ranks=1):
    env = {"AMGSCALE_LIBRARY": LIBRARY, "PYTHONPATH": os.pathsep.join(sys.path)} | preloaded_runtimes()
    done = launch([sys.executable, Path(__file__).with_name("python_client.py"), *words], ranks, env)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_scipy_on_one_rank_without_a_launcher():
    client("alone", "emulated")


def test_cupy():
    if not build_facts()["gpus"] or not find_spec("cupy"):
        pytest.skip(NEEDS_A_GPU)
    client("device")


def test_a_communicator_of_mpi4py():
    pytest.importorskip("mpi4py")
    client("divided", "cpu", ranks=2)


@pytest.mark.parametrize("constructor", ["alone", "on_a_communicator"])
def test_a_process_with_another_mpi_is_refused(constructor):
    other = "libmpich.so.12" if build_facts()["mpi"] == "Open MPI" else "libmpi.so.40"
    if not find_library(other[3:].partition(".")[0]):
        pytest.skip(f"{other} is not installed")
    client("mismatched", "cpu", other, constructor)
