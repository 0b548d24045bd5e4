"""The record, the summaries and repeating a run."""

import json
import shlex
import subprocess

import h5py
import numpy as np
import pytest
from harness import BUILD, HUNG_SECONDS, LAUNCHER, PROGRAM, amgscale, launch, on_gpu, on_host, solve

SMALL = {"element": "fd7", "refine": 4, "coarse_rows": 50}


def test_the_record_holds_the_summary(machine, tmp_path):
    run = solve(2, out=tmp_path / "run.h5", solves=3, **SMALL, **machine)
    assert [path.name for path in tmp_path.iterdir()] == ["run.h5"]
    with h5py.File(tmp_path / "run.h5") as record:
        assert (record.attrs["format_version"], record.attrs["status"], record.attrs["exit_status"]) == (
            1,
            "converged",
            0,
        )
        assert dict(record["summary"].attrs) == {
            name: value for name, value in run.items() if name not in ("status", "message", "notes", "levels")
        }
        assert run["gpu_aware"] == (machine.get("gpu_aware") == "on")
        assert run["is_gpu"] == on_gpu(machine)
        assert run["solve_seconds"] == np.median(record["solve_seconds"][:].max(axis=0))
        assert record["solve_seconds"].shape == (2, 3)
        assert run["peak_host_bytes"] == record["rank_results"]["peak_host_bytes"].max()
        assert (run["peak_device_bytes"] > 12 * run["nonzeros"] / 2) != on_host(machine)

        history = record["residual_history"][:]
        assert (len(history), history[0]) == (run["iterations"] + 1, 1)
        assert history[-1] == pytest.approx(run["residual"], rel=1e-3)

        counters = record["counters/solve"][:]
        for level in run["levels"]:
            rows = counters[counters["level"] == level["level"]]
            assert level["message_bytes"] == rows["message_bytes"].sum()
            for name in ("reductions", "seconds"):
                assert level[name] == pytest.approx(max(rows[name][rows["rank"] == rank].sum() for rank in (0, 1)))
            assert level["seconds"] > 0
        profiled = record["rank_results"]["solve_profiled_seconds"][0]
        assert counters["seconds"][counters["rank"] == 0].sum() <= 1.001 * profiled

        ranks = record["ranks"][:]
        assert list(ranks["grid_x"]) == [0, 1]
        assert all(ranks["host"])
        assert all(ranks["cpu_mask"])
        assert all(uuid.startswith(b"GPU-") == run["is_gpu"] for uuid in ranks["gpu_uuid"])
        assert (
            run["shared_gpu"] == (run["is_gpu"] and len(set(ranks["gpu_uuid"])) == 1) == ("shared_gpu" in run["notes"])
        )


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_standing_job_of_the_tests_gives_what_a_new_one_gives(tmp_path, ranks):
    def results(env):
        run = solve(ranks, env, backend="emulated", **SMALL)
        return run["residual"], run["peak_device_bytes"], [(x["flops"], x["messages"]) for x in run["levels"]]

    solve(ranks, status=3, backend="cpu", refine=2, pc="none", max_it=1, out=tmp_path / "two\nlines")
    assert [path.name for path in tmp_path.iterdir()] == ["two\nlines"]
    assert results(None) == results({})


def test_provenance(tmp_path):
    env = {"UCX_EXAMPLE": "kept", "FI_EXAMPLE_TOKEN": "hidden", "PRIVATE": "hidden", "SLURM_JOB_ID": "42"}
    env |= {"LOADEDMODULES": "gcc/12:cuda/13", "OMPI_MCA_plm": "rsh", "OMPI_MCA_ras": "^slurm"}
    env["UCX_WARN_UNUSED_ENV_VARS"] = "n"  # it would warn on standard output
    out = tmp_path / "it's a run.h5"
    solve(env=env, out=out, refine=1, backend="cpu")
    assert b"hidden" not in out.read_bytes()
    with h5py.File(out) as record:
        facts = record["provenance"].attrs
        assert record["provenance/environment"].attrs["UCX_EXAMPLE"] == "kept"
        assert (facts["job_id"], facts["modules"]) == ("42", "gcc/12:cuda/13")
        assert str(out) in shlex.split(facts["command_line"])
        assert "libmpi" in facts["libraries"]
        assert facts["commit"]
        assert facts["c_compiler"]
        left_to_set_up = {name for name, value in record["options"].attrs.items() if value == "auto"}
        assert left_to_set_up == {"coarsening", "reorder"}
        described = json.loads(amgscale("info", "--json").stdout)["options"]
        assert set(record["options"].attrs) == {name.replace("-", "_") for name in described}


