"""The fields that design a study."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from ide.workflows.own_code.running import SourcesRequest
from ide.workflows.run import RunRequest
from ide.workflows.studies.designing import REPEATS, StudyRequest
from viz.analysis.machines.files import DEFAULT
from viz.analysis.scaling.study import MOST_RUNS, Simulation


class StudyForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.ranks = QLineEdit("1,2,4,8", toolTip="As in 1,2,4 or 2-8, or 1-64x2 to double.")
        self.threads = QLineEdit(placeholderText="1", toolTip="Of each rank, as in 1,2,4. Each number gets a curve.")
        self.parameters = QPlainTextEdit(placeholderText="one on a line, as in\nn=1000,2000", tabChangesFocus=True)
        self.parameters.setToolTip("Each value gets a curve. In the arguments of your own code, {n} stands for n.")
        self.parameters.setMaximumHeight(5 * self.fontMetrics().lineSpacing())
        self.weak = QLineEdit(placeholderText="none: strong scaling")
        self.weak.setToolTip("For weak scaling: the parameters to multiply by the ranks, as in n or n^1/2.")
        self.repeats = QSpinBox(minimum=1, maximum=MOST_RUNS, value=REPEATS)
        self.baseline = QLineEdit(placeholderText="a file, or seconds")
        self.baseline.setToolTip("A sequential program, or its time. Blank: the smallest run.")
        self.timeout = QLineEdit(placeholderText="seconds for each run")
        self.simulate = QCheckBox("Simulate on")
        self.machine = QLineEdit(DEFAULT, enabled=False, toolTip="A machine model's name or file.")
        self.machine.setAccessibleName("Machine model")
        self.simulate.toggled.connect(self.machine.setEnabled)
        self.simulate.toggled.connect(self.repeats.setDisabled)
        self.folder = QLineEdit(placeholderText="NAME-study")
        self.folder.setToolTip("A relative one lies beside the program, or if that is unsaved in the current folder.")
        rows = QFormLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        for caption, field in (
            ("Ranks", self.ranks),
            ("Threads", self.threads),
            ("Parameters", self.parameters),
            ("Grow with ranks", self.weak),
            ("Repeats", self.repeats),
            ("Baseline", self.baseline),
            ("Time limit", self.timeout),
            ("Folder", self.folder),
        ):
            rows.addRow(caption, field)
        rows.addRow(self.simulate, self.machine)

    def request(self, run: RunRequest | SourcesRequest, current: Path) -> StudyRequest:
        program = run.drawing.name.replace("/", "-") if isinstance(run, RunRequest) else run.paths[0].stem
        name = self.folder.text().strip() or f"{program}-study"
        simulated = self.simulate.isChecked()
        return StudyRequest(
            run,
            current / (Path.home() / name[2:] if name.startswith("~/") else name),
            self.ranks.text(),
            [line for line in self.parameters.toPlainText().splitlines() if line.strip()],
            self.weak.text().replace(",", " ").split(),
            None if simulated else self.repeats.value(),
            self.baseline.text().strip(),
            self.timeout.text().strip(),
            current,
            Simulation(machine=self.machine.text().strip() or DEFAULT) if simulated else None,
            self.threads.text(),
        )
