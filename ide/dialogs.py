"""Questions and complaints. Their text may come from a file or a server, so it is never read as markup."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLabel, QLineEdit, QMessageBox, QWidget

from groundwork.errors import UserError

Button = QMessageBox.StandardButton
_MOST_FINDINGS = 8


def ask(parent: QWidget, text: str, detail: str, buttons: Button, default: Button) -> Button:
    return _show(parent, QMessageBox.Icon.Question, text, detail, buttons, default)


def complain(parent: QWidget, text: str, error: UserError) -> None:
    detail = "\n\n".join(map(str, error.findings[:_MOST_FINDINGS]))
    _show(parent, QMessageBox.Icon.Warning, text, detail, Button.Ok, Button.Ok)


def trust_host(parent: QWidget, question: str) -> bool:
    return ask(parent, question, "", Button.Yes | Button.No, Button.No) == Button.Yes


def ask_secret(parent: QWidget, prompt: str) -> str | None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Log in")
    dialog.setLabelText(prompt)
    dialog.setTextEchoMode(QLineEdit.EchoMode.Password)
    for label in dialog.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    secret = dialog.textValue() if dialog.exec() else None
    dialog.deleteLater()
    return secret


def _show(parent: QWidget, icon: QMessageBox.Icon, text: str, detail: str, buttons: Button, default: Button) -> Button:
    box = QMessageBox(icon, "Rankloom", "", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{text}\n\n{detail}".strip())
    box.setDefaultButton(default)
    answer = Button(box.exec())
    box.deleteLater()
    return answer
