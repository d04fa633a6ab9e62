"""A trace written for another tool."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from groundwork.errors import UserError
from groundwork.findings import Place
from groundwork.progress import Progress
from tracer.formats.chrome.writer import write_chrome
from tracer.formats.csv_tables import write_csv_tables
from tracer.formats.destination import check_destination
from tracer.formats.otf2.writer import ANCHOR, write_otf2
from tracer.formats.paje.writer import write_paje
from tracer.trace import Trace
from viz.views.palette import STATE_COLOURS


@dataclass(frozen=True)
class ExportFormat:
    title: str
    ending: str  # of the name that is suggested
    write: Callable[[Trace, Path, Progress], None]
    is_folder: bool = False
    main_file: str = ""  # in that folder, the one that other tools open

    def check(self, path: Path, origin: Path) -> None:
        """Raise an error unless the export of the trace at `origin` may go there."""
        check_destination(path, self.is_folder, f"run{self.ending}")
        if path.exists() and origin.resolve().is_relative_to(path.resolve()):
            raise UserError("This is the trace that is being exported.", "Name another place.", Place(str(path)))

    def export(self, trace: Trace, path: Path, origin: Path, progress: Progress) -> Path:
        """Gives what to open in the other tool."""
        self.check(path, origin)
        self.write(trace, path, progress)
        return path / self.main_file


FORMATS = {
    "otf2": ExportFormat("OTF2, for Vampir and Scalasca", "-otf2", write_otf2, True, ANCHOR),
    "paje": ExportFormat(
        "Paje, for ViTE", ".paje", lambda trace, path, progress: write_paje(trace, path, STATE_COLOURS, progress)
    ),
    "chrome": ExportFormat("Chrome JSON, for Perfetto", ".json", write_chrome),
    "csv": ExportFormat("Tables in CSV", "-csv", write_csv_tables, True),
}
