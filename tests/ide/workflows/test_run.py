from dataclasses import replace

from codegen.storage.files import load_drawing, parse_drawing
from groundwork.progress import Progress
from ide.workflows.run import RunRequest, open_run, run_drawing
from remote.job import Observer
from tests.support import need


def test_an_edited_drawing_is_run_as_it_is_and_cites_no_stale_line(tmp_path):
    need("mpicc", "mpiexec")
    saved = parse_drawing("format: 1\nprocesses: {node: {count: rest, steps: [{code: a, c: nowhere;}]}}", "a.loom.yaml")
    edited = replace(saved.drawing, name="edited")
    result = run_drawing(RunRequest(edited, 1, like=saved, folder=tmp_path), Observer(), Progress())
    (fault,) = result.manifest.findings
    assert (fault.where.file, fault.where.label, fault.where.key, fault.where.step_line) == (None, "a", "c", 1)
    assert load_drawing(result.folder.drawing).drawing == edited
    assert open_run(tmp_path) == result
