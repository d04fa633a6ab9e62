"""The toolbar's choices for a run of sources: arguments, compiler flags, and which program."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QToolBar

from groundwork.errors import UserError
from ide.sources.pane import SourcesPane
from ide.workflows.own_code.running import Launch, SourcesRequest, split_words
from tracer.runs import Manifest


class SourcesBar(QToolBar):
    def __init__(self, pane: SourcesPane) -> None:
        super().__init__("Arguments", movable=False)
        self._pane = pane
        self.toggleViewAction().setVisible(False)
        self.arguments = QLineEdit(placeholderText="as in 100 < in.txt")
        self.arguments.setToolTip("For the program, as in a shell. < FILE gives it standard input.")
        self.flags = QLineEdit(placeholderText="as in -O3")
        self.flags.setToolTip("For the compiler and the linker.")
        self.program = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        for caption, widget in (("Arguments", self.arguments), ("Flags", self.flags), ("Program", self.program)):
            widget.setAccessibleName(caption)
            self._program_items = [self.addWidget(QLabel(caption)), self.addWidget(widget)]
        pane.opened.connect(self._reset)
        self._reset()

    def request(self, launch: Launch) -> SourcesRequest:
        sources = self._pane.sources
        if not (sources and sources.paths):
            raise UserError("This run is of a program that was built elsewhere.", "Repeat it with 'rankloom trace'.")
        arguments, input_file = split_words(self.arguments.text(), "arguments"), None
        if "<" in arguments[:-1] and "'<'" not in self.arguments.text():
            at = arguments.index("<")
            input_file, arguments = Path(arguments[at + 1]), arguments[:at] + arguments[at + 2 :]
        flags, program = split_words(self.flags.text(), "flags"), self.program.currentText() or None
        edited = self._pane.edited()
        return SourcesRequest(sources.paths, launch, sources.current, arguments, flags, program, edited, input_file)

    def recall(self, manifest: Manifest) -> None:
        self.arguments.setText(shlex.join(manifest.arguments))
        self.flags.setText(shlex.join(manifest.flags))
        self.offer_programs([manifest.program] if manifest.program else [])

    def offer_programs(self, names: Sequence[str]) -> None:
        self.program.clear()
        self.program.addItems(list(names))
        for item in self._program_items:
            item.setVisible(bool(names))

    def _reset(self) -> None:
        self.setVisible(self._pane.sources is not None)
        self.arguments.clear()
        self.flags.clear()
        self.offer_programs([])
