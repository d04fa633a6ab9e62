"""The life of a run in the window: from the toolbar's choices to the runner, and from its end to the panes."""

from pathlib import Path

from PySide6.QtCore import QObject

from codegen.model.drawing import LANGUAGE_NAMES
from groundwork.errors import UserError
from groundwork.words import counted
from ide.running import Runner, ShownRun
from ide.sources.bar import SourcesBar
from ide.window.feedback import Feedback
from ide.window.panes import Panes
from ide.window.run_bar import RunSettings
from ide.window.status import StatusBar
from ide.workflows.own_code.running import SourcesRequest
from ide.workflows.run import RunRequest
from remote.building.projects import SeveralPrograms
from remote.job import Replay


class Runs(QObject):
    def __init__(
        self,
        runner: Runner,
        panes: Panes,
        settings: RunSettings,
        sources_bar: SourcesBar,
        feedback: Feedback,
        status: StatusBar,
    ) -> None:
        super().__init__(runner)
        self._runner, self._panes, self._settings, self._sources_bar = runner, panes, settings, sources_bar
        self._feedback, self._status = feedback, status
        runner.busy_changed.connect(status.show_busy)
        runner.busy_changed.connect(panes.past_runs.set_running)
        runner.busy_changed.connect(self._end_opening)
        runner.progressed.connect(status.show_progress)
        runner.finished.connect(self._show_run)
        runner.failed.connect(self._show_failure)
        findings = panes.results.findings
        settings.recording.replay.triggered.connect(findings.prepare_replay)
        findings.replayable.connect(settings.recording.replay.setEnabled)
        findings.replay_ready.connect(self._replay)

    def drawing_request(self) -> RunRequest:
        self._panes.properties.commit()
        return self._settings.request()

    def request(self) -> RunRequest | SourcesRequest:
        if self._panes.sources.sources:
            return self._sources_bar.request(self._settings.launch())
        return self.drawing_request()

    def start(self) -> None:
        self._panes.properties.commit()
        self._feedback.begin_run(self._heading())
        try:
            self._runner.run(self.request())
        except UserError as error:
            self._show_failure(error)

    def open(self, path: Path) -> None:
        if self._runner.busy:
            self._status.notify("A run is going on. Stop it before opening another.")
        else:
            self._feedback.begin_run(str(path))
            self._panes.setEnabled(False)  # an edit made while it loads would be lost
            self._runner.load(path)

    def _heading(self) -> str:
        settings = self._settings
        ranks, host = counted(settings.ranks.value(), "rank"), settings.host.currentText()
        if sources := self._panes.sources.sources:
            return f"{sources.name}: {ranks}, {host}"
        return f"{settings.request().drawing.name}: {ranks}, {LANGUAGE_NAMES[settings.language]}, {host}"

    def _replay(self, replay: Replay) -> None:
        if self._runner.busy:
            self._status.notify("A run is going on. Stop it before replaying another.")
        else:
            self._settings.ranks.setValue(replay.ranks)
            with self._settings.recording.replaying(replay):
                self.start()

    def _end_opening(self, busy: bool) -> None:
        if not busy and not self._panes.isEnabled():
            self._panes.setEnabled(True)
            self._panes.focus_work()

    def _show_run(self, run: ShownRun) -> None:
        self._status.label.setText(self._feedback.show_run(run))
        if run.sources:
            self._sources_bar.recall(run.result.manifest)

    def _show_failure(self, error: UserError) -> None:
        if isinstance(error, SeveralPrograms):
            self._sources_bar.offer_programs(error.choices)
        self._status.label.setText(self._feedback.show_failure(error, opening=not self._panes.isEnabled()))
