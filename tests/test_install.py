"""Rankloom works when it is installed somewhere else, with no checkout in sight."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest

from tests.support import ROOT, need

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_DIR"))}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(folder):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    """A repository of the files as they are now, committed or not."""
    need("git")
    repository = folder / "repository"
    for package in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        shutil.copytree(ROOT / package, repository / package)
    for path in ROOT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, repository)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        call("git", *settings, *arguments, cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_runs_an_example(package, tmp_path):
    need("mpicc", "mpiexec")
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    python, rankloom = home / "bin/python", home / "bin/rankloom"
    # Borrow the dependencies. The .pth files beside them, one of which leads to the checkout, are not followed.
    (next(home.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    call(python, "-m", "pip", "install", *options, package(tmp_path), cwd=tmp_path)
    assert call(python, "-c", "import remote; print(remote.__file__)", cwd=tmp_path).startswith(str(home))

    call(rankloom, "new", "ring.loom.yaml", "--from", "ring", cwd=tmp_path)
    call(rankloom, "run", "ring.loom.yaml", "-n", "4", "-o", "run", cwd=tmp_path)
    messages = json.loads(call(rankloom, "summary", "run", "--json", cwd=tmp_path))["messages"]
    assert (messages["count"], messages["bytes"], messages["unmatched_sends"]) == (12, 48, 0)
    call(rankloom, "plot", "run", "--view", "timeline", "-o", "timeline.png", cwd=tmp_path)
    assert (tmp_path / "timeline.png").read_bytes().startswith(b"\x89PNG")


def test_every_dependency_is_pinned_by_name_and_version_only():
    def names(requirements):
        return {re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", text)[0]).lower() for text in requirements}

    pins = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+", pin)] == []
    project = PROJECT["project"]
    for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
        assert names(requirements) - names(pins) == set()
