"""Traces and their views."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from groundwork.errors import UserError
from groundwork.words import counted, format_seconds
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
    wrong,
)
from rankloom._api.errors import attended, translated

if TYPE_CHECKING:
    import pandas
    import pyarrow

    from ide.workflows.results import RunResult
    from viz.analysis.index import Index
    from viz.report.plot import Page, Plot
    from viz.views import view as views


def load_trace(path: AnyPath) -> Trace:
    """Open a run folder, or another tool's trace as its file or folder. Nothing is executed."""
    from ide.workflows.results import open_trace
    from viz.analysis.scaling.study import study_folder

    with translated():
        source = as_path("path", path).absolute()
        if folder := study_folder(source):
            raise UserError("This is a study, not one run.", f"Load one of its runs, from {folder / 'runs'}.")
        return Trace._of(attended(lambda progress: open_trace(source, progress)))


class Trace(Given):
    """What happened in a run, whether it was measured, simulated or imported. All times are seconds."""

    _comes_from = "rankloom.load_trace(path)"
    _run: RunResult
    _index: Index

    @classmethod
    def _of(cls, run: RunResult) -> Trace:
        from viz.analysis.index import Index

        trace = cls._blank()
        trace._run, trace._index = run, Index(run.required_trace())
        return trace

    @property
    def name(self) -> str:
        """That of the program, or of an imported file."""
        return self._run.manifest.name

    @property
    def notes(self) -> list[str]:
        """What is missing from the trace or was assumed for it, in sentences."""
        return list(self._index.trace.notes)

    def summary(self) -> dict[str, Any]:
        """The main figures: what `rankloom summary --json` prints."""
        from viz.analysis.summary import summarise

        with translated():
            return summarise(self._index)

    def findings(self) -> list[dict[str, Any]]:
        """What was wrong or slow, errors first: the `findings` that `rankloom diagnose --json` prints."""
        from ide.workflows.diagnosing import diagnose_run

        with translated():
            return [found.as_json() for found in diagnose_run(self._run.manifest, self._index).findings]

    def table(self, name: str) -> pyarrow.Table:
        """One of "ranks", "intervals", "messages", "collectives", "transfers", "counters" and "supersteps"."""
        from rankloom._api.tables import TABLES, table_of

        with translated():
            return table_of(self._index.trace, as_choice("table", name, TABLES))

    def dataframe(self, name: str) -> pandas.DataFrame:
        """The same as `table`, for pandas, which you install yourself."""
        with translated():
            try:
                import pandas  # noqa: F401
            except ImportError:
                advice = "Install it with 'pip install pandas', or use table(), which gives Arrow."
                raise UserError("dataframe() needs pandas.", advice, kind="missing_tool") from None
        return self.table(name).to_pandas()

    def view(
        self,
        name: str = "timeline",
        *,
        start: float | None = None,
        end: float | None = None,
        options: Values | None = None,
        size: tuple[int, int] | None = None,
        dark: bool = False,
    ) -> View:
        """A view as `rankloom plot` draws it, from `start` to `end`. A wrong name or option lists the right ones."""
        from viz.report.plot import DARK, Page, lay_out, trimmed, view_named
        from viz.views.focus import Focus

        with translated():
            view, duration = view_named(as_text("name", name))(self._index), max(1, self._index.trace.duration)
            first = 0 if start is None else round(as_seconds("start", start) * 1e9)
            last = duration if end is None else min(duration, round(as_seconds("end", end) * 1e9))
            if first >= duration:
                raise UserError(f"The run ends at {format_seconds(duration / 1e9)}.", "Give an earlier 'start'.")
            if last <= first:
                raise UserError("The range is empty.", "Give a later 'end'.")
            page = Page(Focus(first, last), as_values("options", options), self.name, size=_size(size))
            shown = View._blank()
            shown._view, shown._page = view, replace(page, theme=DARK) if as_flag("dark", dark) else page
            plot = lay_out(view, shown._page)
            shown._plot = plot if size else trimmed(plot)
            return shown

    def report(self, path: AnyPath) -> None:
        """Write what `rankloom report` writes, as .html or .pdf."""
        write_report(self._run, self._index, path)

    def __repr__(self) -> str:
        trace = self._index.trace
        size = f"{format_seconds(trace.duration / 1e9)} on {counted(len(trace.ranks), 'rank')}"
        return f"<rankloom.Trace {self.name!r}: {size}, {trace.origin}{'' if trace.complete else ', incomplete'}>"


class View(Given):
    """A picture of a trace. A notebook shows it."""

    _comes_from = "trace.view(name)"
    _view: views.View[Any]
    _page: Page
    _plot: Plot

    def save(self, path: AnyPath) -> None:
        """Write it as .png or .svg, or its numbers as .csv."""
        from viz.report.plot import plot_view

        with translated():
            plot_view(self._view, as_path("path", path), self._page)

    def _repr_svg_(self) -> str:
        from viz.report.svg import as_svg

        return as_svg(*self._plot).decode().replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        from viz.report.png import as_png

        return as_png(*self._plot), {"width": self._plot.width}  # it has twice as many pixels

    def __repr__(self) -> str:
        return f"<rankloom.View {self._view.name!r} of {self._page.title!r}>"


def write_report(run: RunResult, index: Index | None, path: AnyPath) -> None:
    from groundwork.progress import Progress
    from ide.workflows.reporting import Reporter, report_suffix

    with translated():
        output, reporter = as_path("path", path), Reporter(Progress())
        report_suffix(output)
        reporter.write(reporter.of_run(run, index), output)


def _size(size: object) -> tuple[int, int] | None:
    from viz.report.plot import LARGEST, SMALLEST

    if size is None:
        return None
    if isinstance(size, tuple | list) and len(size) == 2:
        width, height = (as_count("size", side) for side in size)
        if SMALLEST[0] <= width <= LARGEST[0] and SMALLEST[1] <= height <= LARGEST[1]:
            return width, height
    raise wrong("size", f"a width and a height, from {SMALLEST} to {LARGEST}", size)
