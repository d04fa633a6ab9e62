"""What a simulation needs besides the toolbar's ranks and parameters."""

from pathlib import Path

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from codegen.simulator import MOST_RANKS
from codegen.simulator.limits import MOST_THREADS
from ide.properties.form import plain_label
from ide.workflows.jobs.folders import runs_folder
from viz.analysis.machines.files import DEFAULT, named_machines

Button = QDialogButtonBox.StandardButton
_PURPOSE = "The drawing is executed in simulated time, with no compiler and no MPI. Its code steps are not run."


class SimulationDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Simulate")
        self.setMinimumWidth(560)
        self.ranks = QSpinBox(minimum=1, maximum=MOST_RANKS)
        self.threads = QSpinBox(minimum=1, maximum=MOST_THREADS, toolTip="Of each rank, for its parallel loops.")
        self.machine = QComboBox(editable=True)
        self.machine.setCurrentText(DEFAULT)
        self.machine.setToolTip("A typical machine, a host that was calibrated, or a model's file.")
        self.earlier = QLineEdit(placeholderText="None: use the costs in the drawing", clearButtonEnabled=True)
        self.earlier.setToolTip("A run of this drawing. It gives the code steps' times, and what depends on data.")
        self.other = QLineEdit(placeholderText="None: steps without a cost keep their times", clearButtonEnabled=True)
        self.other.setToolTip("A run on another number of ranks. Both show how each step's time changes with them.")
        self.use_shown = QPushButton("The last run", autoDefault=False)
        self.use_shown.clicked.connect(lambda: self.earlier.setText(str(self._shown)))
        self._shown: Path | None = None
        machines, runs, others = (QPushButton("Browse…", autoDefault=False) for _ in range(3))
        machines.clicked.connect(self._choose_machine)
        runs.clicked.connect(lambda: self._choose_run(self.earlier))
        others.clicked.connect(lambda: self._choose_run(self.other))
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.buttons.button(Button.Ok).setText("Simulate")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(plain_label(_PURPOSE, "hint"))
        form.addRow("Ranks", self.ranks)
        form.addRow("Threads", self.threads)
        form.addRow("Machine", _row(self.machine, machines))
        form.addRow("Like the run", _row(self.earlier, self.use_shown, runs))
        form.addRow("And the run", _row(self.other, others))
        form.addRow(self.buttons)

    def offer(self, shown: Path | None) -> None:
        self._shown, chosen = shown, self.machine.currentText()
        self.machine.clear()
        self.machine.addItems(list(named_machines()))
        self.machine.setCurrentText(chosen)
        self.use_shown.setEnabled(shown is not None)

    def _choose_machine(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "A machine model", filter="Machine models (*.json)")[0]:
            self.machine.setCurrentText(name)

    def _choose_run(self, field: QLineEdit) -> None:
        if name := QFileDialog.getExistingDirectory(self, "A run of this drawing", str(runs_folder())):
            field.setText(name)


def _row(field: QWidget, *buttons: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.addWidget(field, 1)
    for button in buttons:
        row.addWidget(button)
    return row
