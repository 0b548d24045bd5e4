import pytest
from workspace import Workspace


@pytest.fixture
def work(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path)
    monkeypatch.setenv("PATH", workspace.env["PATH"])
    return workspace
