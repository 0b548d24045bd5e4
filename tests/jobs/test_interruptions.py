"""A kill or a full disk leaves each record absent, started or whole, and the study resumes."""

import contextlib
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import h5py
import pytest
from harness import HUNG_SECONDS, LAUNCHER, PROGRAM, launch
from workspace import SMALL

TRIES = int(os.environ.get("AMGSCALE_TEST_INTERRUPTIONS", "3"))
SOLVE = [PROGRAM, "solve", "--element=fd7", "--refine=3", "--coarse-rows=10", "--solves=1", "--backend=cpu"]
STUDY = f'kind = "weak"\nranks = [1, 2]\n{SMALL}backend = "cpu"\n'
PAGE = os.sysconf("SC_PAGESIZE")


def read_item(_, item):
    dict(item.attrs)
    if isinstance(item, h5py.Dataset):
        item[:]


def state_of(path):
    """Reads all that a record holds."""
    if not path.exists():
        return "absent"
    with h5py.File(path, locking=False) as record:
        record.visititems(read_item)
        status = record.attrs["status"]
        if status == "converged":
            assert len(record["residual_history"]) == record["summary"].attrs["iterations"] + 1
        assert status in ("started", "converged") or "No space left" in record.attrs["message"]
        return status


def kill_marked(mark):
    """Ends at once all that a command has started, as the loss of a node would. Launchers leave its process group."""
    for found in iter(lambda: [path for path in Path("/proc").glob("[0-9]*/environ") if is_marked(path, mark)], []):
        for path in found:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(path.parent.name), signal.SIGKILL)


def is_marked(path, mark):
    with contextlib.suppress(OSError):
        return f"TMPDIR={mark}".encode() in path.read_bytes().split(b"\0")
    return False


@pytest.fixture
def marked():
    """Variables that mark a test's own processes, and that collect what a killed MPI leaves behind."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"TMPDIR": folder, "OMPI_MCA_btl_vader_backing_directory": folder}
        kill_marked(folder)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_killed_run(tmp_path, marked, ranks):
    """The moments count from the first file, since starting MPI takes most of so short a run."""

    def run(folder, seconds):
        folder.mkdir()
        command = [*([*LAUNCHER, "-n", str(ranks)] if ranks > 1 else []), *SOLVE, "--out", folder / "run.h5"]
        with subprocess.Popen(command, env=os.environ | marked, stdout=subprocess.DEVNULL) as process:
            while not any(folder.iterdir()) and process.poll() is None:
                time.sleep(1e-4)
            began = time.time()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            if ranks == 1:
                process.kill()
            kill_marked(marked["TMPDIR"])
        return began

    began = run(tmp_path / "whole", 300)
    assert state_of(tmp_path / "whole" / "run.h5") == "converged"
    seconds = (tmp_path / "whole" / "run.h5").stat().st_mtime - began
    moments, seen = random.Random(ranks), Counter()
    for number in range(2 * TRIES):
        run(tmp_path / str(number), moments.uniform(0, max(seconds, 0)))
        seen[state_of(tmp_path / str(number) / "run.h5")] += 1
    print(seen)


def assert_resumes(work, records):
    """What was done stays as it is."""
    done = {path: path.read_bytes() for path in records.glob("*.h5") if state_of(path) == "converged"}
    assert f"{2 - len(done)} to run" in work.run().stdout
    assert [state_of(path) for path in records.glob("*.h5")] == ["converged"] * 2
    assert all(path.read_bytes() == content for path, content in done.items())


def test_a_killed_study_resumes(work, marked):
    work.env |= marked
    began = time.monotonic()
    work.run(STUDY)
    seconds, moments, seen = time.monotonic() - began, random.Random(0), Counter()
    for number in range(TRIES):
        work.out = work.root / str(number)
        with work.start("run", work.study, "--out", work.out):
            time.sleep(seconds * (number + moments.random()) / TRIES)
            kill_marked(marked["TMPDIR"])
        seen[tuple(sorted(map(state_of, work.out.glob("records/*.h5"))))] += 1
        assert_resumes(work, work.out / "records")
    print(seen)


class Disk:
    """A small file system. Commands reach it with `prefix`, and this process at `outside`."""

    def __init__(self, holder, folder):
        self.folder = folder
        self.prefix = ["nsenter", "--target", str(holder), "--user", "--mount", "--preserve-credentials", "--wd=/"]
        self.outside = Path(f"/proc/{holder}/root{folder}")

    def leave(self, pages):
        """Fills it but for so many pages; None frees it."""
        ballast = self.outside / "ballast"
        ballast.write_bytes(b"")
        if pages is not None:
            ballast.write_bytes(bytes((os.statvfs(self.outside).f_bavail - pages) * PAGE))


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo ready && read -r _'
    if launch(["sh", "-c", "command -v nsenter && command -v unshare"]).returncode:
        pytest.skip("this needs unshare and nsenter")
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("no file system can be mounted here")
        yield Disk(holder.pid, folder)


def spread(most):
    """Numbers of pages from none to too few."""
    return sorted({most * number // TRIES for number in range(TRIES)} | {most - 1})


def test_a_run_that_fills_the_disk(disk):
    def run(name, *words):
        return launch([*disk.prefix, *SOLVE, "--out", disk.folder / name, *words])

    assert run("old.h5").returncode == 0
    old = (disk.outside / "old.h5").read_bytes()
    seen = set()
    for pages in spread(len(old) // PAGE):
        disk.leave(pages)
        done = run("new.h5")
        assert (done.returncode, done.stderr.count("No space left")) == (4, 1)
        seen.add(state_of(disk.outside / "new.h5"))
        (disk.outside / "new.h5").unlink(missing_ok=True)
    assert {"absent", "started"} <= seen
    disk.leave(1)
    assert run("old.h5", "--overwrite").returncode == 4
    assert (disk.outside / "old.h5").read_bytes() == old
    assert sorted(path.name for path in disk.outside.iterdir()) == ["ballast", "old.h5"]


def test_a_study_that_fills_the_disk_resumes(work, disk):
    work.prefix, work.out = disk.prefix, disk.folder / "whole"
    free = os.statvfs(disk.outside).f_bavail
    work.run(STUDY)
    for pages in spread(free - os.statvfs(disk.outside).f_bavail):
        work.out = disk.folder / str(pages)
        disk.leave(pages)
        with work.start("run", work.study, "--out", work.out) as process:
            said = "".join(process.communicate(timeout=HUNG_SECONDS))
        assert process.returncode in (1, 4), said
        assert "Traceback" not in said
        assert "No space left" in said
        disk.leave(None)
        assert_resumes(work, disk.outside / str(pages) / "records")
