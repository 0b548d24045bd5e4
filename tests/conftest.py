import os
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, MPI_DEFAULTS, NEEDS_A_GPU, build_facts, standing_jobs
from sanitizers import report_into, take_reports

for name, value in MPI_DEFAULTS.items():
    os.environ.setdefault(name, value)

# Open MPI 4 gives all programs started without a launcher one folder, which each removes as it ends.
MPI_FOLDER = tempfile.TemporaryDirectory(prefix="mpi-", ignore_cleanup_errors=True)
os.environ.update(OMPI_MCA_orte_tmpdir_base=MPI_FOLDER.name)

# Where workers share cores, each keeps its ranks to one. A rank that waits then yields to the rank that it waits for,
# and does not spin on a core of its own.
CORES = sorted(os.sched_getaffinity(0))
if int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "0")) > len(CORES):
    os.sched_setaffinity(0, {CORES[int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw")) % len(CORES)]})

if build_facts().get("mpi") == "MPICH":
    os.environ.setdefault("LD_PRELOAD", str(BUILD / "tests" / "libyielding_ucx.so"))


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """Gives the skips for want of a GPU one place, so that the summary folds them into one line."""
    report = (yield).get_result()
    if report.skipped and isinstance(report.longrepr, tuple) and report.longrepr[2].endswith(NEEDS_A_GPU):
        report.longrepr = (__file__, 1, report.longrepr[2])


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(tmp_path_factory):
    report_into(folder := tmp_path_factory.mktemp("sanitizers"))
    return folder


@pytest.fixture(scope="session", autouse=True)
def standing_jobs_end_well(sanitizer_reports):
    yield
    statuses = [job.close() for job in standing_jobs.values()]
    assert not take_reports(sanitizer_reports)
    assert not any(statuses)


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    yield
    if reports := take_reports(sanitizer_reports):
        pytest.fail(reports, pytrace=False)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public test data, which is not part of the repository."""
    folder = os.environ.get("AMGSCALE_TEST_DATA")
    if not folder:
        pytest.skip("AMGSCALE_TEST_DATA is not set")
    return Path(folder)