def test_settings_are_recorded_and_secrets_are_not(tmp_path):
    settings = {"FI_CXI_PROV_KEY_CACHE": "1", "PSM3_FLOW_CREDITS": "64", "NCCL_IB_HCA": "mlx5_0:1,mlx5_1:1"}
    secrets = {"FI_CXI_APIKEY": "hunter2", "NCCL_PASS": "hunter2", "MPICH_AUTH_KEY": "hunter2"}
    mixed = {
        "FI_PROXY": ("http://me:hunter2/@x@proxy:3128/a", "http://(hidden)@proxy:3128/a"),
        "FI_RELAY": ("me:hunter2@proxy:3128", "(hidden)@proxy:3128"),
        "FI_SERVER": ("https://host/?mode=1&token=hunter2&b=2", "https://host/?mode=1&token=(hidden)&b=2"),
    }
    env = settings | secrets | {name: given for name, (given, _) in mixed.items()}
    solve(env=env, out=tmp_path / "run.h5", refine=1, backend="cpu")
    assert b"hunter2" not in (tmp_path / "run.h5").read_bytes()
    with h5py.File(tmp_path / "run.h5") as record:
        recorded = {name: value for name, value in record["provenance/environment"].attrs.items() if name in env}
    assert recorded == settings | {name: shown for name, (_, shown) in mixed.items()}


def test_a_record_repeats_its_run(machine, tmp_path):
    options = {"coefficient": "random", "contrast": 12.3456789012345, "rtol": 1e-6, "weak": True, **SMALL, "refine": 3}
    first = solve(2, out=tmp_path / "run.h5", **options, **machine)
    before = (tmp_path / "run.h5").read_bytes()
    again = solve(2, config=tmp_path / "run.h5")
    assert [again[name] for name in ("residual", "backend", "gpu_aware")] == [
        first[name] for name in ("residual", "backend", "gpu_aware")
    ]
    assert (tmp_path / "run.h5").read_bytes() == before
    assert solve(config=tmp_path / "run.h5", grid="auto")["unknowns"] == 7**3


@pytest.mark.parametrize(
    "text",
    [
        "element = q1\nrefine = 2\ncells = 2,1,1\nmax-it = 50\nweak = true\n",
        '\ufeff# Windows\r\n[options]\r\nElement = "Q1"  # linear\r\nREFINE=2\r\ncells = [2, 1, 1]\r\nmax_it = 50',
        "--element q1\n\n--refine=2\n\t--cells 2x1x1\n--weak\ngpu_aware: false\n",
    ],
)
def test_config_files(tmp_path, text):
    (tmp_path / "options").write_bytes(text.encode())
    assert solve(config=tmp_path / "options", backend="cpu")["unknowns"] == 7 * 3 * 3
    assert solve(refine=3, config=tmp_path / "options", backend="cpu")["unknowns"] == 15 * 7 * 7


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_config_from_a_pipe_that_only_rank_0_has(ranks):
    command = [*([*LAUNCHER, "-n", "2"] if ranks > 1 else []), PROGRAM, "solve", "--json", "--config=/dev/stdin"]
    done = subprocess.run(
        command, input=b"refine = 1\nbackend = cpu\n", capture_output=True, timeout=HUNG_SECONDS, check=True
    )
    assert json.loads(done.stdout)["unknowns"] == 27


def test_a_crash_leaves_the_patterns_so_far(tmp_path):
    solve(2, out=tmp_path / "whole.h5", backend="cpu", **SMALL)
    with h5py.File(tmp_path / "whole.h5") as record:
        sent = [record["counters"][phase][:] for phase in ("assemble", "setup_cold")]
        first_level = sum(rows["messages"][(rows["rank"] == 0) & (rows["level"] == 0)].sum() for rows in sent)
    env = {"LD_PRELOAD": BUILD / "tests" / "libcounting_mpi.so", "COUNTING_MPI_DIE_AT": first_level + 10}
    assert amgscale("solve", ranks=2, env=env, out=tmp_path / "run.h5", backend="cpu", **SMALL).returncode
    with h5py.File(tmp_path / "run.h5") as record:
        assert record.attrs["status"] == "started"
        assert set(record["patterns/exchanges"]["level"]) == {0}
        assert b"galerkin" in record["patterns/exchanges"]["operation"]
        assert len(record["patterns/messages"])


def test_the_table_for_people(machine):
    done = amgscale("solve", ranks=2, solves=1, **SMALL, **machine)
    assert done.returncode == 0
    lines = [line.split() for line in done.stdout.splitlines()]
    heading = next(i for i, line in enumerate(lines) if line[:3] == ["level", "rows", "nonzeros"])
    assert lines[heading + 1][:4] == ["0", "3,375", "22,275", "2"]
    assert "converged after" in done.stdout
    assert ("no GPU" in done.stdout) == (machine["backend"] == "emulated")


def test_falling_back_to_the_cpu_is_flagged():
    run = solve(env={"CUDA_VISIBLE_DEVICES": ""}, refine=1)
    assert (run["backend"], run["cpu_fallback"]) == ("cpu", True)
    assert "fell back to the CPU" in amgscale("solve", env={"CUDA_VISIBLE_DEVICES": ""}, refine=1).stdout


def test_auto_takes_the_gpu(cuda):
    run = solve(refine=1, gpu_aware=cuda["gpu_aware"])
    assert (run["backend"], run["cpu_fallback"]) == ("cuda", False)


def test_shared_cores_are_flagged():
    done = launch(["taskset", "-c", "0", PROGRAM, "solve", "--json", "--refine=1", "--backend=cpu"], 2)
    assert json.loads(done.stdout)["oversubscribed"]
    assert not solve(refine=1, backend="cpu")["oversubscribed"]
