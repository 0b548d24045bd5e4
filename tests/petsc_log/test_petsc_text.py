"""The forms in which logs reach us: grep, mail, launchers and editors."""

import gzip
import quopri
import textwrap

import pytest
from amgstudy.errors import StudyError
from petsc_samples import GPU, Importer, log, row

NAMES = {"name_pattern": "{ranks}-ranks.txt", "weak": True}
ROWS = {"8-ranks.txt": row(fused=True, tail=GPU), "64-ranks.txt": row(seconds=2.5, ranks=64, fused=True, tail=GPU)}
GREPPED = "".join(f"{name}:{text}\n" for name, text in ROWS.items())


@pytest.fixture
def importer(tmp_path):
    return Importer(tmp_path)


def prefixed(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def wrapped(text, width):
    parts = (textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False) for line in text.splitlines())
    return "".join("\n".join(lines) + "\n" for lines in parts)


def each(form):
    return "".join(form.format(name=name, row=text) for name, text in ROWS.items())


ROW_FORMS = {
    "grep -n": each("{name}:212:{row}\n"),
    "grep in folders": each("./runs/today/{name}:{row}\n"),
    "Windows paths": each("C:\\runs\\{name}:212:{row}\r\n"),
    "grep --color": each("\x1b[35m\x1b[K{name}\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K{row}\n"),
    "grep -n -B1": each("{name}-211-\n{name}:212:{row}\n--\n"),
    "grep of srun --label": each("{name}:  0: {row}\n"),
    "ripgrep": "$ rg KSPSolve\n" + each("{name}\n212:{row}\n\n"),
    "head": each("==> {name} <==\n{row}\n\n"),
    "echoed ranks": each("8\n{name}:{row}\n"),
    "Markdown": each("`{name}:{row}`\n"),
    "quoted twice": prefixed(wrapped(GREPPED, 72), "> > "),
    "bold": GREPPED.replace("40000", "*40000*"),
    "double spacing": prefixed(wrapped(GREPPED, 72).replace("\n", "\n\n"), ">"),
    "hard spaces": GREPPED.replace(" ", "\N{NO-BREAK SPACE}"),
    "hard spaces in Latin-1": GREPPED.replace(" ", "\N{NO-BREAK SPACE}").encode("latin-1"),
    "a thread": f"On 25 Jan, A wrote:\nKSPSolve 10 times is slow on 64 ranks:\n{GREPPED}\n{prefixed(GREPPED, '> ')}",
    "a saved mail": b"Content-Transfer-Encoding: quoted-printable\n\n" + quopri.encodestring(GREPPED.encode()),
}

LOG_FORMS = {
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "quoted": lambda text: prefixed(text, "> "),
    "quoted and wrapped": lambda text: prefixed(wrapped(text, 100), ">> "),
    "srun --label": lambda text: prefixed(text, "  0: "),
    "mpirun --tag-output": lambda text: prefixed(text, "[1,0]<stdout>:"),
    "grep of every line": lambda text: prefixed(text, "job.out:"),
}


@pytest.mark.parametrize("form", ROW_FORMS)
def test_rows_in_any_form_give_the_same_records(importer, form):
    plain = importer.digests(GREPPED, **NAMES)
    assert len(plain) == 2
    assert importer.digests(ROW_FORMS[form], **NAMES) == plain
    assert importer.warnings == []


def test_rows_wrapped_at_any_width_give_the_same_records(importer):
    plain = importer.digests(GREPPED, **NAMES)
    for width in range(10, 190):
        assert importer.digests(prefixed(wrapped(GREPPED, width), "> "), **NAMES) == plain, width


@pytest.mark.parametrize("form", LOG_FORMS)
def test_whole_log_in_any_form_gives_the_same_record(importer, form):
    text = log("v3.26_levels_2")
    assert importer.digests(LOG_FORMS[form](text)) == importer.digests(text)
    assert importer.warnings == []


def test_log_wrapped_at_72_columns_keeps_its_header_and_rows(importer):
    text = log("v3.18_levels_4")
    plain, mailed = importer.one(text), importer.one(prefixed(wrapped(text, 72), "> "))
    assert mailed["summary"] == plain["summary"]
    assert repr(mailed["petsc_events"]) == repr(plain["petsc_events"])


@pytest.mark.parametrize("stage", ["KSPSolve", "KSPSolve 0"])
def test_stage_named_like_the_event_is_no_row(importer, stage):
    record = importer.one(log("v3.26_staged_2").replace("Timed solves", stage), stage=stage)
    assert record["summary"]["solves"] == 4
    assert importer.warnings == []


def test_event_names_with_colons_and_digits_stay_whole(importer):
    events = ["KSPSolve", "GAMG: createProl", "2nd assembly", "Stokes::KSPSolve"]
    record = importer.one("\n".join(row(event) for event in events), ranks=8)
    assert record["petsc_events"]["event"] == [event.encode() for event in events]


@pytest.mark.parametrize(
    "damaged",
    [
        row(tail=GPU)[:60],
        row(tail=GPU)[:-20],
        row().replace("2.0000e+00", "2.00O0e+00"),
        row().replace("2.0000e+00", "2.000e+00"),
        row().replace(".", ","),
        "KSPSolve 10",
        row() + "\n" + GPU.replace("6.00e+01", "6.0Oe+01"),
    ],
)
def test_damaged_solve_row_stops_the_import_with_its_line(importer, damaged):
    with pytest.raises(StudyError, match=r"run\.txt:4: cannot read this KSPSolve row"):
        importer.read(f"{GREPPED}\n512-ranks.txt:{damaged}\n", **NAMES)


def test_damaged_row_of_another_event_is_named_and_left_out(importer):
    lines = log("v3.18_gamg_2").splitlines()
    at = next(at for at, line in enumerate(lines) if line.startswith("VecCopy"))
    lines[at] = lines[at][:50] + "slurmstepd: a message" + lines[at][50:]
    record = importer.one("\n".join(lines))
    assert b"VecCopy" not in record["petsc_events"]["event"]
    assert record["summary"]["solves"] == 3
    (warning,) = importer.warnings
    assert f"run.txt:{at + 1}: left out a row" in warning


def test_row_cut_where_its_gpu_columns_begin_is_refused(importer):
    with pytest.raises(StudyError, match=r"run\.txt:2: this row has no optional columns, but line 1 has GPU columns"):
        importer.read(row("MatMult", tail=GPU) + "\n" + row(), ranks=8)


def test_log_cut_short_anywhere_in_its_table_is_never_taken_silently(importer):
    text = log("v3.18_memory_2")
    for end in range(text.index("--- Event Stage 0"), text.index("PCApply "), 37):
        try:
            importer.read(text[:end])
        except StudyError:
            continue
        assert any("the log ends inside its event table" in warning for warning in importer.warnings), end


def test_broken_gzip_file_is_named(importer):
    with pytest.raises(StudyError, match=r"run\.txt: cannot unpack"):
        importer.read(gzip.compress(GREPPED.encode())[:-20])


def test_table_of_flop_rates_from_petsc_2_is_refused(importer):
    with pytest.raises(StudyError, match="PETSc 2"):
        importer.read(f"Event   Count   Time (sec)   Flops/sec\n{row()}", ranks=8)
