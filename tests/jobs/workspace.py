"""A folder in which the tests use amgstudy as a user does."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD, HUNG_SECONDS, PROGRAM, ROOT

SMALL = '[options]\nelement = "fd7"\nrefine = 2\nsolves = 1\n'
AWKWARD = 'it\'s "a" $(touch pwned) `touch pwned` %j; x=é'


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


class Workspace:
    def __init__(self, root):
        self.root = root
        self.out = root / "out"
        self.study = root / "study.toml"
        self.prefix = []
        (root / "bin").mkdir()
        self.env = {
            **os.environ,
            "PATH": os.pathsep.join([str(root / "bin"), str(BUILD), os.environ["PATH"]]),
            "PYTHONPATH": str(ROOT / "analysis"),
        }
        # No test may reach a real scheduler by accident.
        for name in ("sbatch", "squeue", "qsub", "qselect", "flux"):
            self.command(name, f"echo '{name}: no connection' >&2; exit 1")

    def command(self, name, body):
        """Puts a shell script on PATH."""
        path = self.root / "bin" / name
        path.write_text(f"#!/bin/bash\n{body}\n")
        path.chmod(0o755)
        return path

    def wrapper(self, name, before_solve):
        """An executable that is amgscale, but first runs some shell code when it is asked to solve."""
        return self.command(
            name, f'if [ "$1" = solve ]; then\n{before_solve}\nfi\nexec {shlex.quote(str(PROGRAM))} "$@"'
        )

    def start(self, *words):
        command = [*self.prefix, sys.executable, "-m", "amgstudy", *map(str, words)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.root, env=self.env, text=True, **pipes)

    def amgstudy(self, *words, status=0):
        process = self.start(*words)
        stdout, stderr = process.communicate(timeout=HUNG_SECONDS)
        assert process.returncode == status, stdout + stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(words, status, stdout, stderr)

    def run(self, text=None, *flags, status=0):
        if text is not None:
            self.study.write_text(text)
        return self.amgstudy("run", self.study, "--out", self.out, *flags, status=status)

    def shell(self, *words):
        command = [*self.prefix, *map(str, words)]
        done = subprocess.run(
            command, cwd=self.root, env=self.env, capture_output=True, text=True, timeout=HUNG_SECONDS
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def status(self):
        return json.loads(self.amgstudy("status", self.out, "--json").stdout)

    def states(self):
        return [case["state"] for case in self.status()]

    def manifest(self):
        return json.loads((self.out / "study.json").read_text())

    def scripts(self):
        return sorted((self.out / "jobs").glob("*.sh"))

    def records(self, folder="records"):
        """The bytes of each record below a folder, by name."""
        return {path.name: path.read_bytes() for path in (self.out / folder).rglob("*.h5")}

    def stage(self, number):
        """How far the script has taken a case of the manifest."""
        ticket = Path(self.out, "state", self.manifest()["cases"][number]["id"])
        return ticket.read_text().partition(" ")[0] if ticket.exists() else ""
