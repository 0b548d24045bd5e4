"""Which runs share a curve, and what their efficiency is measured against."""

import json

import pytest
from amgstudy.errors import StudyError
from amgstudy.results import load
from amgstudy.results.plots.sizes import throughput_lines
from made_records import command, write, write_study


def test_weak_and_strong_efficiency_follow_their_definitions(tmp_path):
    for ranks, seconds in [(2, 1.0), (8, 1.25)]:
        write(tmp_path / f"weak{ranks}.h5", ranks, seconds)
    for ranks, seconds in [(4, 8.0), (16, 4.0)]:
        write(tmp_path / f"strong{ranks}.h5", ranks, seconds, options={"weak": False})
    rows = command("table", tmp_path, "--csv").rows
    assert [(row["kind"], row["ranks"], row["baseline"], float(row["efficiency"])) for row in rows] == [
        ("weak", "2", "2", 1.0),
        ("weak", "8", "2", 0.8),
        ("strong", "4", "4", 1.0),
        ("strong", "16", "4", 0.5),
    ]
    assert rows[0]["series"] != rows[2]["series"]


def test_a_strong_series_is_labelled_with_its_unknowns_a_rank(tmp_path):
    for ranks in (2, 16):
        write(tmp_path / f"{ranks}.h5", ranks, options={"weak": False}, summary={"unknowns": 4_000_000})
    assert load(tmp_path).configurations.series[0] == "4M unknowns (2M to 250k a rank)"


def test_what_a_record_does_not_say_is_empty(tmp_path):
    write(tmp_path / "a.h5", 1, 1.234567891234e-6, summary={"iterations": float("nan")})
    write(tmp_path / "b.h5", 2, summary={"iterations": 12, "unknowns": 2**33 + 1})
    first, second = command("table", tmp_path, "--csv").rows
    assert [first[name] for name in ("nodes", "gpu_aware", "unknowns", "iterations")] == [""] * 4
    assert (second["iterations"], second["unknowns"]) == ("12", str(2**33 + 1))
    first, second = json.loads(command("table", tmp_path, "--json").out)
    assert (first["iterations"], first["solve_seconds"], second["iterations"]) == (None, 1.234567891234e-6, 12)


def test_repeats_give_a_median_and_a_spread(tmp_path):
    for repeat, seconds in enumerate([1.0, 9.0, 2.0]):
        write(tmp_path / f"{repeat}.h5", 1, seconds, provenance={"job_id": str(repeat), "started": str(repeat)})
    row = load(tmp_path, tmp_path / "0.h5").configurations.squeeze(axis=0)
    assert (row.repeats, row.solve_seconds, row.solve_low_seconds, row.solve_high_seconds) == (3, 2.0, 1.0, 9.0)


@pytest.mark.parametrize(
    ("group", "name", "values", "shown"),
    [
        ("options", "gpu_aware", ["off", "on"], "GPU-aware on"),
        ("options", "rtol", [1e-10, 1e-6], "rtol 1e-06"),
        ("options", "an_option_of_a_later_release", [1, 2], "an_option_of_a_later_release 2"),
        ("provenance", "commit", ["abc", "def"], "commit def"),
        ("provenance", "mpi_version", ["4.1", "5.0"], "mpi_version 5.0"),
        ("provenance", "libraries", ["/a/libmpi.so", "/b/libmpi.so"], "mpi_library /b/libmpi.so"),
        ("provenance", "modules", [f"{'base/1:' * 9}mpich/8", f"{'base/1:' * 9}mpich/9"], "modules …9"),
        ("summary", "device", ["A100", "H100"], "H100"),
        ("environment", "UCX_TLS", ["rc", "tcp"], "UCX_TLS=tcp"),
    ],
)
def test_runs_that_differ_become_labelled_series(tmp_path, group, name, values, shown):
    for number, value in enumerate(values):
        for ranks in (1, 8):
            write(tmp_path / f"{number}-{ranks}.h5", ranks, 1 + number * (ranks - 1), **{group: {name: value}})
    table = load(tmp_path).configurations
    assert table.efficiency.tolist() == [1, 1, 1, 1 / 8]
    assert table.series.nunique() == 2
    assert table.series.iloc[-1] == shown


