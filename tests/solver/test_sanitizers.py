"""The sanitizers see mistakes, in the pool's arrays too, and a run leaks nothing."""

import pytest
from harness import BUILD, amgscale, launch
from sanitizers import finding_leaks, sanitizer_flags, take_reports

pytestmark = pytest.mark.skipif(not sanitizer_flags(), reason="this build has no sanitizers")


@pytest.mark.parametrize(
    ("mistake", "kind", "report"),
    [
        ("overrun", "cpu", "use-after-poison"),
        ("overrun", "emulated", "use-after-poison"),
        ("stale", "cpu", "use-after-poison"),
        ("overflow", "cpu", "signed integer overflow"),
        ("leak", "cpu", "detected memory leaks"),
    ],
)
def test_a_planted_mistake_is_reported(sanitizer_reports, mistake, kind, report):
    env = finding_leaks() if mistake == "leak" else {}
    done = launch([BUILD / "tests" / "planted_errors", mistake, "--backend", kind], env=env)
    assert done.returncode
    assert report in take_reports(sanitizer_reports)


@pytest.mark.parametrize(
    ("ranks", "words", "status"),
    [
        (2, "solve --refine 2 --coarse-rows 20 --backend emulated --verify-halos --dump dump --out run.h5", 0),
        (1, "solve --refine 2 --backend emulated --ksp gmres --pc asm --max-it 2 --audit --json", 3),
        (1, "solve --refine 2 --backend cpu --memory-limit 0.3 --out run.h5", 4),
        (2, "probe mpi --backend emulated --largest 64 --out run.h5", 0),
    ],
)
def test_a_run_leaks_nothing(monkeypatch, tmp_path, ranks, words, status):
    monkeypatch.chdir(tmp_path)
    done = amgscale(*words.split(), ranks=ranks, env=finding_leaks())
    assert done.returncode == status, done.stderr
