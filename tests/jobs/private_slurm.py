"""A Slurm cluster of one node, in a network namespace that has only a loopback interface."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import build_facts
from workspace import wait_until

PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip")

CONFIGURATION = """\
ClusterName=tests
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
# Each step makes a folder here that is named by its number, and fails if another cluster's step has it.
TmpFS={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault={interface}
MailProg=/bin/true
KillWait=5
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=debug Nodes=localhost Default=YES
"""


def why_not():
    """Why no cluster can be started here, if so."""
    missing = [name for name in PROGRAMS if not shutil.which(name, path=PATH)]
    if missing:
        return f"not installed: {', '.join(missing)}"
    if os.geteuid() or subprocess.run(["unshare", "--net", "--uts", "true"], capture_output=True).returncode:
        return "a private Slurm needs root and network namespaces"
    return ""


@contextmanager
def _daemon(words, log):
    with log.open("w") as output:
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(timeout=30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        print(log.read_text())  # pytest shows it if the test failed


@contextmanager
def cluster():
    """Gives the words that run a command where it can reach the cluster."""
    with ExitStack() as stack:
        # pytest's own folders are too deep for the path of a socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        interface = "pmi2" if build_facts()["mpi"] == "MPICH" else "pmix"
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, interface=interface))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
        isolate = ["env", f"PATH={PATH}", "unshare", "--net", "--uts"]
        # glibc resolves no IPv4 address for Slurm on a host that has only 127.0.0.1.
        network = "hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo"
        prepare = ["sh", "-c", f'{network} && exec "$@"', "sh"]
        owner = stack.enter_context(_daemon([*isolate, *prepare, *munged], folder / "munged.log"))
        wait_until((folder / "munge.socket").exists, "munged listens")

        inside = ["nsenter", f"--target={owner.pid}", "--net", "--uts", "env", f"SLURM_CONF={folder}/slurm.conf"]
        # Open MPI names its shared memory by host and step, which all of these clusters have in common.
        inside += [f"OMPI_MCA_btl_vader_backing_directory={folder}"]
        # A client that comes too early backs off for many seconds.
        for name, ready in (("slurmctld", "Running as primary"), ("slurmd", "slurmd started")):
            log = folder / f"{name}.log"
            stack.enter_context(_daemon([*inside, f"PATH={PATH}", name, "-D"], log))
            wait_until(lambda log=log, ready=ready: ready in log.read_text(), f"{name} has started")

        def ask(*words):
            return subprocess.run([*inside, *words], capture_output=True, text=True).stdout.strip()

        wait_until(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle", "the node is idle")
        try:
            yield inside
        finally:
            ask("scancel", "--partition=debug")
            wait_until(lambda: not ask("squeue", "--noheader"), "all jobs have ended")