@pytest.mark.parametrize(("path", "shown"), [("/a/A.mtx", "/a/A.mtx"), ("/scratch" * 6 + "/A.mtx", "…A.mtx")])
def test_a_matrix_beside_model_problems_is_named(tmp_path, path, shown):
    for element in ("q1", "q2"):
        write(tmp_path / f"{element}.h5", 1, options={"element": element, "rhs": "sines"})
    write(tmp_path / "mine.h5", 1, options={"element": "q2", "rhs": "ones", "matrix": path})
    assert sorted(sorted(label.split(", ")) for label in load(tmp_path).configurations.series) == [
        ["element q1", "rhs sines"],
        ["element q2", "rhs sines"],
        [f"matrix {shown}", "rhs ones"],
    ]


def test_the_only_matrix_that_converged_is_named(tmp_path):
    write(tmp_path / "a.h5", 1, options={"weak": False, "matrix": "/a/A.mtx"}, summary={"unknowns": 100})
    write(tmp_path / "b.h5", 1, options={"weak": False, "matrix": "/a/B.mtx"}, status="not_converged")
    (row,) = command("table", tmp_path, "--csv").rows
    assert (row["series"], row["matrix"]) == ("100 unknowns, matrix /a/A.mtx", "/a/A.mtx")
    assert "Strong scaling: 100 unknowns, matrix /a/A.mtx" in command("table", tmp_path).out


def test_a_fallback_to_the_cpu_does_not_blame_the_node(tmp_path):
    """The node may have a GPU that the build or the peer cannot use."""
    write(tmp_path / "a.h5", 1, summary={"cpu_fallback": True})
    assert "--backend auto found no GPU that it could use" in " ".join(command("table", tmp_path).err.split())


def test_what_follows_from_the_rank_count_does_not_part_a_series(tmp_path):
    for ranks, nodes, grid in [(1, 1, "1,1,1"), (4, 1, "2,2,1"), (12, 2, "3,2,2"), (16, 2, "4,2,2")]:
        write(
            tmp_path / f"{ranks}.h5",
            ranks,
            options={"grid": grid},
            summary={"grid": grid, "nodes": nodes, "unknowns": 1000 * ranks - 7},
            provenance={"libraries": "/lib/libmpi.so" + "\n/lib/libfabric.so" * (nodes - 1)},
            environment={"CUDA_VISIBLE_DEVICES": str(ranks), "SLURM_CPU_BIND_LIST": str(ranks)},
        )
    assert load(tmp_path).configurations.series.tolist() == ["1k unknowns a rank"] * 4


def test_what_launchers_set_for_each_job_does_not_part_a_series(tmp_path):
    per_job = ["CUDA_VISIBLE_DEVICES", "SLURM_CPU_BIND", "SLURM_GPUS_ON_NODE", "FI_CXI_HWCOLL_ADDRS_PER_JOB"]
    per_count = ["OMP_NUM_THREADS", "MV2_COMM_WORLD_SIZE", "OMPI_MCA_rmaps_base_mapping_policy"]
    unbound = {"OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_mpi_yield_when_idle": "1"}
    for job, ranks in enumerate([1, 1, 8, 8]):
        environment = dict.fromkeys(per_job, str(job)) | dict.fromkeys(per_count, str(ranks))
        write(tmp_path / f"{job}.h5", ranks, environment=environment | (unbound if ranks > 1 else {}))
    table = load(tmp_path).configurations
    assert (table.series.nunique(), table.repeats.tolist()) == (1, [2, 2])


@pytest.mark.parametrize("name", ["OMPI_MCA_hwloc_base_binding_policy", "SLURM_GPU_BIND"])
def test_one_rank_count_bound_in_two_ways_is_not_taken_for_repeats(tmp_path, name):
    for ranks in (1, 8):
        write(tmp_path / f"bound{ranks}.h5", ranks)
        write(tmp_path / f"unbound{ranks}.h5", ranks, environment={name: "none"})
    assert load(tmp_path).configurations.series.tolist() == [f"{name} unset"] * 2 + [f"{name}=none"] * 2
    assert load(tmp_path, ignore=name).configurations.repeats.tolist() == [2, 2]


