"""The what-ifs."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLabel, QPushButton, QSlider, QSpinBox, QWidget

from viz.analysis.prediction.what_if import WhatIf

_NOTCHES, _DOUBLINGS = 4, 7  # notches to a doubling, and doublings either way


class Sliders(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        self.latency = self._factor("&Latency", "The time of an empty message, with its overheads")
        self.bandwidth = self._factor("&Bandwidth", "Bytes a second")
        self.speed = self._factor("&Processor speed", "Of all computing")
        self.step_speed = self._factor("Speed of one &step", "Of its computing, with that of the steps within it")
        self.step = QComboBox(minimumContentsLength=12, placeholderText="This run has no steps")
        self.step.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.step.setAccessibleName("The step")
        grid.addWidget(self.step, grid.rowCount(), 0, 1, 2)
        self.balance, share = self._slider("&Work balanced", "Towards the same time in each step on all ranks", 0, 20)
        self.balance.valueChanged.connect(lambda notch: share.setText(f"{notch / 20:.0%}"))
        share.setText("0%")
        self.ranks_per_node = QSpinBox(maximum=1 << 20, specialValueText="usual", keyboardTracking=False)
        self.ranks_per_node.setToolTip("Usually as in a run on several nodes, or else as the machine has them")
        label, row = QLabel("Ranks on a &node"), grid.rowCount()
        label.setBuddy(self.ranks_per_node)
        grid.addWidget(label, row, 0)
        grid.addWidget(self.ranks_per_node, row, 1)
        self.untraced = QCheckBox("Without the cost of &tracing")
        self.reset = QPushButton("&Reset", autoDefault=False)
        for widget in (self.untraced, self.reset):
            grid.addWidget(widget, grid.rowCount(), 0, 1, 2)
        for signal in (self.step.activated, self.ranks_per_node.valueChanged, self.untraced.toggled):
            signal.connect(lambda _: self.changed.emit())
        self.reset.clicked.connect(self._reset)

    def offer_steps(self, names: Sequence[str]) -> None:
        chosen = self.step.currentText()
        self.step.clear()
        self.step.addItems(names)
        self.step.setCurrentIndex(max(0, self.step.findText(chosen)))
        for widget in (self.step, self.step_speed):
            widget.setEnabled(bool(names))

    def what_if(self) -> WhatIf:
        return WhatIf(
            latency=_factor_at(self.latency.value()),
            bandwidth=_factor_at(self.bandwidth.value()),
            speed=_factor_at(self.speed.value()),
            step=self.step.currentText() if self.step_speed.value() else "",
            step_speed=_factor_at(self.step_speed.value()),
            balance=self.balance.value() / self.balance.maximum(),
            untraced=self.untraced.isChecked(),
            ranks_per_node=self.ranks_per_node.value() or None,
        )

    def _reset(self) -> None:
        for each in (self.latency, self.bandwidth, self.speed, self.step_speed, self.balance, self.ranks_per_node):
            each.setValue(0)
        self.untraced.setChecked(False)

    def _factor(self, title: str, tip: str) -> QSlider:
        def show(notch: int) -> None:
            sign = "\N{DIVISION SIGN}" if notch < 0 else "\N{MULTIPLICATION SIGN}"
            value.setText(f"{sign} {_factor_at(abs(notch)):.3g}")

        slider, value = self._slider(title, tip, -_NOTCHES * _DOUBLINGS, _NOTCHES * _DOUBLINGS)
        slider.valueChanged.connect(show)
        show(0)
        return slider

    def _slider(self, title: str, tip: str, least: int, most: int) -> tuple[QSlider, QLabel]:
        slider = QSlider(Qt.Orientation.Horizontal, minimum=least, maximum=most, pageStep=_NOTCHES, toolTip=tip)
        label, value, row = QLabel(title), QLabel(), self._grid.rowCount()
        label.setBuddy(slider)
        self._grid.addWidget(label, row, 0)
        self._grid.addWidget(value, row, 1, Qt.AlignmentFlag.AlignRight)
        self._grid.addWidget(slider, row + 1, 0, 1, 2)
        slider.valueChanged.connect(lambda _: self.changed.emit())
        return slider, value


def _factor_at(notch: int) -> float:
    return float(2 ** (notch / _NOTCHES))
