"""The kinds of matrix that users bring: stretched, rough, unordered, unsymmetric, graphs and systems."""

import hard_cases
import numpy as np
import oracle
import pytest
import scipy.sparse as sp
from graph_growth import power_law
from hard_systems import noise
from harness import BUILD, amgscale, launch, solve
from matrix_files import laplacian, market_array, partitions, petsc, solve_files

BEAM_ROWS = 1500


def table(values):
    return market_array(*values.shape, values.T.ravel())


@pytest.fixture
def run(tmp_path):
    """Solves each case in one job, and has SciPy check the answers. A case is a matrix and its options."""
    jobs = iter(range(100))

    def solve_all(cases, ranks=1, env=None, **machine):
        (folder := tmp_path / str(next(jobs))).mkdir()
        files = {name: {"matrix": petsc(a), "dump": True, **options} for name, (a, options) in cases.items()}
        found = solve_files(folder, files, ranks, env, **machine or {"backend": "cpu"})
        for name, (a, _) in cases.items():
            assert found[name].get("outcome") == "converged", found[name]
            assert oracle.residual(a, np.ones(a.shape[0]), oracle.read(folder / name, "x")) <= 1.01e-8
        return found

    return solve_all


def iterations(found):
    return {name: each["iterations"] for name, each in found.items()}


def assert_same_hierarchies(found, expected):
    for name in expected:
        assert found[name]["level_nonzeros"] == expected[name]["level_nonzeros"], name
        assert abs(found[name]["iterations"] - expected[name]["iterations"]) <= 1, name


def graph_laplacian(first, second, weights):
    """With the first node grounded."""
    links = sp.coo_matrix((weights, (first, second)), [max(*first, *second) + 1] * 2)
    return sp.csr_matrix(sp.csgraph.laplacian((links + links.T).tocsr()))[1:, 1:]


