"""Installs the project as its users do. pip needs its package index to gather the wheels."""

import json
import os
import re
import subprocess
import sys

import amgstudy
import pytest
from amgstudy.jobs.tables import read_file
from harness import BUILD, ROOT, build_facts


def call(*words, cwd=None, **variables):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run([*map(str, words)], cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode and re.search("NewConnectionError|ConnectTimeoutError|ProxyError", done.stderr):
        pytest.skip("pip cannot reach its package index")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(python, *words, **variables):
    return call(sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", *words, **variables)


def test_both_packages_have_one_version_and_one_list_of_requirements():
    assert f'#define AMGSCALE_VERSION "{amgstudy.__version__}"' in (ROOT / "include" / "amgscale.h").read_text()
    both, alone = (
        next(field.value for field in read_file(folder / "pyproject.toml") if field.key == "project")
        for folder in (ROOT, ROOT / "analysis")
    )
    for key in ("dependencies", "requires-python", "scripts"):
        assert both[key] == alone[key]


def test_help_imports_no_heavy_library():
    code = "import sys, amgstudy.cli; print({'pandas', 'matplotlib', 'h5py', 'numpy'} & set(sys.modules))"
    assert call(sys.executable, "-c", code, PYTHONPATH=str(ROOT / "analysis")) == "set()\n"


@pytest.mark.long
def test_amgstudy_installs_alone_offline_and_then_one_pip_install_adds_amgscale(tmp_path):
    tools, wheels = tmp_path / "venv" / "bin", tmp_path / "wheels"
    python = tools / "python"
    call(sys.executable, "-m", "venv", "--without-pip", tools.parent)
    pip(python, "wheel", "--wheel-dir", wheels, ROOT / "analysis", CC="false")
    pip(python, "install", "--no-compile", "--no-index", "--find-links", wheels, "amgstudy")
    assert not (tools / "amgscale").exists()
    assert call(tools / "amgstudy", "--version") == f"amgstudy {amgstudy.__version__}\n"
    dry_run = [tools / "amgstudy", "run", ROOT / "jobs" / "studies" / "crusher.toml", "--out", "a", "--dry-run"]
    assert call(*dry_run, cwd=tmp_path, PATH=str(BUILD)).count("Wrote ") == 3

    pip(python, "uninstall", "--yes", "amgstudy")
    left_out = [f"--config-settings=cmake.define.AMGSCALE_{name}=OFF" for name in ("CUDA", "HIP", "KOKKOS")]
    left_out.append("--config-settings=cmake.define.AMGSCALE_WERROR=ON")  # the one build of CI that is fully optimised
    pip(python, "install", "--no-compile", ROOT, *left_out)
    assert amgstudy.__version__ in call(tools / "amgscale", "--version")
    built, wheel = build_facts()["solvers"], json.loads(call(tools / "amgscale", "info", "--json"))["solvers"]
    assert set(built) - {"amgx"} <= set(wheel)
    packages = call(python, "-c", "import amgscale.library as l; l.Handle(None).close(); print(l.__file__)").strip()
    assert {"libamgscale.so.1", "py.typed"} <= set(os.listdir(os.path.dirname(packages)))
    (tmp_path / "study.toml").write_text('kind = "weak"\nranks = [1, 2]\n[options]\nrefine = 2')
    path = os.pathsep.join(
        ["/usr/bin", "/bin", *(f for f in os.get_exec_path() if not os.path.exists(f"{f}/amgscale"))]
    )
    assert call(tools / "amgstudy", "run", "study.toml", "--out", "b", cwd=tmp_path, PATH=path).endswith("2 done\n")
    assert str(tools / "amgscale") in (tmp_path / "b" / "study.json").read_text()
    call(tools / "amgstudy", "report", "b", "--out", "report.html", cwd=tmp_path)
    assert "<html" in (tmp_path / "report.html").read_text()
