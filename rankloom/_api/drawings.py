"""Drawings and their runs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from groundwork.findings import errors_in
from groundwork.words import counted
from rankloom._api.arguments import (
    AnyPath,
    Given,
    Values,
    as_choice,
    as_count,
    as_flag,
    as_path,
    as_seconds,
    as_text,
    as_values,
)
from rankloom._api.errors import attended, translated
from rankloom._api.traces import Trace, write_report

if TYPE_CHECKING:
    from codegen.model.drawing import Language
    from codegen.storage.files import DrawingFile
    from ide.workflows.results import RunResult

_PICTURED_RANKS = 4


def load_drawing(path: AnyPath) -> Drawing:
    """Read a drawing, NAME.loom.yaml. Nothing is executed, and it may still have faults: `check` tells."""
    from codegen.storage import files

    with translated():
        drawing, file = Drawing._blank(), as_path("path", path).absolute()
        drawing._source, drawing._folder = files.load_drawing(file), file.parent
        return drawing


def load_example(name: str) -> Drawing:
    """One of the drawings that `rankloom examples` lists."""
    from codegen.examples import list_examples

    with translated():
        examples = {example.name: example.path for example in list_examples()}
        return load_drawing(examples[as_choice("example", name, examples)])


class Drawing(Given):
    """A program as its file was when it was loaded. A notebook shows its picture."""

    _comes_from = "rankloom.load_drawing(path) or rankloom.load_example(name)"
    _source: DrawingFile
    _folder: Path

    @property
    def name(self) -> str:
        """That of the program."""
        return self._source.drawing.name

    @property
    def parameters(self) -> dict[str, str | int | float]:
        """The names of its parameters, and their defaults."""
        from codegen.expressions.types import Scalar
        from codegen.meaning.declarations import parameter_value
        from codegen.model.drawing import PARAMETER_TYPES

        with translated():
            return {
                name: parameter_value(name, Scalar(as_choice("type", each.type, PARAMETER_TYPES)), each.default)
                for name, each in self._source.drawing.parameters.items()
            }

    def check(self, ranks: int, *, parameters: Values | None = None, budget: int | None = None) -> dict[str, Any]:
        """Look for deadlock and other faults, without running: what `rankloom check --json` prints."""
        from codegen.checker import DEFAULT_BUDGET
        from ide.workflows.checking.verdicts import CheckRequest, check_drawing

        with translated():
            source, steps = self._source, DEFAULT_BUDGET if budget is None else as_count("budget", budget)
            given = as_count("ranks", ranks), as_values("parameters", parameters)
            request = CheckRequest(source.drawing, *given, source, self._folder, steps)
            return attended(lambda progress: check_drawing(request, progress)).located_in(source).as_json()

    def generate(
        self, folder: AnyPath, *, language: Literal["c", "cpp", "python"] | None = None, plain: bool = False
    ) -> list[Path]:
        """Write its sources and a Makefile, as `rankloom generate` does, and give their paths."""
        from ide.workflows.sources import write_sources

        with translated():
            target = as_path("folder", folder)
            return write_sources(self._source, target, _language(language), as_flag("plain", plain)).files

    def run(
        self,
        ranks: int,
        *,
        parameters: Values | None = None,
        folder: AnyPath | None = None,
        language: Literal["c", "cpp", "python"] | None = None,
        host: str = "local",
        settings: Values | None = None,
        timeout: float | None = None,
        strict: bool = False,
    ) -> Run:
        """Build, run and trace it, as `rankloom run` does, and wait for its end.

        A program that fails or deadlocks raises nothing: see `Run.succeeded`. An interrupt stops the job.
        """
        from ide.workflows.run import RunRequest, run_drawing
        from remote.job import Observer, Recording

        with translated():
            request = RunRequest(
                self._source.drawing,
                as_count("ranks", ranks),
                like=self._source,
                base=self._folder,
                language=_language(language),
                host=as_text("host", host),
                parameters=as_values("parameters", parameters),
                folder=None if folder is None else as_path("folder", folder).absolute(),
                timeout=None if timeout is None else as_seconds("timeout", timeout),
                recording=Recording(strict=as_flag("strict", strict)),
                changes=as_values("settings", settings),
            )
            run = Run._blank()
            run._result = attended(lambda progress: run_drawing(request, Observer(), progress))
            return run

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        from groundwork.errors import UserError
        from groundwork.progress import Progress
        from ide.workflows.portraits import portrait_of

        try:
            portrait = portrait_of(self._source.drawing, _PICTURED_RANKS, {}, Progress())
        except UserError:  # the notebook then shows its name
            return None
        return portrait.light, {"width": portrait.width}

    def __repr__(self) -> str:
        return f"<rankloom.Drawing {self.name!r}>"


class Run(Given):
    """A run that has ended, well or not."""

    _comes_from = "drawing.run(ranks)"
    _result: RunResult
    _trace: Trace | None = None

    @property
    def folder(self) -> Path:
        """The run folder, which `load_trace` and every command take."""
        return self._result.folder.path

    @property
    def succeeded(self) -> bool:
        """Whether it compiled and ran to a good end. If not, `findings` says why."""
        return self._result.manifest.status == "succeeded"

    @property
    def stdout(self) -> str:
        """What the program printed."""
        return _printed(self._result.folder.stdout)

    @property
    def stderr(self) -> str:
        """What it printed as errors."""
        return _printed(self._result.folder.stderr)

    @property
    def trace(self) -> Trace:
        """Also of a run that failed. Raises Error if nothing was recorded, as when it did not compile."""
        from groundwork.errors import FindingsError

        with translated():
            if not self._result.trace and (reasons := errors_in(self._result.manifest.findings)):
                raise FindingsError(reasons)
            self._trace = self._trace or Trace._of(self._result)
            return self._trace

    def findings(self) -> list[dict[str, Any]]:
        """Why it failed, if it did, and all that its trace's `findings` has. Errors come first."""
        from ide.workflows.diagnosing import all_findings, diagnose_run
        from viz.analysis.diagnosis import Diagnosed

        manifest = self._result.manifest
        diagnosis = diagnose_run(manifest, self.trace._index) if self._result.trace else None
        diagnosed = {found.finding: found for found in diagnosis.findings} if diagnosis else {}
        return [diagnosed.get(each, Diagnosed(each)).as_json() for each in all_findings(manifest, diagnosis)]

    def report(self, path: AnyPath) -> None:
        """Write what `rankloom report` writes, as .html or .pdf."""
        write_report(self._result, self.trace._index if self._result.trace else None, path)

    def __repr__(self) -> str:
        manifest = self._result.manifest
        reason = "".join(f". {error.message}" for error in errors_in(manifest.findings)[:1])
        ending = manifest.status.replace("_", " ") + reason
        return f"<rankloom.Run {manifest.name!r} on {counted(manifest.ranks, 'rank')}: {ending}>"


def _language(name: object) -> Language | None:
    from codegen.model.drawing import LANGUAGES

    return None if name is None else as_choice("language", name, LANGUAGES)


def _printed(path: Path) -> str:
    with translated():
        return path.read_bytes().decode(errors="replace") if path.exists() else ""
