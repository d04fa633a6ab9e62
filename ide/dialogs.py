"""Questions and complaints. Their text may come from a file or a server, so it is never read as markup."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from groundwork.errors import UserError

Button = QMessageBox.StandardButton
_MOST_FINDINGS = 8


def ask(parent: QWidget, text: str, detail: str, buttons: Button, default: Button) -> Button:
    return _show(parent, QMessageBox.Icon.Question, text, detail, buttons, default)


def choose(parent: QWidget, text: str, detail: str, answers: Sequence[str]) -> str:
    """The first answer is the default, and Escape gives the last."""
    box = _box(parent, QMessageBox.Icon.Question, text, detail, Button.NoButton)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    box.exec()
    chosen = (answer for answer, button in zip(answers, buttons, strict=True) if button is box.clickedButton())
    answer = next(chosen, answers[-1])
    box.deleteLater()
    return answer


def may_replace(parent: QWidget, path: Path, why: str = "exists already") -> bool:
    return ask(parent, f"{path.name} {why}.", "Replace it?", Button.Yes | Button.No, Button.No) == Button.Yes


def choose_file_to_write(parent: QWidget, title: str, folder: Path, stem: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` gives the ending for each of the dialog's filters. A name without one gets that of the chosen filter."""
    suggested = folder / stem.replace("/", "-")
    name, kind = QFileDialog.getSaveFileName(parent, title, str(suggested), ";;".join(kinds))
    if not name or Path(name).suffix.lower() in kinds.values():
        return Path(name) if name else None
    path = Path(name + kinds.get(kind, next(iter(kinds.values()))))
    return path if not path.exists() or may_replace(parent, path) else None


def complain(parent: QWidget, text: str, error: UserError) -> None:
    detail = "\n\n".join(map(str, error.findings[:_MOST_FINDINGS]))
    _show(parent, QMessageBox.Icon.Warning, text, detail, Button.Ok, Button.Ok)


def trust_host(parent: QWidget, question: str) -> bool:
    return ask(parent, question, "", Button.Yes | Button.No, Button.No) == Button.Yes


def _box(parent: QWidget, icon: QMessageBox.Icon, text: str, detail: str, buttons: Button) -> QMessageBox:
    box = QMessageBox(icon, "Rankloom", "", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{text}\n\n{detail}".strip())
    return box


def _show(parent: QWidget, icon: QMessageBox.Icon, text: str, detail: str, buttons: Button, default: Button) -> Button:
    box = _box(parent, icon, text, detail, buttons)
    box.setDefaultButton(default)
    answer = Button(box.exec())
    box.deleteLater()
    return answer
