"""Damaged files, bad arguments and hostile names."""

import shutil
import subprocess
import sys
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest
from amgstudy.errors import StudyError
from amgstudy.results import load
from harness import ROOT
from made_records import command, write, write_study

HOSTILE = "<script>x</script>\"'[/b] $(id) $\\frac{ {{7*7}}"


def changed(path, change):
    with h5py.File(write(path, 2), "a") as file:
        change(file)


def test_unreadable_files_are_named_and_skipped(tmp_path):
    whole = write(tmp_path / "good.h5", 1).read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.h5").touch()
    (tmp_path / "dangling.h5").symlink_to(tmp_path / "gone")
    (tmp_path / "notes.txt").write_text("not a record, and not named like one")
    with h5py.File(tmp_path / "foreign.h5", "w") as file:
        file["summary"] = np.arange(3)
    changed(tmp_path / "newer.h5", lambda file: file.attrs.create("format_version", 2))
    changed(tmp_path / "rankless.h5", lambda file: file["summary"].attrs.create("ranks", "two"))
    write(tmp_path / "stray.h5", 2, counters=[(5, 0, 1, 1.0, 0.0)])

    printed = command("table", tmp_path, "--csv")
    assert len(printed.rows) == 1
    reasons = {
        "cut": "truncated or damaged",
        "dangling": "no such file",
        "empty": "not an HDF5 file",
        "foreign": "an HDF5 file, but not an amgscale record",
        "newer": "format version 2 needs a newer amgstudy",
        "rankless": "its summary has no rank count",
        "stray": "truncated or damaged",
    }
    for line, (name, reason) in zip(printed.err.splitlines(), reasons.items(), strict=True):
        assert line.startswith(f"skipped {tmp_path / name}.h5: {reason}")


def test_damaged_patterns_cost_only_their_plot(tmp_path, caplog):
    with h5py.File(write(tmp_path / "a.h5", 2), "a") as file:
        file["patterns/exchanges"] = np.array(
            [("solve_cold", 0, 0)], [("phase", "S16"), ("level", int), ("pattern", int)]
        )
        columns = [(name, int) for name in ("pattern", "sender", "receiver", "bytes")]
        file["patterns/messages"] = np.array([(0, 0, 7, 8)], columns)
    command("report", tmp_path)
    assert f"skipped the message patterns of {tmp_path / 'a.h5'}" in caplog.text
    assert "A solve takes 1 s on 2 ranks" in (tmp_path / "report.html").read_text()