def test_one_rank_count_laid_out_in_two_ways_is_not_taken_for_repeats(tmp_path):
    for grid in ("4,1,1", "2,2,1"):
        write(tmp_path / "grids" / f"{grid}.h5", 4, summary={"grid": grid})
    assert load(tmp_path / "grids").configurations.grid.tolist() == ["4,1,1", "2,2,1"]

    for ranks, nodes in [(4, 1), (8, 2), (16, 4), (8, 1), (16, 2)]:
        write(tmp_path / "nodes" / f"{ranks}-{nodes}.h5", ranks, summary={"nodes": nodes})
    table = load(tmp_path / "nodes").configurations
    assert table.groupby("series").ranks.agg(list).to_dict() == {
        "ranks_per_node 4": [4, 8, 16],
        "ranks_per_node 8": [8, 16],
    }


def test_imported_runs_never_join_ours(tmp_path):
    write(tmp_path / "ours.h5", 1)
    for ranks in (8, 64):
        write(tmp_path / f"log{ranks}.h5", ranks, status="imported", options={"solver": "petsc"})
    table = load(tmp_path).configurations
    assert list(zip(table.solver, table.baseline, strict=True)) == [("amgscale", 1), ("petsc", 8), ("petsc", 8)]


@pytest.mark.parametrize(
    ("swept", "shown"),
    [
        ({"env": {"NOT_RECORDED": "1"}}, "NOT_RECORDED=1"),
        ({"executable": "b"}, "executable b"),
        ({"modules": ["mpich/9"]}, "study_modules mpich/9"),
        ({"options": {"gpu-aware": "auto"}}, "asked_gpu_aware auto"),
    ],
)
def test_what_a_study_sweeps_parts_series_even_if_the_records_look_alike(tmp_path, swept, shown):
    cases = [{"ranks": ranks, "seconds": 1.0, **variant} for ranks in (1, 2) for variant in ({}, swept)]
    table = load(write_study(tmp_path, cases)).configurations
    assert table.repeats.tolist() == [1] * 4
    assert shown in table.series.tolist()


def test_a_study_gives_the_baseline_and_hides_superseded_records(tmp_path):
    cases = [{"ranks": ranks, "seconds": seconds} for ranks, seconds in [(1, 4.0), (2, 4.0), (8, 2.0)]]
    write_study(tmp_path, cases, kind="strong", baseline=2)
    write(tmp_path / "superseded" / "old" / "case0.h5", 1)
    assert load(tmp_path).configurations.efficiency.tolist() == [2, 1, 0.5]
    assert load(tmp_path / "records").configurations.efficiency.tolist() == [2, 1, 0.5]
    assert load(tmp_path, baseline=1).configurations.efficiency.tolist() == [1, 0.5, 0.25]


def test_a_missing_baseline_is_reported_and_not_replaced(tmp_path):
    write_study(tmp_path, [{"ranks": 1}, {"ranks": 2, "seconds": 1.0}, {"ranks": 4, "seconds": 2.0}])
    printed = command("table", tmp_path, "--csv")
    assert [(row["baseline"], row["efficiency"]) for row in printed.rows] == [("1", "")] * 2
    assert "baseline of 1 rank is missing; --baseline 2" in printed.err
    assert "left out until they finish: 1 planned" in printed.err
    assert load(tmp_path).failures.path.tolist() == [str(tmp_path / "records" / "case0.h5")]
    assert [row["efficiency"] for row in command("table", tmp_path, "--csv", "--baseline", 2).rows] == ["1.0", "0.5"]


def test_a_failed_run_is_listed_and_stays_the_baseline(tmp_path):
    write(tmp_path / "1.h5", 1, status="not_converged", message="not converged: the residual is 1e-3")
    write(tmp_path / "2.h5", 2)
    write(tmp_path / "4.h5", 4, status="started")
    results = load(tmp_path)
    assert results.failures.state.tolist() == ["not converged", "started"]
    assert results.failures.cause[0] == "the residual is 1e-3"
    assert results.configurations.ranks.tolist() == [2]
    assert results.configurations.efficiency.isna().all()


def test_a_rebuild_between_rank_counts_is_named_and_can_be_overlooked(tmp_path):
    write(tmp_path / "1.h5", 1, 1.0, provenance={"commit": "abc"}, summary={"unknowns": 15**3})
    write(tmp_path / "8.h5", 8, 2.0, provenance={"commit": "def"}, summary={"unknowns": 31**3})
    printed = command("table", tmp_path, "--csv")
    assert (printed.rows[1]["series"], printed.rows[1]["efficiency"]) == ("3.72k unknowns a rank, commit def", "")
    assert "differs in commit" in printed.err
    assert command("table", tmp_path, "--csv", "--ignore", "commit").rows[1]["efficiency"] == "0.5"


