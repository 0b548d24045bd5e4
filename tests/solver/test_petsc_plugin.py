"""-pc_type amgscale, in PETSc programs that do not know of it."""

import re

import h5py
import pytest
from harness import BUILD, launch

PLUGIN = BUILD / "libamgscale_petsc.so"
pytestmark = pytest.mark.skipif(not PLUGIN.exists(), reason="this build has no PETSc")
METHOD = ["-ksp_type", "cg", "-ksp_norm_type", "unpreconditioned", "-ksp_rtol", "1e-7"]


def truss(*words, ranks=1):
    chosen = ["-dll_append", PLUGIN, "-pc_type", "amgscale", "-pc_amgscale_coarse_rows", "40"]
    return launch([BUILD / "tests" / "petsc_steps", *chosen, *METHOD, *words], ranks)


def iterations(done):
    assert done.returncode == 0, done.stdout + done.stderr
    steps = re.findall(r"^iterations (\d+) residual (\S+)$", done.stdout, re.MULTILINE)
    assert len(steps) == 3
    assert max(float(residual) for _, residual in steps) < 2e-7
    return [int(count) for count, _ in steps]


def test_hints_changed_values_the_view_and_the_record(tmp_path):
    plain = iterations(truss())
    done = truss("-hint", "modes", "-ksp_view", "-pc_amgscale_out", tmp_path / "run.h5", "-options_left", ranks=3)
    hinted = iterations(done)
    assert max(hinted) < 0.7 * min(plain)
    for line in ("type: amgscale", "block-size 2", "unknowns 960,", "set-ups 1, updates of values 2, solves 3"):
        assert line in done.stdout
    assert "There are no unused options" in done.stdout
    with h5py.File(tmp_path / "run.h5") as record:
        assert list(record["steps"]["iterations"]) == hinted
        assert list(record["steps"]["change"]) == [b"matrix", b"values", b"values"]
        assert (record["options"].attrs["coarse_rows"], record["summary"].attrs["ranks"]) == (40, 3)

    again = truss("-pc_amgscale_out", tmp_path / "run.h5")
    assert (again.returncode != 0, "iterations" in again.stdout) == (True, False)
    assert "run.h5 exists; -pc_amgscale_overwrite replaces it" in again.stderr

    blocks = truss(
        "-hint", "coordinates", "-mat_type", "baij", "-pc_amgscale_backend", "emulated", "-ksp_view", ranks=2
    )
    assert iterations(blocks) == pytest.approx(hinted, abs=2)
    assert "back end emulated" in blocks.stdout
    assert "set-ups 1, updates of values 2" in blocks.stdout


@pytest.mark.parametrize("ranks", [1, 2])
def test_matrices_and_vectors_stay_on_the_gpu(cuda, ranks):
    if "Unknown Mat type" in truss("-mat_type", "aijcusparse", "-lines", "2").stderr:
        pytest.skip("this PETSc was built without CUDA")
    words = ["-hint", "modes", "-use_gpu_aware_mpi", int(cuda["gpu_aware"] == "on"), "-ksp_view", "-log_view"]
    words += [word for name, value in cuda.items() for word in (f"-pc_amgscale_{name}", value)]
    done = truss("-mat_type", "aijcusparse", *words, ranks=ranks)
    assert iterations(done) == pytest.approx(iterations(truss(*words, ranks=ranks)), abs=1)
    assert "back end cuda" in done.stdout
    assert "set-ups 1, updates of values 2" in done.stdout
    # The last columns are the count and size of PETSc's copies to the GPU, those of its copies back, and a share.
    events = {line.split()[0]: line.split() for line in done.stdout.splitlines() if line.startswith("PC")}
    assert [float(events["PCApply"][column]) for column in (-5, -3)] == [0, 0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-spoil"], "amgscale: the diagonal entry (959, 959) is"),
        (["-pc_amgscale_coarsening", "fine"], "amgscale: --coarsening takes auto, aggregation or classical"),
    ],
)
def test_failures_are_errors_of_petsc_with_our_message(words, message):
    done = truss(*words)
    assert done.returncode != 0
    assert message in done.stderr
