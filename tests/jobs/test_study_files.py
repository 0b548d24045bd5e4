"""What study files and profiles mean, and what is said when they are wrong."""

import pytest
from amgstudy.errors import StudyError
from amgstudy.jobs.checks import check
from amgstudy.jobs.study import read_study
from amgstudy.jobs.sweep import expand
from harness import PROGRAM

STUDY = """\
name = "aware"
kind = "weak"
site = "local"
ranks = [1, 8]
repeats = 2
baseline = 8
[job]
time = "00:30:00"
[env]
MPICH_GPU_IPC_ENABLED = [0, 1]
[options]
element = "q2"
refine = [5, 6]
gpu-aware = ["on", "off"]
"""
START = 'kind = "weak"\nranks = 2\n'


def study_of(work, text):
    work.study.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_study(work.study)


def cases_of(work, text):
    study = study_of(work, text)
    cases = expand(study)
    check(study, cases, dry_run=True)
    return cases


def test_variants_alternate_within_each_repeat(work):
    cases = cases_of(work, STUDY)
    assert [
        (case.ranks, case.repeat, case.options["refine"], case.env["MPICH_GPU_IPC_ENABLED"], case.options["gpu_aware"])
        for case in cases
    ] == [
        (n, k, r, ipc, aware) for n in (1, 8) for k in (1, 2) for r in (5, 6) for ipc in "01" for aware in ("on", "off")
    ]
    assert all(case.options["weak"] is True for case in cases)
    assert len({case.id for case in cases}) == 32


@pytest.mark.parametrize(
    "variant",
    [
        pytest.param(STUDY.encode("utf-8-sig"), id="bom"),
        pytest.param(STUDY.encode("utf-16"), id="utf-16"),
        pytest.param(STUDY.replace("\n", "\r\n"), id="crlf"),
        pytest.param(STUDY.replace("\n", "\r"), id="cr"),
        pytest.param(STUDY.upper(), id="upper-case"),
        pytest.param(STUDY.replace("gpu-aware", "gpu_aware"), id="underscore"),
        pytest.param(STUDY.replace("gpu-aware", "--gpu-aware"), id="flag"),
        pytest.param(STUDY.replace('["on", "off"]', "[true, false]"), id="booleans"),
        pytest.param(STUDY.replace("[0, 1]", "[false, true]"), id="boolean-variable"),
        pytest.param(STUDY.replace("[5, 6]", '["5", "6", 6]'), id="quoted-and-repeated"),
        pytest.param(STUDY.replace("[1, 8]", "[8, 1]"), id="descending"),
        pytest.param(STUDY.replace('"00:30:00"', "00:30:00"), id="bare-time"),
        pytest.param(STUDY.replace('"00:30:00"', '"30m"'), id="minutes"),
        pytest.param(STUDY + "rtol = 1e-8\nweak = true\n", id="defaults-written-out"),
    ],
)
def test_other_spellings_are_the_same_study(work, variant):
    clean, other = study_of(work, STUDY), study_of(work, variant)
    cases = expand(other)
    assert [case.id for case in cases] == [case.id for case in expand(clean)]
    check(other, cases[:1], dry_run=True)
    assert other.job.time == 1800