def test_where_selects_by_any_setting(tmp_path):
    for refine in (4, 5, 6):
        write(tmp_path / f"{refine}.h5", 1, options={"refine": refine, "gpu_aware": "on"})
    conditions = ["--where", "refine=4", "--where", "refine=6", "--where", "GPU-aware=ON", "--where", "rtol=1e-8"]
    assert [row["refine"] for row in command("table", tmp_path, "--csv", *conditions).rows] == ["4", "6"]
    assert load(tmp_path, where={"refine": 5}).runs.refine.tolist() == [5]
    with pytest.raises(StudyError, match="did you mean refine"):
        load(tmp_path, where={"refin": 5})
    with pytest.raises(StudyError, match="no run has refine = 7; the runs have refine = 4, 5 or 6"):
        load(tmp_path, where={"refine": 7})


def test_where_takes_files_and_switches_as_a_study_spells_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "1.h5", 1, options={"matrix": f"{tmp_path}/in/A.mtx", "rhs": "/x/b.mtx", "gpu_aware": "on"})
    write(tmp_path / "2.h5", 2, options={"matrix": "/x/AA.mtx", "rhs": "ones", "gpu_aware": "off", "audit": True})
    write(tmp_path / "4.h5", 4, options={"gpu_aware": "unchecked"})
    for ranks, conditions in {
        "1": ["matrix=A.mtx", "matrix=in/A.mtx", "matrix=in/../in/A.mtx", "rhs=b.mtx", "gpu_aware=true"],
        "2": ["matrix=/x/AA.mtx", "rhs=ones", "gpu-aware=false", "audit=on"],
        "4": ["matrix=", "gpu_aware=unchecked"],
    }.items():
        for condition in conditions:
            assert [row["ranks"] for row in command("table", ".", "--csv", "--where", condition).rows] == [ranks]
    with pytest.raises(StudyError, match=r"no run has rhs = y/b.mtx; the runs have rhs = /x/b.mtx, ones or unset"):
        load(".", where={"rhs": "y/b.mtx"})


@pytest.mark.parametrize(
    ("summary", "caveat"),
    [
        ({"shared_gpu": True}, "ranks share a GPU"),
        ({"oversubscribed": True}, "ranks share cores"),
    ],
)
def test_shared_hardware_is_marked_and_taints_what_is_measured_against_it(tmp_path, summary, caveat):
    write(tmp_path / "1.h5", 1)
    write(tmp_path / "2.h5", 2, summary=summary)
    assert [row["caveat"] for row in command("table", tmp_path, "--csv").rows] == ["", caveat]
    assert f"No evidence of scaling: {caveat}" in command("table", tmp_path).out
    assert load(tmp_path, baseline=2).configurations.caveat[0] == f"in the baseline {caveat}"


def test_times_that_include_checks_of_messages_are_marked(tmp_path):
    for ranks in (1, 2):
        for checked in (False, True):
            write(tmp_path / f"{ranks}-{checked}.h5", ranks, options={"verify_halos": checked})
    caveat = "the times include the checks of --verify-halos"
    assert [row["caveat"] for row in command("table", tmp_path, "--csv").rows] == ["", "", caveat, caveat]
    assert f"No evidence of scaling: {caveat}" in command("table", tmp_path).out


def test_an_imported_run_that_did_not_converge_is_marked(tmp_path):
    write(tmp_path / "log.h5", 1, status="imported", notes={"not_converged": "2 of the solves did not converge."})
    assert load(tmp_path).configurations.caveat[0] == "some solves did not converge"


def test_throughput_joins_sizes_but_not_variants(tmp_path):
    for element, cost in [("q1", 1), ("q2", 2)]:
        for refine in (6, 7, 8):
            options, summary = {"element": element, "refine": refine, "weak": False}, {"unknowns": 8**refine}
            write(
                tmp_path / f"{element}-{refine}.h5", 1, 2e-3 + cost * 4e-9 * 8**refine, options=options, summary=summary
            )
    lines = throughput_lines(load(tmp_path).curves)
    assert [(line.label, len(line.points), line.ends) for line in lines] == [
        (f"1 rank, element {element}", 3, ("262k unknowns", "16.8M")) for element in ("q1", "q2")
    ]
