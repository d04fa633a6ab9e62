"""The main window: its menus and toolbar, and the life of a run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QProgressBar, QSizePolicy, QToolBar, QToolButton, QWidget

from codegen.examples import all_examples
from codegen.model.drawing import LANGUAGE_NAMES
from groundwork.errors import UserError
from groundwork.words import counted
from ide import dialogs
from ide.classroom.menu import LabMenu
from ide.document import Document
from ide.jobs.following import Following
from ide.predicting.actions import PredictionActions
from ide.probes.probing import Probing
from ide.properties.form import plain_label
from ide.running import Runner, ShownRun
from ide.simulating.action import SimulateAction
from ide.sources.bar import SourcesBar
from ide.studies.place import StudyPlace
from ide.theme import dress, icon
from ide.window.edit_menu import EditMenu
from ide.window.exporting import Exporter
from ide.window.feedback import Feedback
from ide.window.files import Files
from ide.window.help_menu import HelpMenu
from ide.window.modes import Modes
from ide.window.panes import Panes
from ide.window.projector import SCALES, Projector
from ide.window.remembering import Remembered
from ide.window.reporting import ReportExporter
from ide.window.run_bar import RunSettings
from ide.window.trace_export import TraceExporter
from ide.workflows.own_code import SourcesRequest
from ide.workflows.run import RunRequest
from remote.job import Replay
from remote.projects import SeveralPrograms

Keys = QKeySequence.StandardKey
_NOTICE_MS, _ZOOM_STEP = 10_000, 1.25
_ON_CLOSING = ("A job is going on.", "It can run on without this window, and be collected under Jobs later.")
_ON_CLOSING_STUDY = ("A study is going on.", "Its finished runs are kept, and it can be resumed.")
_LEAVE, _STOP, _STAY = "Leave it running", "Stop it", "Cancel"


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = document = Document(self)
        self.panes = panes = Panes(document)
        self.runner = Runner(self, panes.output.backlog)
        self.studies = StudyPlace(panes, self._program)
        self.files = Files(self, document, panes.sources, panes.properties.commit, self._open_run, self.studies.open)
        self.projector = Projector(self, panes)
        self._closing = False
        self._for_drawings: list[QAction] = []
        self._bar = QToolBar("Toolbar", movable=False, iconSize=QSize(20, 20))
        self._bar.toggleViewAction().setVisible(False)
        self.addToolBar(self._bar)
        self.trace_exporter = TraceExporter(self, panes.results)
        self._add_file_menu()
        edit_menu = self.menuBar().addMenu("&Edit")
        EditMenu(edit_menu, self._bar, document, panes)
        self._add_view_menu()
        run_menu = self._add_run_menu()
        self.settings = RunSettings(document, self, self._bar)
        run_menu.addActions([self.settings.recording.strict, self.settings.recording.replay])
        run_menu.addMenu(self.settings.recording)
        run_menu.addMenu(self.settings.host_menu)
        self.simulate_action = SimulateAction(self, self.runner, self._request, lambda n: self.feedback.begin_run(n))
        run_menu.insertAction(self.stop_action, self.simulate_action)
        self._for_drawings.append(self.simulate_action)
        self.predicting = PredictionActions(self, run_menu, panes.results, self.settings)
        self.predicting.open_requested.connect(self.files.open)
        self.sources_bar = SourcesBar(panes.sources)
        self.addToolBar(self.sources_bar)
        Modes(panes.sources, edit_menu, self._bar, [*self._for_drawings, *self.settings.language_items])
        self.setAcceptDrops(True)
        for target in (self, panes.canvas.viewport()):
            target.installEventFilter(self)
        self.feedback = Feedback(document, panes, self.settings)
        self.following = Following(panes, self.runner, self.files, self.feedback)
        self.probing = Probing(self, run_menu)
        self.exporter = Exporter(self, document, self.feedback, panes.ranks, self.settings.ranks.value)
        self.reports = ReportExporter(self, self.runner, self.studies.pane)
        self.status = plain_label("", "hint")
        self._progress = QProgressBar(textVisible=False, visible=False)
        self._fill_status_bar()
        self.setCentralWidget(self.studies)
        self.labs = LabMenu(self, self.menuBar().addMenu("&Lab"))
        self.help = HelpMenu(self.menuBar().addMenu("&Help"), self.studies, self.files, self.labs)
        self.remembered = Remembered(self, self.projector)
        dress(self)
        self.setWindowIcon(icon("graph-outline", "#009e73"))
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize()))
        self._join_signals()
        self.settings.host.reload()
        panes.canvas.set_ranks(self.settings.ranks.value())
        panes.canvas.setFocus()
        self._show_title()

    def run(self) -> None:
        if sources := self.panes.sources.sources:
            launch = self.settings.launch()
            self.feedback.begin_run(f"{sources.name}: {counted(launch.ranks, 'rank')}, {launch.host}")
            try:
                self.runner.run(self.sources_bar.request(launch))
            except UserError as error:
                self._show_failure(error)
            return
        request, language = self._request(), LANGUAGE_NAMES[self.settings.language]
        self.feedback.begin_run(f"{request.drawing.name}: {counted(request.ranks, 'rank')}, {language}, {request.host}")
        self.runner.run(request)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """Files that are dropped on the window are opened."""
        urls = event.mimeData().urls() if isinstance(event, QDropEvent) else []
        if not (paths := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]):
            return False
        assert isinstance(event, QDropEvent)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:  # later, or a question would hold up the program that they came from
            QTimer.singleShot(0, self, lambda: self.files.open(*paths))
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        if not self.labs.may_close():
            return
        if not self._closing and self.studies.pane.busy:
            if dialogs.choose(self, *_ON_CLOSING_STUDY, (_STOP, _STAY)) == _STOP:
                self.studies.pane.busy_changed.connect(self.close, Qt.ConnectionType.SingleShotConnection)
                self.studies.pane.stop() if self.studies.pane.busy else QTimer.singleShot(0, self, self.close)
            return
        if not self._closing:
            answer = dialogs.choose(self, *_ON_CLOSING, (_LEAVE, _STOP, _STAY)) if self.runner.has_job else _STOP
            if answer == _STAY or not self.files.may_discard():
                return
            if self.runner.busy:  # we close once the job is submitted or no rank is left, or when asked a second time
                self._closing = True
                self.runner.leave() if answer == _LEAVE else self.runner.stop()
                return
        self.remembered.store()
        self.help.close()
        self.feedback.close()
        self.predicting.close()
        self.probing.close()
        self.reports.close()
        self.trace_exporter.close()
        self.labs.close()
        self.studies.pane.shut_down()
        self.panes.past_runs.shut_down()
        self.panes.jobs.shut_down()
        self.panes.terminal.shut_down()
        self.files.close()
        event.accept()

    def _request(self) -> RunRequest:
        self.panes.properties.commit()
        return self.settings.request()

    def _program(self) -> RunRequest | SourcesRequest:
        self.panes.properties.commit()
        return (
            self.sources_bar.request(self.settings.launch()) if self.panes.sources.sources else self.settings.request()
        )

    def _open_run(self, path: Path) -> None:
        if self.runner.busy:
            self._notify("A run is going on. Stop it before opening another.")
        else:
            self.feedback.begin_run(str(path))
            self.panes.setEnabled(False)  # an edit made while it loads would be lost
            self.runner.load(path)

    def _replay(self, replay: Replay) -> None:
        if self.run_action.isEnabled():
            self.settings.ranks.setValue(replay.ranks)
            with self.settings.recording.replaying(replay):
                self.run()
        else:
            self._notify("A run is going on. Stop it before replaying another.")

    def _compare(self, a: Path, b: Path) -> None:
        self.panes.results.compare(a, b)
        self.panes.show_results(True)

    def _join_signals(self) -> None:
        document, panes = self.document, self.panes
        for signal in (document.changed, document.saved, document.history.cleanChanged, panes.sources.changed):
            signal.connect(self._show_title)
        panes.results.changed.connect(self._show_title)
        document.opened.connect(self.status.clear)
        document.opened.connect(self.studies.leave)
        document.changed.connect(self.help.leave_welcome)
        self.following.found.connect(self.help.leave_welcome)
        self.runner.busy_changed.connect(self.studies.leave)
        document.changed.connect(self.statusBar().clearMessage)
        document.refused.connect(self._notify)
        self.feedback.places.told.connect(self._notify)
        self.following.told.connect(self._notify)
        self.following.left.connect(self.status.setText)
        self.exporter.told.connect(self._notify)
        self.reports.told.connect(self._notify)
        self.trace_exporter.told.connect(self._notify)
        document.opened.connect(self.reports.forget)
        panes.results.export_requested.connect(lambda: self.exporter.export_view(panes.results))
        self.settings.recording.replay.triggered.connect(panes.results.findings.prepare_replay)
        panes.results.findings.replayable.connect(self.settings.recording.replay.setEnabled)
        panes.results.findings.replay_ready.connect(self._replay)
        panes.past_runs.told.connect(self._notify)
        panes.past_runs.open_requested.connect(self.files.open)
        panes.past_runs.compare_requested.connect(self._compare)
        self.runner.busy_changed.connect(panes.past_runs.set_running)
        panes.items.chosen.connect(panes.canvas.add)
        panes.examples.chosen.connect(self.files.open_example)
        panes.canvas.edit_requested.connect(panes.properties.focus_on)
        panes.properties.left.connect(panes.canvas.setFocus)
        self.settings.ranks.valueChanged.connect(panes.canvas.set_ranks)
        self.settings.host.unreadable.connect(lambda error: self._notify(str(error)))
        self.settings.host.currentTextChanged.connect(panes.terminal.set_host)
        self.runner.busy_changed.connect(self._show_busy)
        self.runner.progressed.connect(self._show_progress)
        self.runner.finished.connect(self._show_run)
        self.runner.failed.connect(self._show_failure)

    def _add(
        self, menu: QMenu, text: str, act: Callable[[], object], keys: Keys | str = "", picture: str = ""
    ) -> QAction:
        """An action with a picture is in the toolbar too."""
        action = menu.addAction(text)
        action.triggered.connect(lambda: act())
        action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else QKeySequence.keyBindings(keys))
        if picture:
            action.setIcon(icon(picture))
            action.setToolTip(
                f"{action.iconText()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
            )
            self._bar.addAction(action)
        return action

    def _add_file_menu(self) -> None:
        menu, files = self.menuBar().addMenu("&File"), self.files
        self._add(menu, "&New", files.new, Keys.New, "file-outline")
        self._add(menu, "&Open…", files.choose_files, Keys.Open, "folder-open-outline")
        self._add(menu, "Open a &folder…", files.choose_folder)
        self._add(menu, "Open a &run…", files.choose_run)
        recent = menu.addMenu("Open recen&t")
        recent.aboutToShow.connect(lambda: files.list_recent(recent))
        examples = menu.addMenu("Open an &example")
        for example in all_examples():
            self._add(examples, example.name, partial(files.open_example, example.name))
        menu.addSeparator()
        self._add(menu, "&Save", files.save, Keys.Save, "content-save-outline")
        self._add(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        start = len(menu.actions())
        self._add(menu, "Export the &drawing…", lambda: self.exporter.export_drawing(), "Ctrl+E")
        self._add(menu, "Export the ran&k view…", lambda: self.exporter.export_ranks(), "Ctrl+Shift+E")
        self._for_drawings += menu.actions()[start:]
        self.trace_exporter.fill(menu.addMenu("E&xport the trace"))
        self._add(menu, "Export a re&port…", lambda: self.reports.export())
        self._add(menu, "Export the &view of the results…", lambda: self.exporter.export_view(self.panes.results))
        menu.addSeparator()
        self._add(menu, "&Quit", self.close, "Ctrl+Q")
        self._bar.addSeparator()

    def _add_view_menu(self) -> None:
        menu, canvas = self.menuBar().addMenu("&View"), self.panes.canvas
        self._add(menu, "Zoom &in", partial(canvas.zoom_by, _ZOOM_STEP), Keys.ZoomIn)
        self._add(menu, "Zoom &out", partial(canvas.zoom_by, 1 / _ZOOM_STEP), Keys.ZoomOut)
        self._add(menu, "&Fit the drawing", canvas.fit_all, "Ctrl+0", "fit-to-screen-outline")
        self._for_drawings += menu.actions()
        menu.addSeparator()
        for number, (title, pane) in enumerate(self.panes.titled().items(), 1):
            action = self._add(menu, title, partial(self._go_to_pane, pane), f"Ctrl+{number}")
            if pane not in (
                self.panes.problems,
                self.panes.output,
                self.panes.past_runs,
                self.panes.terminal,
                self.panes.jobs,
            ):
                self._for_drawings.append(action)
        toggle_ranks, toggle_results = (
            partial(self._toggle, self.panes.ranks),
            partial(self._toggle, self.panes.results),
        )
        ranks = self._add(menu, "&Rank view", toggle_ranks, "Ctrl+R", "hexagon-multiple-outline")
        self._show_caption(ranks, "ranks")
        self._for_drawings.append(ranks)
        self._show_caption(self._add(menu, "Resul&ts", toggle_results, "Ctrl+T", "chart-gantt"), "results")
        self.panes.results.replay_bar.fill_menu(menu.addMenu("Repla&y"))
        menu.addSeparator()
        self._add(menu, "&Projector zoom", self.projector.toggle, "Ctrl+Shift+P")
        scales = menu.addMenu("&Size of everything")
        for scale in SCALES:
            self._add(scales, f"{scale:.0%}", partial(self.projector.set_scale, scale))
        self._add(menu, "Switch &light and dark", lambda: self.remembered.switch_look())
        self._add(menu, "Reset the &dividers", lambda: self.remembered.reset())
        self._bar.addSeparator()

    def _add_run_menu(self) -> QMenu:
        menu = self.menuBar().addMenu("&Run")
        self.run_action = self._add(menu, "&Run", self.run, "F5", "play")
        self.stop_action = self._add(menu, "&Stop", self.runner.stop, "Shift+F5", "stop")
        self.leave_action = self._add(menu, "&Leave it running", self.runner.leave, "Ctrl+F5")
        self.leave_action.setEnabled(False)
        self._add(menu, "Scaling stud&y", self.studies.toggle, "Ctrl+F6")
        self._for_drawings.append(self._add(menu, "Check &deeper", lambda: self.feedback.verifier.deepen(), "F7"))
        self.run_action.setIcon(icon("play", "white"))
        self.run_action.setIconVisibleInMenu(False)
        self.stop_action.setIcon(icon("stop", "#e5534b"))
        self.stop_action.setEnabled(False)
        self._show_caption(self.run_action, "run")
        self._show_caption(self.stop_action, "stop")
        return menu

    def _show_caption(self, action: QAction, name: str) -> None:
        button = self._bar.widgetForAction(action)
        assert isinstance(button, QToolButton)
        button.setObjectName(name)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def _fill_status_bar(self) -> None:
        self.status.setWordWrap(False)
        self.status.setIndent(6)
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._progress.setFixedSize(160, 12)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self._progress)
        self.statusBar().addPermanentWidget(self.feedback.verdict_bar)
        self._progress.hide()

    def _go_to_pane(self, pane: QWidget) -> None:
        self.studies.leave()
        if pane is not self.panes.canvas:
            self.panes.bring_forward(pane)
        pane.setFocus()

    def _toggle(self, pane: QWidget) -> None:
        """One that is open behind the welcome page or a study comes into sight."""
        covered = not self.panes.isVisible() and not pane.isHidden()
        self.studies.leave()
        if not covered:
            self.panes.toggle_ranks() if pane is self.panes.ranks else self.panes.toggle_results()

    def _notify(self, text: str) -> None:
        self.statusBar().showMessage(text, _NOTICE_MS)

    def _show_title(self) -> None:
        document = self.document
        name = document.path.name if document.path else document.drawing.name
        name = sources.name if (sources := self.panes.sources.sources) else name
        if (results := self.panes.results.results) and results.folder.is_file():  # another tool's trace
            name = name if document.modified else results.run.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] \N{EN DASH} Rankloom")
        self.setWindowModified(document.modified or bool(self.panes.sources.unsaved))

    def _show_busy(self, busy: bool) -> None:
        self.run_action.setEnabled(not busy)
        self.stop_action.setEnabled(busy)
        self.leave_action.setEnabled(self.runner.has_job)
        self._progress.setVisible(busy)
        self.statusBar().clearMessage()
        if not busy and not self.panes.isEnabled():
            self.panes.setEnabled(True)
            self.panes.focus_work()
        if self._closing and not busy:
            self.close()

    def _show_progress(self, stage: str, fraction: object) -> None:
        self.status.setText(f"{stage[:1].upper()}{stage[1:]}…")
        self._progress.setRange(0, 0 if fraction is None else 100)
        if isinstance(fraction, int | float):
            self._progress.setValue(round(fraction * 100))

    def _show_run(self, run: ShownRun) -> None:
        self.status.setText(self.feedback.show_run(run))
        self.reports.remember(run)
        if run.sources:
            self.sources_bar.recall(run.result.manifest)

    def _show_failure(self, error: UserError) -> None:
        if isinstance(error, SeveralPrograms):
            self.sources_bar.offer_programs(error.choices)
        self.status.setText(self.feedback.show_failure(error, opening=not self.panes.isEnabled()))
