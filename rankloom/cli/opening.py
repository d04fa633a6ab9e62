"""Opening what a command was given as its TRACE or its drawing. A thing of another kind is named for what it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from groundwork.errors import UserError
from groundwork.findings import Place
from rankloom.cli.bar import begin

if TYPE_CHECKING:
    from codegen.storage.files import DrawingFile
    from ide.workflows.results import RunResult


def opened(path: Path) -> "RunResult":
    """A run or another tool's trace. A terminal shows a bar meanwhile."""
    progress = begin("Opening the trace")
    from ide.workflows.own_code.selecting import is_code
    from ide.workflows.results import open_trace

    try:
        return open_trace(path, progress)
    except UserError as error:
        from viz.analysis.scaling.study import study_folder

        if error.findings[0].kind != "unknown_format":
            raise
        if study := study_folder(path):
            advice = f"Name one of the runs in {study / 'runs'}."
            raise UserError("This is a study, and the command takes a run.", advice, Place(str(path))) from None
        if is_code(path) or _is_yaml(path):
            advice = "Run it with 'rankloom run ... -o RUN', and name that folder."
            raise UserError("This is a program, and the command takes a run.", advice, Place(str(path))) from None
        raise


def opened_drawing(path: Path) -> "DrawingFile":
    from codegen.storage.files import load_drawing

    with expecting_drawing(path):
        return load_drawing(path)


@contextmanager
def expecting_drawing(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        from ide.workflows.own_code.selecting import is_own_code, is_run

        if _is_yaml(path) or not path.exists():
            raise
        if is_run(path):
            kind, advice = "a run", "A run of a drawing holds it as drawing.loom.yaml."
        elif is_own_code(path):
            kind, advice = (
                "code written by hand",
                "Run it with 'rankloom run'; then 'diagnose' and 'predict' work on the run.",
            )
        elif os.access(path, os.X_OK):
            kind, advice = "a built program", f"Run it as in: rankloom trace -n 4 -- {path.absolute()}"
        else:
            raise
        raise UserError(f"This is {kind}, not a drawing.", advice, Place(str(path))) from None


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")
