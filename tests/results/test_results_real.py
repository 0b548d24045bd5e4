"""Every command on records that amgscale wrote."""

import base64
import json
import re
from xml.etree import ElementTree

import pytest
from amgstudy.errors import StudyError
from amgstudy.results import load
from amgstudy.results.output import write_outputs
from amgstudy.results.patterns import traffic
from harness import solve
from made_records import command

OPTIONS = {"backend": "emulated", "weak": True, "refine": 3, "coarse_rows": 30, "rank_rows": 5, "rtol": 1e-4}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A folder of records, and what each run printed."""
    folder = tmp_path_factory.mktemp("runs")
    printed = {
        (ranks, mode): solve(ranks, env={}, gpu_aware=mode, out=folder / f"{ranks}-{mode}.h5", **OPTIONS)
        for ranks, mode in [(1, "off"), (2, "off"), (2, "on")]
    }
    return folder, printed


def test_the_table_agrees_with_what_the_runs_printed(runs, tmp_path):
    folder, printed = runs
    command("table", folder, "--out", tmp_path / "new" / "table.json")
    rows = json.loads((tmp_path / "new" / "table.json").read_text())
    assert [(row["ranks"], row["gpu_aware"]) for row in rows] == list(printed)
    for row, run in zip(rows, printed.values(), strict=True):
        for name in ("nodes", "grid", "unknowns", "iterations", "solve_seconds", "setup_seconds"):
            assert row[name] == pytest.approx(run[name])
        assert row["d2h_bytes"] == sum(level["d2h_bytes"] for level in run["levels"])
        assert (row["refine"], row["baseline"]) == (3, 1)
        assert "the device is emulated" in row["caveat"]
    assert rows[1]["efficiency"] == pytest.approx(rows[0]["solve_seconds"] / rows[1]["solve_seconds"])
    assert rows[2]["efficiency"] is None


def test_the_data_frames_agree_with_each_other(runs):
    results = load(runs[0])
    counters = results.table("counters/solve")
    assert "smooth" in set(counters.operation)
    assert counters.groupby(["path", "level"]).flops.sum().tolist() == results.levels.flops.tolist()
    assert results.levels.groupby("path").time_share.sum().tolist() == pytest.approx([1] * 3)
    assert set(results.runs.series) == set(results.configurations.series)
    assert results.failures.empty
    with pytest.raises(StudyError, match=r"no record has a table named 'counter/solve'; they have .*counters/solve"):
        results.table("counter/solve")


@pytest.mark.parametrize("bins", [1, 128])
def test_the_pattern_holds_every_byte_that_a_solve_sends(runs, bins):
    folder, printed = runs
    sent = {level: matrix.sum() for level, matrix in traffic(folder / "2-on.h5", 2, bins).items()}
    assert sent == {
        n: level["message_bytes"] for n, level in enumerate(printed[2, "on"]["levels"]) if level["messages"]
    }


def test_diff_shows_the_option_and_the_copies_that_it_removes(runs):
    folder, printed = runs
    off, on = folder / "2-off.h5", folder / "2-on.h5"
    rows = json.loads(command("diff", off, on, "--json").out)
    found = {(row["section"], row["level"], row["name"]): (row["a"], row["b"]) for row in rows}
    assert [key[2] for key in found if key[0] == "options"] == ["gpu_aware"]
    assert found["levels", 1, "d2h_halo_bytes"] == (printed[2, "off"]["levels"][1]["d2h_halo_bytes"], 0)
    assert ("provenance", None, "command_line") in found
    assert ("levels", 0, "flops") not in found
    assert re.search(r"gpu_aware +off +on", command("diff", off, on).out)
    assert "do not differ" in command("diff", on, on).out


def test_plot_writes_each_format(runs, tmp_path):
    command("plot", runs[0] / "1-off.h5", "--out", tmp_path)
    assert b"/Type3" not in (tmp_path / "times.pdf").read_bytes()
    for suffix, start in [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]:
        assert (tmp_path / f"times.{suffix}").read_bytes().startswith(start)
        write_outputs({tmp_path / f"times.{suffix}": start}, overwrite=False)  # a later plot may replace it


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_the_report_opens_with_a_summary_and_holds_every_plot(runs, tmp_path):
    target = tmp_path / "new" / "report.html"
    assert command("report", runs[0], "--out", f"{target.parent}/").out.strip() == str(target)
    page = target.read_text()
    findings = page[: page.index('<h2 id="outliers"')]
    assert re.findall(r"<(table|img|article)", findings)[:3] == ["table", "img", "article"]
    for text in ("Weak-scaling efficiency is", "× communication", "No evidence of scaling", "with GPU-aware MPI"):
        assert text in findings
    assert "The baseline is missing from 1 of the 2 series" in findings

    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    images = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]*)" alt="([^"]*)"', page)
    assert all(ElementTree.fromstring(base64.b64decode(data)).tag.endswith("svg") for data, _ in images)
    titles = "\n".join(title for _, title in images)
    for title in (
        *("Weak scaling", "Weak-scaling efficiency", "Iterations", "Set-up against solve", "Throughput against time"),
        *(
            "on against off",
            "Where the weak-scaling efficiency went",
            "Levels",
            "Host-device copies",
            "Who sends to whom",
        ),
    ):
        assert title in titles
