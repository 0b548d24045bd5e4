"""Site profiles: the installed ones, and users' own files."""

from dataclasses import dataclass, field
from pathlib import Path

from amgstudy.errors import StudyError
from amgstudy.jobs.settings import JOB_KEYS, JobSettings, environment
from amgstudy.jobs.tables import Field, by_name, read_file
from amgstudy.words import either, nearest

DATA = Path(__file__).parent.parent / "data"
_KEYS = ("based_on", "tested", "env", "options", *JOB_KEYS)


@dataclass(frozen=True)
class Site:
    name: str = ""
    tested: bool = True
    job: JobSettings = field(default_factory=JobSettings)
    env: dict[str, list[str]] = field(default_factory=dict)
    option_tables: tuple[Field, ...] = ()  # later ones override earlier ones


def installed_sites() -> dict[str, Path]:
    return {path.stem: path for path in sorted((DATA / "sites").glob("*.toml"))}


def _locate(reference: Field) -> Path:
    installed = installed_sites()
    text = reference.line()
    if text.lower() in installed:
        return installed[text.lower()]
    if reference.file().is_file():
        return reference.file()
    if "/" in text or text.lower().endswith(".toml"):
        raise reference.error(f"names {reference.file()}, which is not a file")
    raise reference.error(
        f"names no profile: '{text}'; did you mean {nearest(text, installed)}? "
        f"Give the path of your own, or {either(installed)}"
    )


def read_site(reference: Field, descendants: tuple[Path, ...] = ()) -> Site:
    """The profile that a field names, on top of the one that it is based on."""
    path = _locate(reference)
    if path.resolve() in descendants:
        raise StudyError(f"{path} is based on itself")
    fields = by_name(read_file(path), (*_KEYS, "job"), {})
    if "job" in fields:  # so that a study's [job] table can be pasted in
        fields = by_name([*fields.pop("job").entries(), *fields.values()], _KEYS, {})
    base = read_site(fields["based_on"], (*descendants, path.resolve())) if "based_on" in fields else Site()
    return Site(
        name=path.stem,
        tested=fields["tested"].truth() if "tested" in fields else base.tested,
        job=base.job.overridden(fields),
        env=base.env | environment(fields.get("env")),
        option_tables=base.option_tables + ((fields["options"],) if "options" in fields else ()),
    )
