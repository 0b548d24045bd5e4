import os
from pathlib import Path

import pytest
from harness import MPI_DEFAULTS

for name, value in MPI_DEFAULTS.items():
    os.environ.setdefault(name, value)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public test data, which is not part of the repository."""
    folder = os.environ.get("AMGSCALE_TEST_DATA")
    if not folder:
        pytest.skip("AMGSCALE_TEST_DATA is not set")
    return Path(folder)