def grown_graph(nodes, links):
    """Each node links to earlier ones, which it picks in proportion to their links."""
    random, ends = np.random.default_rng(3), [0, 1]
    for node in range(2, nodes):
        ends += [end for pick in random.integers(len(ends), size=links) for end in (node, ends[pick])]
    return graph_laplacian(ends[::2], ends[1::2], np.ones(len(ends) // 2))


def rough_grid(n):
    links = sp.triu(laplacian(n, 2), 1).tocoo()
    return graph_laplacian(links.row, links.col, 10 ** np.random.default_rng(4).uniform(0, 4, links.nnz))


def beam_cases():
    a, xyz = hard_cases.beam(BEAM_ROWS), hard_cases.beam_coordinates(BEAM_ROWS)
    rotations = [np.cross(axis, xyz).ravel() for axis in np.eye(3)]
    modes = np.column_stack([np.tile(np.eye(3), (len(xyz), 1)), *rotations])
    hints = {
        "none": {},
        "fields": {"block_size": 3},
        "blocks": {"block_size": 6},
        "coordinates": {"coordinates": table(xyz)},
        "far": {"coordinates": table(xyz + 5e6)},
        "modes": {"near_nullspace": table(modes), "block_size": 3},
        "repeated": {"near_nullspace": table(modes[:, [*range(6), 0]]), "block_size": 3},
    }
    return {name: (a, {"coarse_rows": 30, "rank_rows": 20, **each}) for name, each in hints.items()}


def test_stretched_elements(run):
    matrices = {name: hard_cases.CASES[name](4000) for name in ("boundary-layer", "thin-plate", "rotated")}
    for coarsening in ("auto", "classical"):
        cases = {name: (a, {"coarsening": coarsening}) for name, a in matrices.items()}
        assert max(iterations(run(cases)).values()) <= 42


def test_strength_is_an_option(run):
    a = sp.kronsum(laplacian(40, 1), 0.1 * laplacian(40, 1))
    for coarsening in ("aggregation", "classical"):
        found = run({str(x): (a, {"strength": x, "coarsening": coarsening}) for x in (0.05, 0.5)})
        assert found["0.05"]["level_nonzeros"][1] != found["0.5"]["level_nonzeros"][1]


def test_rough_coefficients_get_classical_coarsening(run):
    found = run({name: (rough_grid(60), {"coarsening": name}) for name in ("auto", "classical", "aggregation")})
    assert found["auto"]["level_nonzeros"] == found["classical"]["level_nonzeros"]
    assert found["auto"]["iterations"] <= min(18, found["aggregation"]["iterations"] / 2)


def test_graphs_without_geometry_keep_a_small_hierarchy(run):
    graphs = {"tree": grown_graph(8000, 1), "power law": grown_graph(8000, 3)}
    found = run({name: (a, {}) for name, a in graphs.items()})
    for each in found.values():
        assert sum(each["level_nonzeros"]) < 2.5 * each["nonzeros"]
        assert each["iterations"] <= 33
    assert_same_hierarchies(run({name: (a, {}) for name, a in graphs.items()}, 3), found)


def with_hubs(side, hubs, others):
    """A grid whose nodes have four light links to hubs, and `others` nodes that have only eight such links."""
    grid, random = sp.triu(laplacian(side, 2), 1).tocoo(), np.random.default_rng(5)
    nodes = side**2 + others
    spokes = np.concatenate([np.repeat(np.arange(side**2), 4), np.repeat(np.arange(side**2, nodes), 8)])
    ends = nodes + np.concatenate([random.permutation(hubs)[:4] for _ in range(len(spokes) // 4)])
    weights = np.append(np.ones(grid.nnz), np.full(len(spokes), 0.1))
    return graph_laplacian(np.append(grid.row, spokes), np.append(grid.col, ends), weights)


@pytest.mark.parametrize(("ranks", "others"), [(1, 0), (3, 500)])
def test_p_leaves_out_no_hub_and_no_row_that_has_only_hubs(backend, ranks, others, tmp_path):
    """Otherwise P cannot reproduce a constant. CG then meets a small eigenvalue, and meets it again in fp32."""
    a = with_hubs(60, 30, others)
    assert np.diff(a.indptr)[-30:].min() > 20 * a.nnz / a.shape[0]
    (tmp_path / "a").write_bytes(petsc(a))
    solve(ranks, matrix=tmp_path / "a", dump=tmp_path, **backend)
    assert oracle.read(tmp_path, "P0").sum(axis=1).min() > 0.5


def test_a_power_law_graph_takes_the_iterations_of_double(run, fast):
    a = power_law(200_000)
    found = iterations(run({name: (a, {"precision": name}) for name in ("mixed", "double")}, **fast))
    assert found["mixed"] == found["double"] <= 13


def test_a_random_graph_takes_memory_in_proportion_to_its_links(tmp_path):
    """Its smoothed coarse matrix would have 15 times its entries, and is never made."""
    nodes, random = 80_000, np.random.default_rng(1)
    first = np.concatenate([np.arange(nodes - 1), random.integers(nodes, size=4 * nodes)])
    second = np.concatenate([np.arange(1, nodes), random.integers(nodes, size=4 * nodes)])
    a = graph_laplacian(first, second, np.ones(len(first)))
    (tmp_path / "a.bin").write_bytes(petsc(a))
    found = solve(matrix=tmp_path / "a.bin", backend="cpu", iterations=1, memory_limit=int(200e-6 * a.nnz))
    assert found["levels"][0]["coarsening"] == "plain aggregation"


def test_convection(run, backend):
    along = sp.diags([-1.1, 2.1, -1], [-1, 0, 1], (60, 60))
    cases = {name: (sp.kronsum(along, along), {"ksp": "gmres", "coarsening": name}) for name in ("auto", "classical")}
    assert max(iterations(run(cases, 2, **backend)).values()) <= 22


def test_hints_speed_up_elasticity_in_either_precision(run):
    cases = beam_cases()
    mixed, double = (iterations(run(cases, backend="cpu", precision=name)) for name in ("mixed", "double"))
    assert mixed == pytest.approx(double, rel=0.1)
    assert max(mixed[name] for name in ("coordinates", "far", "modes", "repeated")) <= 28
    assert 28 < mixed["none"] == mixed["fields"] <= 45


def test_a_system_without_its_rotations_takes_the_iterations_of_double(run, fast):
    """With the cycle's vectors in fp32, this beam takes a third more."""
    a = hard_cases.elasticity([np.linspace(0, 16, 33), *[np.linspace(0, 1, 3)] * 2])
    translations = table(np.tile(np.eye(3), (a.shape[0] // 3, 1)))
    hints = {"none": {}, "scalar": {"block_size": 1}, "translations": {"near_nullspace": translations, "block_size": 3}}
    cases = {name: (a, each) for name, each in hints.items()}
    mixed, double = run(cases, 2, **fast), run(cases, backend="cpu", precision="double")
    assert iterations(mixed) == pytest.approx(iterations(double), rel=0.03)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_hypres_beam_takes_the_iterations_of_double(fast, ranks, shared_data, tmp_path):
    matrix = shared_data / "matrices" / "hypre_beam_hex" / "A.IJ"
    cases = {name: {"matrix": matrix, "precision": name} for name in ("mixed", "double")}
    found = solve_files(tmp_path, cases, ranks, **fast)
    assert {each["outcome"] for each in found.values()} == {"converged"}
    assert found["mixed"]["iterations"] == found["double"]["iterations"] <= 20


@pytest.mark.parametrize(("length", "storage"), [(4, "fixed16"), (100, "fp32")])
def test_a_slender_beam_gets_the_storage_that_it_can_bear(fast, length, storage, tmp_path):
    axes = [np.linspace(0, length, 4 * length + 1), *[np.linspace(0, 1, 5)] * 2]
    a = hard_cases.elasticity(axes)
    files = {"matrix": petsc(a), "rhs": petsc(noise(a.shape[0])), "coordinates": table(hard_cases.free_nodes(axes))}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    options = {name: tmp_path / name for name in files} | {"rtol": 1e-6, "coarse_rows": 100}
    mixed, double = solve(2, **options, **fast), solve(precision="double", backend="cpu", **options)
    assert {level["a_format"].split()[1] for level in mixed["levels"][:-1]} == {storage}
    assert mixed["iterations"] == pytest.approx(double["iterations"], rel=0.1)


def test_a_system_has_one_hierarchy_on_any_ranks(run, backend):
    cases = {name: case for name, case in beam_cases().items() if name in ("none", "blocks", "coordinates")}
    expected = run(cases)
    assert_same_hierarchies(run(cases, 3, reorder="on", **backend), expected)
    if backend["backend"] == "cpu" and "graph" in partitions():
        assert_same_hierarchies(run(cases, 4, partition="graph", **backend), expected)


@pytest.mark.parametrize("ranks", [1, 3])
def test_reordering_changes_only_rounding(run, backend, ranks):
    a = hard_cases.tets(2000)
    cases = {ksp: (a, {"ksp": ksp}) for ksp in ("cg", "pipecg", "gmres")} | {
        "classical": (a, {"coarsening": "classical"})
    }
    assert_same_hierarchies(run(cases, ranks, reorder="on", **backend), run(cases, reorder="off", backend="cpu"))


def test_a_dump_is_in_the_given_order(tmp_path):
    solve(2, element="q1", refine=3, order="random", reorder="on", coarse_rows=20, backend="cpu", dump=tmp_path)
    oracle.assert_galerkin(*oracle.hierarchy(tmp_path))


def test_only_a_poor_order_is_replaced(tmp_path):
    cases = {order: {"order": order} for order in ("natural", "random")}
    found = solve_files(tmp_path, cases, element="fd7", cells="3,3,3", refine=4, rtol=0.1, backend="cpu")
    assert [each["reordered"] for each in found.values()] == [False, True]


def test_teams_of_many_lanes(run):
    cases = {
        "system": (
            hard_cases.beam(100),
            {"precision": "double", "coordinates": table(hard_cases.beam_coordinates(100))},
        ),
        "classical": (rough_grid(12), {"coarsening": "classical", "ksp": "gmres", "coarse_rows": 10}),
    }
    found = run(cases, 1, {"AMGSCALE_EMULATED_LANES": 8}, backend="emulated", reorder="on")
    assert_same_hierarchies(found, run(cases))


LARGE = {"element": "q1", "cells": "7,7,7", "refine": 3, "rhs": "ones", "coefficient": "random", "contrast": 10}


def test_a_large_matrix_iterates_in_fp32_to_a_true_fp64_residual(fast, tmp_path):
    cases = {name: {"precision": name, "rtol": 1e-11} for name in ("mixed", "double")}
    mixed, double = solve_files(tmp_path, cases, 2, **LARGE, **fast).values()
    assert (mixed["narrow"], double["narrow"]) == (True, False)
    assert (mixed["outcome"], mixed["iterations"]) == ("converged", pytest.approx(double["iterations"], abs=1))
    assert mixed["residual"] <= 1e-11


def test_fp32_costs_no_iterations_where_the_coefficient_jumps(fast, tmp_path):
    """The error's energy falls much faster than the residual, and meets fp32's rounding first."""
    problem = {**LARGE, "coefficient": "checkerboard", **fast}
    cases = {
        f"{contrast}-{name}": {"contrast": contrast, "precision": name}
        for contrast in (1e10, 1e16)
        for name in ("mixed", "double")
    }
    del problem["contrast"]
    found = list(solve_files(tmp_path, cases, **problem).values())
    assert [each["outcome"] for each in found] == ["converged"] * 4
    assert [each["was_narrow"] for each in found] == [True, False] * 2
    assert found[0]["narrow"]
    for mixed, double in (found[:2], found[2:]):
        assert mixed["iterations"] == pytest.approx(double["iterations"], rel=0.1)


def test_entries_beyond_fp32_go_back_to_fp64(tmp_path):
    a = 1e60 * sp.csr_matrix(sp.kronsum(laplacian(120, 2), sp.csr_matrix(np.eye(16) * 16 - 1)))
    (found,) = solve_files(
        tmp_path, {"case": {"matrix": petsc(a), "rhs": petsc(noise(a.shape[0]))}}, backend="cpu"
    ).values()
    assert (found["outcome"], found["narrow"], found["was_narrow"]) == ("converged", False, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"block_size": 5}, "12 rows cannot be divided into nodes of 5"),
        ({"coordinates": np.ones((5, 2))}, "the table has 5 rows, but needs one for each node"),
        ({"coordinates": np.ones((3, 4))}, "1, 2 or 3 columns"),
        ({"coordinates": np.ones((3, 3))}, "4 rows a node are not the displacements"),
        ({"coordinates": np.ones((4, 3)), "block_size": 2}, "one for each 2 rows"),
        ({"near_nullspace": np.ones((4, 3))}, "one for each row"),
        ({"near_nullspace": np.ones((12, 13))}, "at most 12 vectors"),
        ({"near_nullspace": np.full((12, 1), np.nan)}, "finite"),
        ({"near_nullspace": np.ones((12, 1)), "coordinates": np.ones((12, 1))}, "not both"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_hints_are_refused(tmp_path, options, cause):
    (tmp_path / "a").write_bytes(petsc(laplacian(12, 1)))
    files = {name: tmp_path / name for name, value in options.items() if name != "block_size"}
    for name, path in files.items():
        path.write_bytes(table(options[name]))
    done = amgscale("solve", matrix=tmp_path / "a", backend="cpu", **options | files)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_an_application_gives_hints():
    if not (BUILD / "libamgscale.so.1").exists():
        pytest.skip("this build has no shared library")
    done = launch([BUILD / "tests" / "client_hints"], 2)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
