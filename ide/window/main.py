"""The main window: it makes its parts and joins them. Each part has a module of its own."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow

from ide.classroom.menu import LabMenu
from ide.document import Document
from ide.jobs.following import Following
from ide.probes.probing import Probing
from ide.running import Runner
from ide.sources.bar import SourcesBar
from ide.studies.place import StudyPlace
from ide.theme import dress, icon
from ide.window.closing import Closing
from ide.window.dropping import FileDrops
from ide.window.exporting import Exporter
from ide.window.feedback import Feedback
from ide.window.files import Files
from ide.window.menus.edit import EditMenu
from ide.window.menus.entries import Toolbar
from ide.window.menus.file import fill_file_menu
from ide.window.menus.help import HelpMenu
from ide.window.menus.modes import Modes
from ide.window.menus.run import RunMenu
from ide.window.menus.view import fill_view_menu
from ide.window.panes import Panes
from ide.window.projector import Projector
from ide.window.remembering import Remembered
from ide.window.reporting import ReportExporter
from ide.window.run_bar import RunSettings
from ide.window.runs import Runs
from ide.window.status import StatusBar
from ide.window.trace_export import TraceExporter


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = document = Document(self)
        self.panes = panes = Panes(document)
        self.runner = runner = Runner(self, panes.output.backlog)
        self.toolbar = Toolbar()
        self.addToolBar(self.toolbar)
        self.settings = settings = RunSettings(document, self, self.toolbar)
        self.sources_bar = SourcesBar(panes.sources)
        self.addToolBar(self.sources_bar)
        self.feedback = feedback = Feedback(document, panes, settings)
        self._status_bar = StatusBar(feedback.verdict_bar)
        self.setStatusBar(self._status_bar)
        self.status = self._status_bar.label
        self.runs = Runs(runner, panes, settings, self.sources_bar, feedback, self._status_bar)
        self.files = files = Files(self, document, panes.sources, panes.properties.commit, self.runs.open)
        self.studies = StudyPlace(panes, self.runs.request, files.folder)
        self.setCentralWidget(self.studies)
        files.open_study = self.studies.open
        self.following = Following(panes, runner, files, feedback)
        self.exporter = Exporter(self, document, feedback, panes, settings.ranks.value, files.folder)
        self.trace_exporter = TraceExporter(self, panes.results, files.folder)
        self.reports = ReportExporter(self, runner, self.studies.pane, files.folder)
        self.projector = Projector(self, panes)
        self.remembered = Remembered(self, self.projector)
        self._add_menus()
        self._join_parts()
        self._closing = Closing(self, runner, self.studies.pane, files)  # the last to hear that a run has ended
        FileDrops(files.open, self, panes.canvas.viewport())
        dress(self)
        self.setWindowIcon(icon("graph-outline", "#009e73"))
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize()))
        settings.host.reload()
        panes.canvas.set_ranks(settings.ranks.value())
        panes.canvas.setFocus()
        self._show_title()

    def run(self) -> None:
        self.runs.start()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.labs.may_close() and self._closing.may_close())
        if event.isAccepted():
            self.remembered.store()
            parts = self.help, self.feedback, self.run_menu.predicting, self.probing, self.labs
            for part in (*parts, self.exporter, self.reports, self.trace_exporter, self.files):
                part.close()
            for pane in (self.studies.pane, self.panes.past_runs, self.panes.jobs, self.panes.terminal):
                pane.shut_down()

    def _add_menus(self) -> None:
        titles = "&File", "&Edit", "&View", "&Run", "&Lab", "&Help"
        file, edit, view, run, lab, help_menu = map(self.menuBar().addMenu, titles)
        for_drawings = fill_file_menu(file, self)
        EditMenu(edit, self.toolbar, self.document, self.panes)
        for_drawings += fill_view_menu(view, self)
        self.run_menu = RunMenu(run, self)
        self.probing = Probing(self, run)
        self.labs = LabMenu(self, lab)
        self.help = HelpMenu(help_menu, self.studies, self.files, self.labs)
        for_drawings += [*self.run_menu.for_drawings, *self.settings.language_items]
        Modes(self.panes.sources, edit, self.toolbar, for_drawings)

    def _join_parts(self) -> None:
        document, panes, settings, status = self.document, self.panes, self.settings, self._status_bar
        for signal in (document.changed, document.saved, document.history.cleanChanged):
            signal.connect(self._show_title)
        for pane in (panes.sources, panes.results):
            pane.changed.connect(self._show_title)
        exporters = self.exporter, self.reports, self.trace_exporter
        for part in (self.feedback.places, self.following, panes.past_runs, *exporters):
            part.told.connect(status.notify)
        document.refused.connect(status.notify)
        settings.host.unreadable.connect(lambda error: status.notify(str(error)))
        self.following.left.connect(self.status.setText)
        document.opened.connect(self.status.clear)
        document.changed.connect(status.clearMessage)
        for signal in (document.opened, self.runner.busy_changed):
            signal.connect(self.studies.leave)
        for signal in (document.changed, self.following.found):
            signal.connect(self.help.leave_welcome)
        document.opened.connect(self.reports.forget)
        panes.past_runs.open_requested.connect(self.files.open)
        panes.examples.chosen.connect(self.files.open_example)
        settings.ranks.valueChanged.connect(panes.canvas.set_ranks)
        settings.host.currentTextChanged.connect(panes.terminal.set_host)

    def _show_title(self) -> None:
        document = self.document
        name = document.path.name if document.path else document.drawing.name
        name = sources.name if (sources := self.panes.sources.sources) else name
        if (results := self.panes.results.results) and results.folder.is_file():  # another tool's trace
            name = name if document.modified else results.run.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] \N{EN DASH} Rankloom")
        self.setWindowModified(document.modified or bool(self.panes.sources.unsaved))
