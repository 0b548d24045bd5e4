"""The record and the study file of the first release. test_packages.py runs its client."""

import csv

import h5py
import pytest
from harness import ROOT, solve

V1 = ROOT / "tests" / "fixtures" / "v1"


def names_in(path):
    """Every attribute, table and column."""
    with h5py.File(path) as record:
        items = [("", record)]
        record.visititems(lambda name, item: items.append((name, item)))
        columns = {name: getattr(getattr(item, "dtype", None), "names", None) or () for name, item in items}
        return {f"{name}:{part}" for name, item in items for part in ("", *item.attrs, *columns[name])}


def test_amgstudy_reads_the_record(work):
    (row,) = csv.DictReader(work.amgstudy("table", V1 / "record.h5", "--csv").stdout.splitlines())
    with h5py.File(V1 / "record.h5") as record:
        summary = dict(record["summary"].attrs)
    assert [row[name] for name in ("ranks", "unknowns", "refine", "gpu_aware")] == ["2", "735", "3", "off"]
    assert float(row["solve_seconds"]) == pytest.approx(summary["solve_seconds"], rel=1e-3)
    assert int(row["iterations"]) == summary["iterations"]
    work.amgstudy("report", V1 / "record.h5", "--out", "report.html")
    assert "735" in (work.root / "report.html").read_text()
    work.amgstudy("reproduce", V1 / "record.h5", "--out", "repro")
    assert "message" in (work.root / "repro" / "pattern.txt").read_text()


def test_amgscale_repeats_the_run_and_its_record_has_every_name(tmp_path):
    run = solve(2, config=V1 / "record.h5", out=tmp_path / "again.h5")
    assert (run["status"], run["unknowns"], run["backend"], run["gpu_aware"]) == ("converged", 735, "emulated", False)
    with h5py.File(V1 / "record.h5") as record:
        assert run["rhs_norm"] == pytest.approx(record["summary"].attrs["rhs_norm"], rel=1e-12)
    of_the_machine = ("notes:", "provenance/environment:")
    assert {
        name
        for name in names_in(V1 / "record.h5") - names_in(tmp_path / "again.h5")
        if not name.startswith(of_the_machine)
    } == set()


def test_the_study_runs(work):
    assert work.amgstudy("run", V1 / "study.toml", "--out", work.out).stdout.endswith("4 done\n")
    rows = csv.DictReader(work.amgstudy("table", work.out, "--csv").stdout.splitlines())
    assert sorted((row["unknowns"], row["gpu_aware"]) for row in rows) == [
        (size, mode) for size in ("343", "735") for mode in ("off", "on")
    ]
