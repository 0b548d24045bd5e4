"""Follows docs/tutorial.md as a reader does, and holds what it shows against what the commands print."""

import re
import shlex
import subprocess
import sys

import pytest
from harness import HUNG_SECONDS, ROOT

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()
# The parts of the output that depend on neither the machine nor its timing.
STABLE = re.compile(
    r"""^(?:Problem|Solver|Record|Weak\ scaling:|Fault:|Pattern:|It\ did\ not|At\ most|cluster\ on|repro:\ passed).*
      | converged\ after\ \d+\ iterations | operator\ complexity\ \S+
      | ^level\ rows\ .* | ^\d\ [\d,]+\ [\d,]+\ \w+  # a level's sizes
      | (?<=%\ )\d+\ (?:\S+\ k?B|-)\ \d+\ 0\ /\ 0    # and its counts
      | ^ranks\ nodes\ .* | ^\d\ 1\ \S+\ \S+k\ \d+   # a study's rows, up to the iterations
      | \d+\ cases\ of\ \d+\ ranks?\ on\ \d+\ nodes? | a\ message\ arrived\ corrupt:.* | ^Wrote\ repro:.*""",
    re.MULTILINE | re.VERBOSE,
)


def blocks(page):
    """The language and the text of each fenced block, with the prose before it."""
    return re.findall(r"(.*?)^```(\w+)\n(.*?)^```\n", page, re.DOTALL | re.MULTILINE)


def stable_parts(text):
    lines = text.replace("†", "").splitlines()  # which marks runs whose ranks share a core
    return set(STABLE.findall("\n".join(" ".join(line.split()) for line in lines)))


@pytest.mark.long
def test_the_commands_print_what_the_tutorial_shows(work):
    (_, _, building), *steps = blocks(TUTORIAL)
    assert building.startswith("jobs/quickstart --build-only\nexport SOURCE=")  # these lines stand in for it
    work.command("amgstudy", f'exec {shlex.quote(sys.executable)} -m amgstudy "$@"')
    env = work.env | {"SOURCE": str(ROOT), "GPU": "none"}
    work.command("sbatch", 'echo "1 ${3%.sh} PENDING" >>../../queue; echo 1')
    work.command("squeue", f"cat {shlex.quote(str(work.root / 'queue'))}")
    (work.root / "queue").touch()

    printed = ""
    for prose, language, text in steps:
        if language == "toml":
            (work.root / re.search(r"Save this as `(.+?)`", prose)[1]).write_text(text)
        elif language == "sh":
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            done = subprocess.run(
                ["bash", "-ec", text], cwd=work.root, env=env, text=True, timeout=HUNG_SECONDS, check=False, **pipes
            )
            printed = done.stdout
            assert done.returncode == (5 if "--verify-halos" in text else 0), text + printed
        else:
            assert stable_parts(text), text
            assert stable_parts(text) <= stable_parts(printed), printed

    assert len((work.root / "queue").read_text().splitlines()) == 3
    report = (work.root / "laptop.html").read_text()
    for heading in re.findall(r"\*\*(.+?)\*\*", TUTORIAL):
        assert f">{heading}</h2>" in report


def test_the_readme_shows_the_solve_of_the_tutorial():
    solve = next(text for _, language, text in blocks(TUTORIAL) if language == "text")
    (shown,) = (text for _, language, text in blocks((ROOT / "README.md").read_text()) if language == "text")
    assert shown in solve
