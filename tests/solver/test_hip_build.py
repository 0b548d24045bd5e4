"""What a program that was built for AMD's GPUs does without one. AMGSCALE_HIP_BUILD names its folder."""

import json
import os
import re
from pathlib import Path

import h5py
import pytest
import registers
from harness import ROOT, flags, launch, solve

SMALL = {"element": "q2", "refine": 2, "solves": 1}
HIP_BUILD = Path(os.environ.get("AMGSCALE_HIP_BUILD", "")).resolve()

pytestmark = pytest.mark.skipif(not os.environ.get("AMGSCALE_HIP_BUILD"), reason="AMGSCALE_HIP_BUILD is not set")
without_a_gpu = pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this machine has an AMD GPU")


def hip_amgscale(*words, ranks=1, env=None, status=0, **options):
    done = launch([HIP_BUILD / "amgscale", *words, *flags(options)], ranks, env)
    assert done.returncode == status, done.stderr
    return done


def build_fact(name):
    """From CMake's cache."""
    return re.search(f"^{name}:\\w+=(.*)", (HIP_BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    library = tmp_path_factory.mktemp("hip") / "libstand_in.so"
    source = ROOT / "tests" / "programs" / "stand_in_hip.c"
    done = launch(["cc", "-shared", "-fPIC", f"-I{build_fact('AMGSCALE_HIP_INCLUDE')}", source, "-o", library])
    assert done.returncode == 0, done.stderr
    return {"LD_PRELOAD": library}


def test_no_kernel_of_the_solve_spills_and_no_product_waits_for_each_load():
    done = launch([ROOT / "jobs" / "registers.py", HIP_BUILD / "amgscale"])
    assert done.returncode == 0, done.stdout + done.stderr
    products = re.findall(r"^(?:slice|row)_product_\w+ \(unsummed\w+\)(.*)", done.stdout, re.MULTILINE)
    assert len(products) == 10
    for row in products:
        _, _, waves, _, _, waits = map(int, row.split())
        assert (waves, waits) == (8, 1), done.stdout


def test_the_register_check_finds_a_stack(tmp_path, monkeypatch, capsys):
    (tmp_path / "stack.cu").write_text("""namespace amgscale {
        __attribute__((global)) void finish_sums(int *at) {
            volatile int stack[500];
            stack[at[0]] = 1;
            at[1] = stack[at[2]];
        }
    }""")
    words = ["--offload-arch=gfx90a", "-O1", "-nogpuinc", "--cuda-device-only", "-x", "hip", "-c", "stack.cu"]
    done = launch([build_fact("CMAKE_HIP_COMPILER"), *words, "-o", "stack.o"], cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    monkeypatch.setattr("sys.argv", ["registers.py", str(tmp_path / "stack.o")])
    assert registers.main() == 1
    assert "1 kernels of the solve; 1 spill or use a stack\n  finish_sums\n" in capsys.readouterr().out


@without_a_gpu
def test_auto_falls_back_to_the_cpu_and_the_record_names_hip(tmp_path):
    run = json.loads(hip_amgscale("solve", "--json", ranks=2, out=tmp_path / "run.h5", **SMALL).stdout)
    assert (run["backend"], run["cpu_fallback"]) == ("cpu", True)
    assert run["iterations"] == solve(2, backend="cpu", **SMALL)["iterations"]
    with h5py.File(tmp_path / "run.h5") as record:
        provenance = dict(record["provenance"].attrs)
        assert "no HIP GPU can be used: there is no /dev/kfd" in record["notes"].attrs["cpu_fallback"]
    assert (provenance["hip_architectures"], provenance["cuda_compiler"]) == ("gfx90a", "")
    assert provenance["hip_compiler"].startswith("HIP ")
    assert "libamdhip64" in provenance["libraries"]


@without_a_gpu
@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("solve --backend hip", "no HIP GPU can be used: there is no /dev/kfd"),
        ("solve --backend cuda", "this build is for HIP, and has no CUDA back end; use --backend hip"),
        ("solve --gpu-aware on", "does not report HIP support"),
        ("solve --audit", "rocprofv3"),
        ("plan --spmv cusparse", "use --spmv native"),
        ("probe streams", "which HIP does not have; try probe kernels"),
        ("probe overlap", "probe overlap needs HIP"),
    ],
)
def test_each_refusal_gives_hips_advice(words, advice):
    said = hip_amgscale(*words.split(), status=4).stderr
    assert advice in said
    assert not re.search("CUDA|NVIDIA|with-cuda", said.replace(advice, ""))


def test_a_peer_is_asked_for_hip():
    if not (HIP_BUILD / "amgscale-hypre.so").exists():
        pytest.skip("this build has no hypre")
    assert "this hypre was built without HIP" in hip_amgscale("plan", solver="hypre", backend="hip", status=4).stderr


def test_info_and_plan_know_the_gpus(stand_in):
    facts = json.loads(hip_amgscale("info", "--json", env=stand_in).stdout)
    assert facts["backends"] == ["cpu", "hip", "emulated"]
    assert [(gpu["name"], gpu["uuid"], gpu["pci"]) for gpu in facts["gpus"]] == [
        ("AMD Instinct MI300X (gfx942)", "GPU-" + 16 * "a", "0000:c0:00.0"),
        ("AMD Instinct MI300X (gfx942)", "", "0000:c1:00.0"),
    ]
    assert "driver for HIP 6.2.41134\n" in hip_amgscale("info", env=stand_in).stdout
    plan = json.loads(hip_amgscale("plan", "--json", env=stand_in).stdout)
    assert plan["backend"] == "hip"
    assert plan["peak_device_bytes"] > 0


def test_a_gpu_without_code_names_the_variable_to_set(stand_in):
    said = hip_amgscale("solve", env=stand_in, backend="hip", status=4).stderr
    assert "GPU 0 (AMD Instinct MI300X (gfx942)) cannot be used" in said
    assert "set CMAKE_HIP_ARCHITECTURES for it" in said


def test_a_profiler_hears_roctx_ranges(stand_in):
    said = hip_amgscale("solve", env=stand_in, backend="cpu", **SMALL).stderr
    assert {"range 0 setup", "range 0 solve", "range 1 level 0 galerkin"} <= set(said.splitlines())
    assert "range 2" not in said
