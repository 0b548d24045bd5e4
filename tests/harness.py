"""Runs the amgscale program for the tests. docs/development.md lists the variables read here."""

import functools
import json
import os
import re
import shlex
import subprocess
import tempfile
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("AMGSCALE_BUILD", ROOT / "build" / "tests")).resolve()
PROGRAM = BUILD / "amgscale"
LAUNCHER = shlex.split(os.environ.get("AMGSCALE_TEST_LAUNCHER", "mpirun"))
# When to give up on a program. One that runs for seconds alone can take minutes on a slow, busy machine.
HUNG_SECONDS = 900
NEEDS_A_GPU = "these variants need a GPU, or a Kokkos built for one"

# Lets Open MPI start many ranks on a small machine, as root too, and keeps its traffic off the network.
MPI_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_PLUGINS_PATH": "/nonexistent",  # looking for OpenCL and PCI devices doubles the time to start
    "HWLOC_COMPONENTS": "-linuxio,-x86",  # its built-in search, and asking each core for its CPUID, add a third
    "OMPI_MCA_coll": "^adapt,han,monitoring,sm,sync",  # parts that it would load and not use
    "OMPI_MCA_osc": "^monitoring,rdma,sm,ucx",
    "OPENBLAS_NUM_THREADS": "1",  # idle threads spin each time that NumPy starts
}


def with_preloads(env):
    """Adds to these variables the libraries that every program of the tests preloads."""
    if "LD_PRELOAD" not in env or "LD_PRELOAD" not in os.environ:
        return env
    return env | {"LD_PRELOAD": f"{env['LD_PRELOAD']}:{os.environ['LD_PRELOAD']}"}


def launch_words(command, ranks, env):
    words = ["env", *(f"{name}={value}" for name, value in with_preloads(env or {}).items()), *map(str, command)]
    return [*LAUNCHER, "-n", str(ranks), *words] if ranks > 1 else words


def launch(command, ranks=1, env=None, timeout=HUNG_SECONDS, **keywords):
    """Runs a command, under the launcher if it has several ranks. `env` reaches the ranks only."""
    words = launch_words(command, ranks, env)
    return subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout, check=False, **keywords
    )


def flags(options):
    """{"max_it": 3, "weak": True} as command-line words."""
    words = []
    for name, value in options.items():
        words += ["--" + name.replace("_", "-")] + ([] if value is True else [str(value)])
    return words


def amgscale(*words, ranks=1, env=None, **options):
    return launch([PROGRAM, *words, *flags(options)], ranks, env)


class StandingJob:
    """A job of amgscale that runs one command after another, as tests/programs/many_commands.c explains."""

    def __init__(self, ranks):
        self.folder = tempfile.TemporaryDirectory(prefix="job-")
        self.errors = Path(self.folder.name, "errors")
        self.pipes = []
        for rank in range(ranks):
            os.mkfifo(pipe := Path(self.folder.name, str(rank)))
            self.pipes.append(os.open(pipe, os.O_RDWR))  # for writing alone, this would wait for the rank
        env = {"LD_PRELOAD": BUILD / "tests" / "libmany_commands.so", "MANY_COMMANDS": self.folder.name}
        # AddressSanitizer holds back freed memory. This is enough for a command, and its own 256 MB would add up.
        env["ASAN_OPTIONS"] = f"quarantine_size_mb=32:{os.environ.get('ASAN_OPTIONS', '')}"
        with self.errors.open("a") as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
            self.process = subprocess.Popen(launch_words([PROGRAM], ranks, env), text=True, **streams)

    def run(self, words):
        self.errors.write_text("")
        command = os.fsencode("".join(f"{word}\0" for word in [1 + len(words), PROGRAM, *words]))
        for pipe in self.pipes:
            os.write(pipe, command)
        output = ""
        (patience := threading.Timer(HUNG_SECONDS, self.process.terminate)).start()
        try:
            while (line := self.process.stdout.readline()) and not line.startswith("exit "):
                output += line
        finally:
            patience.cancel()
        errors = self.errors.read_text(errors="replace")
        assert line, f"amgscale ended with status {self.process.wait()}\n{errors}"
        return subprocess.CompletedProcess(words, int(line.split()[1]), output, errors)

    def close(self):
        for pipe in self.pipes:
            os.close(pipe)
        self.process.communicate(timeout=HUNG_SECONDS)
        self.folder.cleanup()
        return self.process.returncode


# The one that was used last comes last. tests/conftest.py closes those that are left.
standing_jobs = {}
MOST_STANDING_JOBS = 6


def in_standing_job(ranks, solver, words):
    """Each solver has jobs of its own, since a record lists the libraries that are loaded."""
    job = standing_jobs.pop((ranks, solver), None) or StandingJob(ranks)
    if len(standing_jobs) == MOST_STANDING_JOBS:
        assert standing_jobs.pop(next(iter(standing_jobs))).close() == 0
    try:
        done = job.run(words)
    except BaseException:
        job.process.terminate()
        job.close()
        raise
    standing_jobs[ranks, solver] = job
    return done


def solve(ranks=1, env=None, status=0, **options):
    """The JSON summary of a run with one timed solve, unless `solves` is given.

    A run that names a back end without a GPU shares a standing job, whose command line and peak of host memory its
    record then holds. With any `env`, even {}, it gets a job of its own.
    """
    quick = {"energy": "off"} if options.get("backend") in ("cuda", "kokkos") else {}  # it takes a second
    words = ["solve", "--json", *flags({"solves": 1, **quick, **options})]
    if env is None and ranks <= 8 and options.get("backend") in ("cpu", "emulated", "kokkos") and not on_gpu(options):
        done = in_standing_job(ranks, options.get("solver", "amgscale"), words)
    else:
        done = amgscale(*words, ranks=ranks, env=env)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


@functools.cache
def build_facts():
    """What `amgscale info` says; nothing if there is no build, which the tests of results do not need."""
    return (
        json.loads(amgscale("info", "--json", env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout)
        if PROGRAM.exists()
        else {}
    )


def kokkos_space():
    """The version of Kokkos and its default execution space, or nothing if the build has none."""
    text = build_facts()["kokkos_version"]
    return tuple(word.strip("()") for word in text.split())


def on_gpu(machine):
    return machine["backend"] == "cuda" or (machine["backend"] == "kokkos" and kokkos_space()[1] in ("Cuda", "HIP"))


def on_host(machine):
    """Whether these options select a back end that has no memory of its own."""
    return machine["backend"] != "emulated" and not on_gpu(machine)


def graphs_loop(machine):
    """Whether a graph can repeat until the device says stop. CUDA's can from 12.4 on."""
    if machine["backend"] == "cuda":
        return tuple(map(int, re.findall(r"\d+", build_facts()["cuda_compiler"])[:2])) >= (12, 4)
    return machine["backend"] == "emulated" and os.environ.get("AMGSCALE_EMULATED_LOOPS") != "0"
