"""Comparing two runs."""

from collections.abc import Callable
from pathlib import Path

from ide.workflows.history import settings_of
from ide.workflows.results import RunResult, open_trace
from viz.analysis.comparison import Comparison, Contender
from viz.analysis.index import Index


def contender(result: RunResult, index: Index | None = None) -> Contender:
    manifest = result.manifest
    processes = {step.id: step.process for step in manifest.steps}
    return Contender(manifest.name, index or Index(result.required_trace()), settings_of(manifest), processes)


def compare_runs(
    a: Path, b: Path, loaded: tuple[Path, Contender] | None = None, opener: Callable[[Path], RunResult] = open_trace
) -> Comparison:
    """A run that is `loaded` already is not read again. Nothing is executed."""
    return Comparison(*(loaded[1] if loaded and loaded[0] == path else contender(opener(path)) for path in (a, b)))
