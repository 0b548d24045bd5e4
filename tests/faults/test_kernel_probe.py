"""amgscale probe kernels, and through it every kernel at the 64 lanes of AMD's GPUs."""

import json
import re

import h5py
from harness import BUILD, PROGRAM, ROOT, flags, launch

QUICK = {"refine": 2, "largest": 10000, "repeats": 3}
WIDE = {"AMGSCALE_EMULATED_LANES": 64, "AMGSCALE_EMULATED_RUNTIME": "hip"}
STAGES = ["primitives", "products", "solves", "graphs", "memory", "speeds", "transports", "summary"]


def probe(program, ranks=1, env=None, **options):
    return launch([program, "probe", "kernels", *flags(QUICK | options)], ranks, env)


def passed(done):
    """The verdicts, and the checks of each stage."""
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    verdicts = {each["name"]: each["verdict"] for each in found["experiments"]}
    assert list(verdicts) == STAGES
    checks = {
        name: [row["variant"].split(maxsplit=1) for row in found["measurements"] if row["experiment"] == name]
        for name in ("primitives", "products", "solves", "graphs", "transports")
    }
    assert {outcome for rows in checks.values() for outcome, _ in rows} == {"ok"}
    return verdicts, checks


def test_every_family_and_every_team_kernel_passes_at_64_lanes():
    verdicts, checks = passed(probe(PROGRAM, 2, WIDE, backend="emulated", json=True))
    assert [len(rows) for rows in checks.values()] == [5, 15, 11, 3, 4]
    left_out = set(re.findall(r"\w+", verdicts["summary"].partition("Not needed here:")[2]))
    listing = (ROOT / "src" / "kernels" / "list.h").read_text().partition("// clang-format on")[0]
    families = re.findall(r"/\* (\w+\.h) \*/([^/]*)", listing)
    assert len(families) > 20
    assert [name for name, kernels in families if set(re.findall(r"\((\w+)\)", kernels)) <= left_out] == []
    # Only another library takes exported rows, and none can read the emulated device's memory.
    assert left_out & set(re.findall(r"TEAM\((\w+)\)", listing)) == {"export_rows"}


def test_a_gpu_passes(cuda):
    verdicts, checks = passed(probe(PROGRAM, 2, json=True, backend="cuda", gpu_aware=cuda["gpu_aware"]))
    for name in ("primitives", "products", "solves", "transports"):
        assert re.search(rf"Yes: {len(checks[name])} checks? passed\.$", verdicts[name])
    assert ("--gpu-aware is off" in verdicts["transports"]) == (cuda["gpu_aware"] == "off")
    assert len(checks["transports"]) >= 1 + (cuda["gpu_aware"] == "on") + 2 * ("transport" in cuda)


def test_it_catches_a_vote_that_counts_32_of_64_lanes(tmp_path):
    done = probe(BUILD / "tests" / "narrow_votes", env=WIDE, backend="emulated", out=tmp_path / "probe.h5")
    assert done.returncode == 4
    assert "failed a check of its primitives: teams of 1 to 64, votes" in done.stderr
    assert re.findall(r"  (ok|FAILED) ", done.stdout) == ["FAILED", "FAILED", "ok", "ok", "ok"]
    assert re.search(r"^Build +version", done.stdout)
    with h5py.File(tmp_path / "probe.h5") as record:
        assert record.attrs["status"] == "failed"
        assert list(record["probe/experiments"]["name"]) == [b"primitives"]
