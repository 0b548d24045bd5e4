import pytest
from faulty import faulty, run_solve
from solver.conftest import backend, cuda, machine, unaware_mpi  # noqa: F401


@pytest.fixture(scope="session")
def good_record(tmp_path_factory):
    """A converged run on 8 ranks, staged, as if on two nodes."""
    path = tmp_path_factory.mktemp("good") / "run.h5"
    done = run_solve(8, faulty(node_ranks=4), backend="emulated", gpu_aware="off", out=path)
    assert done.returncode == 0, done.stderr
    return path