def test_a_record_with_only_a_rank_count_is_listed(tmp_path):
    with h5py.File(tmp_path / "bare.h5", "w") as file:
        file.attrs.update(format="amgscale record", format_version=1, status="imported")
        file.create_group("summary").attrs["ranks"] = 8
    assert load(tmp_path).failures.cause.tolist() == ["the record has no solve time"]
    with pytest.raises(StudyError, match="no run has finished"):
        command("table", tmp_path)
    command("report", tmp_path)
    assert "bare.h5" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("table absent", "absent: no such file or folder"),
        ("table empty", "no readable record in empty"),
        ("table broken", "study.json is damaged"),
        ("table a.h5 --csv --json", "not both"),
        ("table a.h5 --where refine", "NAME=VALUE"),
        ("table a.h5 --out a.h5", "a.h5 is a record"),
        ("table a.h5 --out a.h5/table.csv", "cannot write a.h5/table.csv"),
        ("plot a.h5 --out figure.pdf", "--format pdf"),
        ("diff a.h5 empty", "empty: a folder, not a record"),
    ],
)
def test_bad_arguments_get_one_message(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.h5", 1)
    (tmp_path / "empty").mkdir()
    (write_study(tmp_path / "broken", []) / "study.json").write_text('{"format": "amgscale st')
    with pytest.raises(StudyError, match=message):
        command(*words.split())
    assert len(load("a.h5").runs) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("table study --out study/study.json", "belongs to the study"),
        ("table a.h5 --out link.json", "belongs to the study"),
        ("table a.h5 --out study/records/case1.h5", "belongs to the study"),
        ("report study --out study/jobs/a.sh", "belongs to the study"),
        ("diff a.h5 a.h5 --out study/logs/case0.log", "belongs to the study"),
        ("table study --out study/state/a.end", "belongs to the study"),
        ("table study --out study.toml", "is not a table, plot or report"),
        ("report a.h5 --out case0.txt", "is not a table, plot or report"),
        ("table a.h5 --out a.h5.fault", "is not a table, plot or report"),
        ("import case0.txt --overwrite --out study/records", "belongs to the study"),
        ("import case0.txt case0.h5 --overwrite --out .", "is an input"),
        ("reproduce report.txt --overwrite --out .", "is an input"),
        ("reproduce report.txt --overwrite --out study/jobs", "belongs to the study"),
    ],
)
def test_no_output_replaces_an_input_or_a_file_of_a_study(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.h5", 1)
    write_study(tmp_path / "study", [{"ranks": 1, "seconds": 1.0}, {"ranks": 2}])
    (tmp_path / "link.json").symlink_to("study/study.json")
    shutil.copy(ROOT / "tests" / "fixtures" / "v1" / "record.h5", "report.txt")
    for name in ("case0.txt", "case0.h5"):
        shutil.copy(ROOT / "tests" / "petsc_log" / "logs" / "v3.18_gamg_1.txt", name)
    for name in ("study.toml", "a.h5.fault", "study/jobs/a.sh", "study/logs/case0.log", "study/state/a.end"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("" if name.endswith(".end") else "[options]\n")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(StudyError, match=message):
        command(*words.split())
    assert contents() == before


def test_outputs_replace_each_other_even_inside_a_study(tmp_path):
    write_study(tmp_path, [{"ranks": 1, "seconds": 1.0}])
    a, b, out = tmp_path / "records" / "case0.h5", write(tmp_path / "b.h5", 2), tmp_path / "records" / "out.txt"
    out.touch()
    tables = [("table", a, *form) for form in ([], ["--csv"], ["--json"])]
    diffs = [("diff", a, b), ("diff", a, b, "--json"), ("diff", a, a, "--json")]
    for words in [("report", write(tmp_path / "failed.h5", 1, status="failed")), *tables, *diffs, tables[0]]:
        before = out.read_text()
        command(*words, "--out", out)
        assert out.read_text() != before


def test_help_loads_no_heavy_library():
    check = "import sys, amgstudy.cli; print({'h5py', 'pandas', 'matplotlib'} & set(sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", check], cwd=ROOT / "analysis", capture_output=True, text=True, check=True
    )
    assert done.stdout == "set()\n"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(("passed", "folded"), [(6, "1 more probe<"), (7, "2 more probes<")])
def test_probes_are_told_apart_and_a_failed_one_comes_first(tmp_path, passed, folded):
    groups = {"probe": {"probe": "bandwidth"}, "options": {"matrix": "/a/A.mtx"}, "summary": {"device": "cpu"}}
    for number in range(passed):
        write(tmp_path / f"ob{number}" / "probe.h5", 1, status="passed", **groups)
    failed = write(tmp_path / "ucx" / "probe.h5", 1, status="failed", message="a wrong result", **groups)
    command("report", tmp_path)
    page = (tmp_path / "report.html").read_text()
    first = page.split("<article")[1]
    assert f"{failed}: probe bandwidth on cpu, 1 rank, matrix /a/A.mtx" in first
    assert "did not pass: a wrong result" in first
    assert folded in page


def test_hostile_names_stay_text(tmp_path):
    folder = tmp_path / "a <b> $(c) 'd'"
    cases = [
        {"ranks": ranks, "seconds": 1.0, "env": {"V": value}} for ranks in (1, 2) for value in ("", "<i>$\\x$[/b]")
    ]
    write_study(folder, cases, name=HOSTILE)
    write(folder / "<u>.h5", 4, status="failed", message=HOSTILE, provenance={"commit": np.bytes_(b"\xff\xfe")})
    assert "V=<i>$\\x$[/b]" in command("table", folder).out

    command("report", folder)
    page = Page((folder / "report.html").read_text())
    assert not page.tags & {"script", "b", "i", "u"}
    assert page.text.count(HOSTILE) == 4  # the title, the heading, the failure and the settings
    assert "V=<i>$\\x$[/b]" in page.text
    assert "<u>.h5" in page.text
