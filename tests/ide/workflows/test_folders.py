import os
import shutil

import pytest

from groundwork.errors import UserError
from ide.workflows.jobs.folders import claim_run_folder, clear_run, prune_runs, runs_folder
from ide.workflows.results import open_run
from tests.support import ROOT
from tracer.runs import RunFolder

SAMPLES = ROOT / "tests/tracer/samples"


@pytest.fixture
def old_run(tmp_path):
    return RunFolder(shutil.copytree(SAMPLES / "run-1", tmp_path / "run"))


def test_new_folders_never_collide_or_leave_the_data_folder():
    paths = {claim_run_folder(None, "../my läb", []).path for _ in range(3)}
    assert len(paths) == 3
    assert all(path.parent.name == "runs" and path.name.startswith("my-lab-") for path in paths)


def test_replacing_a_run_follows_no_link(old_run, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/mine").touch()
    old_run.files.symlink_to(tmp_path / "data")
    clear_run(claim_run_folder(old_run.path, "", []))
    assert list(old_run.path.iterdir()) == [old_run.manifest_file]
    assert (tmp_path / "data/mine").exists()


def test_another_programs_run_json_does_not_make_a_run(old_run):
    old_run.manifest_file.write_text('{"format": 1, "steps": 5}')
    with pytest.raises(UserError, match="is not a run"):
        claim_run_folder(old_run.path, "", [])
    assert old_run.trace.is_dir()


def test_a_run_whose_job_is_still_out_is_not_replaced(old_run):
    old_run.job_file.touch()
    with pytest.raises(UserError, match="still going on"):
        claim_run_folder(old_run.path, "", [])


def test_only_old_runs_that_nobody_touched_are_pruned(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    runs = [RunFolder(runs_folder() / f"p-20200101-0000{number:02}") for number in range(25)]
    for number, run in enumerate(runs):
        run.path.mkdir(parents=True)
        run.manifest_file.touch()
        os.utime(run.manifest_file, (number, number))
    runs[0].job_file.touch()
    (runs[1].path / "picture.png").touch()
    runs[2].path.rename(runs_folder() / "mine")
    assert prune_runs([runs[3].sources / "a.c"])[0].startswith("Deleted 1 old run.")
    assert not runs[4].path.exists() and len(list(runs_folder().iterdir())) == 24


def test_records_that_were_never_read_become_the_trace_on_opening(tmp_path):
    run = RunFolder(shutil.copytree(SAMPLES / "raw-1", tmp_path / "run"))
    run.write_manifest(run.read_manifest().model_copy(update={"status": "failed"}))
    assert len(open_run(run.path).trace.messages) == 6
