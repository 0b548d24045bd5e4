"""The peers' defaults on a GPU, on the systems that once misled or broke them."""

import oracle
import pytest
from hard_systems import noise, penalised, walled_box, with_identity_rows
from harness import solve
from matrix_files import petsc
from test_hard_systems import direct_error
from test_peers import lacks_cuda, need


@pytest.fixture(params=["hypre", "petsc", "amgx"])
def peer(request, cuda):
    if lacks_cuda(need(request.param)):
        pytest.skip(f"this {request.param} was built without CUDA")
    return {"solver": request.param, **cuda}


@pytest.mark.parametrize("cuda", ["cuda-off"], indirect=True)
def test_a_penalty_a_negative_sign_and_kept_columns(peer, tmp_path):
    others = [-walled_box(60)[1:, 1:], with_identity_rows(60)]
    for a, b in [penalised(60, 1e30), *((a, noise(a.shape[0])) for a in others)]:
        (path := tmp_path / "system").write_bytes(petsc(a) + petsc(b))
        run = solve(matrix=path, rhs=path, dump=tmp_path, overwrite=True, **peer)
        x = oracle.read(tmp_path, "x")
        assert run["iterations"] > 3  # so it was no direct solve
        assert oracle.residual(a, b, x) <= 1e-8
        assert direct_error(a, b, x) <= 1e-6


@pytest.mark.parametrize("cuda", ["cuda-off"], indirect=True)
def test_the_smoother_converges_on_stretched_elements(peer):
    assert solve(element="q1", refine=5, coefficient="anisotropic", **peer)["status"] == "converged"
