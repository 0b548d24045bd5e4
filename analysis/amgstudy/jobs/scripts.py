"""Writes job scripts from the templates. Only launch, setup, rank_setup and directives are code; the rest is quoted."""

import shlex
from dataclasses import dataclass
from itertools import count, groupby

import jinja2

from amgstudy.jobs.folder import Folder
from amgstudy.jobs.program import FIND_MODULE_COMMAND, option_words
from amgstudy.jobs.schedulers import SCHEDULERS
from amgstudy.jobs.settings import PLACEHOLDER, JobSettings
from amgstudy.jobs.sites import DATA
from amgstudy.jobs.study import Study
from amgstudy.jobs.sweep import Case, digest, slug

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(DATA / "templates"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["quote"] = lambda text: shlex.quote(str(text))
_TEMPLATES.filters["comment"] = lambda text: " ".join(text.split())
_TEMPLATES.filters["clock"] = lambda seconds: f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@dataclass(frozen=True)
class Job:
    """One allocation: the cases of one rank count."""

    name: str
    cases: list[Case]


def group_into_jobs(study: Study, folder: Folder, cases: list[Case], taken: set[str]) -> list[Job]:
    """Gives each job a name that no submitted job has had, in this folder or another."""
    jobs = []
    stem = slug(study.name, 24)
    stem = stem if stem[:1].isalpha() else f"study{stem}"
    for ranks, group in groupby(cases, lambda case: case.ranks):
        members = list(group)
        content = [str(folder.root.resolve()), [case.id for case in members]]
        names = (f"{stem}-ranks{ranks}-{digest([content, attempt])[:6]}" for attempt in count())
        jobs.append(Job(next(n for n in names if n not in taken and not folder.job_id_file(n).exists()), members))
    return jobs


def _fill(text: str, case: Case) -> str:
    values = {"ranks": case.ranks, "nodes": case.nodes, "ranks_per_node": case.ranks_per_node, "seconds": '"${limit}"'}
    return PLACEHOLDER.sub(lambda found: str(values[found[1]]), text)


def _command_lines(job: JobSettings, case: Case) -> list[str]:
    program = str(case.build.program.path)
    exports = [f"{name}={value}" for name, value in case.env.items()]
    repeat_exports = exports and case.nodes > 1 and not SCHEDULERS[job.scheduler].forwards_environment
    lines = [_fill(job.launch, case)]
    if repeat_exports:
        lines.append(shlex.join(["env", *exports]))
    # env would take a path with = in it for one more variable.
    if job.rank_setup or (repeat_exports and "=" in program):
        lines.append(shlex.join(["bash", "-c", f'{job.rank_setup}\nexec "$@"'.lstrip(), "rank"]))
    return [*lines, shlex.join([program, "solve", *option_words(case.options)]), f"--out={case.record}"]


def render(study: Study, folder: Folder, job: Job) -> str:
    first = job.cases[0]
    return _TEMPLATES.get_template(f"{study.job.scheduler}.sh.j2").render(
        study=study,
        settings=study.job,
        name=job.name,
        folder=folder.root.resolve(),
        size=first,
        queue=study.job.queue_for(first.nodes),
        directives=[_fill(line, first) for line in study.job.directives],
        find_module_command=FIND_MODULE_COMMAND,
        needs_modules=any(case.build.modules for case in job.cases) or "module " in " ".join(study.job.setup),
        cases=[(case, _command_lines(study.job, case)) for case in job.cases],
    )
