"""Checks of the Python solver. They run in a process of their own, since the library starts MPI.

python_client.py alone|device|divided [BACKEND]
python_client.py mismatched BACKEND OTHER_MPI_LIBRARY alone|on_a_communicator
"""

import ctypes
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import amgscale
import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import cg, spsolve

SIDE = 30
BACKEND = sys.argv[2] if len(sys.argv) > 2 else "auto"
LINE = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE, SIDE))
A = sp.kronsum(LINE, LINE).tocsr()
NEXT = (1.5 * A + 0.01 * sp.identity(SIDE**2)).tocsr()
B = np.cos(np.arange(SIDE**2))


def assert_solves(x, matrix, rows=slice(None)):
    np.testing.assert_allclose(x, spsolve(matrix.tocsc(), B)[rows], atol=1e-7)


def forms_of_a_matrix():
    wide = A.copy()
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    for form in (wide, A.tocsc(), sp.coo_array(A), A.astype(np.float32), A.astype(int), A.tolil()):
        assert_solves(amgscale.Solver(form, rtol=1e-10, backend=BACKEND).solve(B), A)


def steps():
    solver = amgscale.Solver(A, rtol=1e-10, coarse_rows=30, backend=BACKEND)
    assert solver.iterations == 0
    x = solver.solve(list(B))
    fresh = solver.iterations
    assert solver.solve(np.stack([B, B], axis=1)[:, :1], x0=x).shape == (SIDE**2, 1)
    assert (fresh > 5, solver.iterations) == (True, 0)

    solver.update(NEXT)
    guess = x.copy()
    assert_solves(solver.solve(B, guess), NEXT)
    assert (guess == x).all()
    assert (solver.number("updates"), solver.number("setups")) == (1, 1)
    seen = []
    assert_solves(cg(NEXT, B, rtol=1e-10, M=solver.aslinearoperator(), callback=seen.append)[0], NEXT)
    assert len(seen) <= fresh + 2
    solver.report_solve(len(seen), 1e-10)

    solver.update(A @ A + A)
    assert_solves(solver.solve(B), A @ A + A)
    with tempfile.TemporaryDirectory() as folder:
        solver.write_record(Path(folder) / "run.h5")
        with h5py.File(Path(folder) / "run.h5") as record:
            assert list(record["steps"]["change"]) == [b"matrix", b"none", b"values", b"none", b"matrix"]


def hints():
    pairs = sp.kron(A, [[2, 1], [1, 2]]).tocsr()
    places = np.stack(np.divmod(np.arange(SIDE**2), SIDE), axis=1)
    for hint in ({"coordinates": places}, {"near_nullspace": np.tile(np.eye(2), (SIDE**2, 1)), "block_size": 2}):
        solver = amgscale.Solver(pairs, backend=BACKEND, **hint)
        assert np.linalg.norm(pairs @ solver.solve(np.ones(2 * SIDE**2)) - 1) < 1e-6
    with pytest.raises(amgscale.BadInput, match="a row for each 2 rows of A's 1800"):
        amgscale.Solver(pairs, coordinates=places[1:], backend=BACKEND)


def failures():
    for matrix, options, message in [
        (A, {"rtoll": 1}, "did you mean --rtol"),
        (A.toarray(), {}, "must be a sparse matrix"),
        (A[:, 1:], {}, "900 rows and 899 columns"),
        (1j * A, {}, "must be real"),
        (sp.triu(A), {}, "only one triangle is stored"),
    ]:
        with pytest.raises(ValueError, match=message):
            amgscale.Solver(matrix, backend=BACKEND, **options)
    with pytest.raises(amgscale.MachineError, match="out of host memory"):
        amgscale.Solver(A, backend="cpu", memory_limit=0.001)
    with amgscale.Solver(A, max_it=2, backend=BACKEND) as solver:
        with pytest.raises(amgscale.BadInput, match="each of 900 rows"):
            solver.solve(B[1:])
        with pytest.raises(amgscale.BadInput, match="is NaN"):
            solver.update(A * np.nan)
        with pytest.raises(amgscale.NotConverged, match="after 2 iterations") as caught:
            solver.solve(B)
        assert np.linalg.norm(A @ caught.value.x - B) == pytest.approx(solver.number("residual") * np.linalg.norm(B))
    with pytest.raises(amgscale.BadInput, match="closed"):
        solver.solve(B)


def alone():
    for check in (forms_of_a_matrix, steps, hints, failures):
        check()


def device():
    import cupy
    from cupyx.scipy.sparse import csr_matrix, linalg

    with cupy.cuda.Stream(non_blocking=True):
        solver = amgscale.Solver(csr_matrix(A), rtol=1e-10)
        assert (solver.text("backend"), solver.number("counters/assemble/h2d_bytes")) == ("cuda", 0)
        x = solver.solve(cupy.asarray(B))
        assert_solves(x.get(), A)
        solver.update(csr_matrix(NEXT))
        assert_solves(solver.solve(cupy.asarray(B), x).get(), NEXT)
        assert_solves(solver.solve(B), NEXT)
        assert solver.number("updates") == 1
        x, failed = linalg.cg(csr_matrix(NEXT), cupy.asarray(B), atol=0, maxiter=20, M=solver.aslinearoperator())
        assert not failed
        assert np.linalg.norm(NEXT @ x.get() - B) < 1e-4 * np.linalg.norm(B)


def divided():
    from mpi4py.MPI import COMM_WORLD as world

    rows = slice(*(rank**2 * SIDE**2 // world.size**2 for rank in (world.rank, world.rank + 1)))
    with amgscale.Solver(A[rows], world, rtol=1e-10, backend=BACKEND) as solver:
        assert solver.number("ranks") == world.size
        assert_solves(solver.solve(B[rows]), A, rows)
        with pytest.raises(amgscale.BadInput, match="b has the shape"):
            solver.solve(B[rows] if world.rank else B)
        solver.update(NEXT[rows])
        assert_solves(solver.solve(B[rows]), NEXT, rows)
        assert solver.number("updates") == 1

        wider = NEXT + sp.coo_array(([-0.001, -0.001], ([0, 2], [2, 0])), A.shape)  # on rank 0 only
        solver.update(wider.tocsr()[rows])
        assert_solves(solver.solve(B[rows]), wider, rows)


def mismatched():
    """The other MPI is loaded as mpi4py would load it, but not started."""
    other, constructor = sys.argv[3:]
    ctypes.CDLL(other, ctypes.RTLD_GLOBAL)
    communicator = None if constructor == "alone" else SimpleNamespace(py2f=lambda: 0)
    with pytest.raises(amgscale.MachineError, match=f"the program uses .*{other}, but .*libamgscale.* was built for"):
        amgscale.Solver(A, communicator, backend=BACKEND)


if __name__ == "__main__":
    {"alone": alone, "device": device, "divided": divided, "mismatched": mismatched}[sys.argv[1]]()