def test_ids_stay_as_they_are_between_releases(work):
    """Otherwise every existing study folder would run again."""
    assert cases_of(work, STUDY)[0].id == "ranks1-refine-5-gpu_aware-on-MPICH_GPU_IPC_ENABLED-0-repeat1-64214e0907"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "repeets = 2", "repeets is not a known key; did you mean repeats?"),
        (START + "[options]\nrefin = 2", "[options] refin is not a known key; did you mean refine?"),
        (START + "[options]\ngpu_awre = true", "did you mean gpu-aware?"),
        (START + '[job]\nacount = "a"', "did you mean account?"),
        (START + "[option]\nrefine = 2", "did you mean options?"),
        (START + "refine = 2", "refine belongs under [options]"),
        (START + 'account = "a"', "account belongs under [job]"),
        (START + "[options]\nrepeats = 2", "repeats belongs above the first [table]"),
        (START + "[options]\ngpu-aware = true\ngpu_aware = false", "is set twice"),
        (START + '[options]\nelement = ["q2", "q3"]', "element takes q2, q1"),
        (START + "[options]\nrefine = [2, 31]", "refine=31: --refine takes a whole number from 0 to 30"),
        (START + "[options]\nmax-it = 1.000", "max-it takes a whole number"),
        (START + "[options]\nrefine = []", "is an empty list"),
        (START + '[options]\ngrid = "2,2,1"', "2 ranks: "),
        (START + '[options]\nout = "a.h5"', "out cannot be set in a study"),
        (START + "[options]\nweak = false", 'contradicts kind = "weak"'),
        (START + "[options]\nelement = q2", "line 4: cannot read 'element = q2': text needs quotes"),
        (START + "name = “a”", "use plain quotes"),
        (START + '[job]\nlaunch = "mpirun –n {ranks}"', "launch has the character '–'"),
        (START + "options = 3", "must be a table"),
        (START + 'site = "perlmuter"', "did you mean perlmutter?"),
        (START + 'site = "mine.toml"', "mine.toml, which is not a file"),
        (START + "baseline = 8", "one of the study's rank counts, 2"),
        (START + "nodes = 2", "give either ranks or nodes"),
        (START + "repeats = 0", "repeats takes a whole number from 1"),
        (START + "repeats = 999999", "999,999 cases"),
        (START + '[job]\ntime = "10:00"', 'time takes a time such as "00:30:00"'),
        (START + '[job]\naccount = "a\\nb"', "account takes one line of text"),
        (START + '[job]\nlaunch = "mpirun -n {np}"', "launch has {np}; it can have {ranks}"),
        (START + '[job]\nexecutable = "./absent"', "absent is not an executable file"),
        (START + '[job]\nexecutable = "true"', "it is not amgscale"),
        (START + "[job]\ngpus_per_node = 4", "set backend under [options]"),
        (START + '[env]\n"A B" = 1', "is not a name for an environment variable"),
        ('kind = "weak"\nnodes = [1]', "nodes needs ranks_per_node"),
        ('kind = "weak"\nranks = "auto"\nsite = "slurm"', "can be auto only"),
        ("ranks = 1", "say what is scaled"),
        (b"name = '\xe9'", "is not UTF-8 text"),
    ],
)
def test_mistakes_are_named(work, text, message):
    with pytest.raises(StudyError) as caught:
        cases_of(work, text)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_mistake_in_the_last_case_stops_the_command_before_it_writes(work):
    done = work.run(START + "[options]\nrefine = [2, 31]", status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert not work.out.exists()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("[2, 1, 1]", ["2,1,1"]), ('"2x1x1"', ["2,1,1"]), ('[[2, 1, 1], "1, 2, 3"]', ["2,1,1", "1,2,3"])],
)
def test_three_numbers_are_one_mesh(work, cells, expected):
    assert [case.options["cells"] for case in cases_of(work, f"{START}[options]\ncells = {cells}")] == expected


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ('modules = ["gcc", "mpich"]', [("gcc", "mpich")]),
        ('modules = "gcc mpich"', [("gcc", "mpich")]),
        ('modules = [["gcc", "mpich"], ["nvhpc"]]', [("gcc", "mpich"), ("nvhpc",)]),
        ('modules = ["gcc mpich", "gcc openmpi"]', [("gcc", "mpich"), ("gcc", "openmpi")]),
        (f'modules = ["a"]\nexecutables = ["amgscale", {{path = "{PROGRAM}", modules = ["b"]}}]', [("a",), ("b",)]),
    ],
)
def test_module_sets_are_swept(work, setting, expected):
    assert [case.build.modules for case in cases_of(work, f"{START}[job]\n{setting}")] == expected


def test_a_program_that_needs_its_modules_is_checked_under_them(work, monkeypatch):
    monkeypatch.setenv("BASH_FUNC_module%%", '() { echo Loading; export LOADED="$2"; }')
    work.command("needy", f'[ "$LOADED" = mpich ] || {{ echo no libmpi >&2; exit 127; }}; exec "{PROGRAM}" "$@"')
    assert len(cases_of(work, START + '[job]\nexecutable = "needy"\nmodules = ["mpich"]')) == 1
    with pytest.raises(StudyError, match="failed: no libmpi"):
        cases_of(work, START + '[job]\nexecutable = "needy"\nmodules = ["other"]')


def test_auto_ranks_follow_the_cores(work, monkeypatch):
    for cores, expected in [(1, [1, 2]), (6, [1, 2, 4]), (128, [1, 2, 4, 8])]:
        monkeypatch.setattr("amgstudy.jobs.study._cores", lambda cores=cores: cores)
        assert [case.ranks for case in cases_of(work, 'kind = "weak"\nranks = "auto"')] == expected


def test_a_study_overrides_a_profile_that_overrides_its_base(work):
    profile = (
        'Based-On = "Slurm"\r\nranks_per_node = 4\r\nqueue = "a"\r\n[env]\r\nA = 1\r\nB = 1\r\n[options]\r\nrefine = 3'
    )
    (work.root / "mine.toml").write_text(profile, encoding="utf-8-sig")
    text = (
        'kind = "strong"\nnodes = 3\nsite = "mine.toml"\n[job]\nqueue = "b"\ndirectives = "#SBATCH -C x"\n[env]\nB = 2'
    )
    (case,) = cases_of(work, text)
    job = read_study(work.study).job
    assert (case.ranks, case.nodes, case.env, case.options) == (12, 3, {"A": "1", "B": "2"}, {"refine": 3})
    assert (job.scheduler, job.queue_for(3), job.directives) == ("slurm", "b", ("--exclusive", "-C x"))


@pytest.mark.parametrize(
    ("profile", "message"),
    [('based_on = "mine.toml"', "based on itself"), ("lanch = 'a'", "did you mean launch"), ("", "no launch command")],
)
def test_mistakes_in_a_profile_are_named(work, profile, message):
    (work.root / "mine.toml").write_text(profile)
    with pytest.raises(StudyError, match=message):
        cases_of(work, START + 'site = "mine.toml"')
