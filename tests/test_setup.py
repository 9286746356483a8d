"""Installing and starting, on machines that are not ideal."""

import mimetypes
import os
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

import gw_app as gw
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace

ROOT = Path(__file__).parent.parent


def test_the_declared_versions_are_ones_that_work():
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    allowed = {need.name: need.specifier for need in declared}
    assert "5.5" not in allowed["cachetools"]
    assert "0.99" not in allowed["numba"]


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(gw.InputError, match=r"SQLite 3\.35"):
        Workspace(Settings(tmp_path))


def test_a_read_only_install_with_no_home_works(tmp_path):
    """A file in the way of each cache folder stops root too."""
    shutil.copytree(ROOT / "gw_app", tmp_path / "gw_app", ignore=shutil.ignore_patterns("__pycache__"))
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    nowhere = str(tmp_path / "gw_app" / "cli.py" / "home")
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    script = "import gw_app as gw; print(gw.Explorer([[1, 2], [3, 5], [4, 4]]).n_rows, gw.__file__)"
    said = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert said.stdout.startswith(f"3 {tmp_path}"), said.stderr


def test_scripts_are_javascript_whatever_the_system_says(request, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert request.getfixturevalue("client").get("/assets/js/paint.js").mimetype == "text/javascript"


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("left_behind", [False, True])
def test_make_recovers_from_too_old_a_python(left_behind, tmp_path):
    """The stand-ins make an environment of their own version, whose installer needs a new one."""
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    for name, status in (("old", 1), ("new", 0)):
        (tmp_path / name).write_text(
            f'#!/bin/sh\ncase "$*" in -c*) exit {status};;\n'
            '*venv*) mkdir -p .venv/bin; cp "$0" .venv/bin/python;;\n'
            f"*pip*) printf '#!/bin/sh\\nexit {status}' > .venv/bin/uv; chmod +x .venv/bin/uv;; esac\n"
        )
        (tmp_path / name).chmod(0o755)

    def make(python):
        return subprocess.run(["make", ".venv/app", f"PYTHON=./{python}"], cwd=tmp_path, capture_output=True, text=True)

    if left_behind:
        for step in ("venv", "pip"):
            subprocess.run(["./old", step], cwd=tmp_path, check=True)
    assert "Python 3.14 or later" in make("old").stderr
    assert make("new").returncode == 0


def test_compose_offers_the_network_tls_only():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    assert services["gaussian-windows"]["ports"] == ["127.0.0.1:8050:8050"]
    assert [port.rpartition(":")[2] for port in services["proxy"]["ports"]] == ["8443"]
    assert "https://:8443 {\n\ttls internal" in (ROOT / "Caddyfile").read_text()
