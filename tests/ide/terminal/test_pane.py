import os
import shutil
import time
from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from ide.logins import LoginDialog
from ide.terminal.pane import TerminalPane
from remote.hosts.settings import find_host
from remote.transports import disconnect
from tests.sshd import hosts_toml
from tests.support import need

Key, Modifier, LEFT = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton.LeftButton
CLIPBOARD = Modifier.ControlModifier | Modifier.ShiftModifier


class User:
    def __init__(self, qtbot, pane):
        self.qtbot, self.pane = qtbot, pane

    @property
    def screen(self):
        return self.pane.session.emulator.screen

    @property
    def text(self):
        screen = self.screen
        return screen.text((screen.scrolled, 0), (screen.scrolled + screen.lines - 1, screen.columns))

    def open(self, host):
        self.pane.set_host(host)
        self.qtbot.mouseClick(self.pane.open_button, LEFT)

    def press(self, key, held=Modifier.NoModifier):
        self.qtbot.keyClick(self.pane.session, key, held)

    def enter(self, line):
        self.qtbot.keyClicks(self.pane.session, line)
        self.press(Key.Key_Return)

    def sees(self, text):
        def there():
            assert text in self.text

        self.qtbot.waitUntil(there, timeout=20_000)


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    qtbot.addWidget(pane := TerminalPane(), before_close_func=TerminalPane.shut_down)
    pane.resize(800, 420)
    pane.show()
    return User(qtbot, pane)


def test_vim_and_top(user, tmp_path):
    need("vim", "top")
    (tmp_path / "a.c").write_text("".join(f"int line{n};\n" for n in range(1, 100)))
    user.open("local")
    user.enter("vim -u NONE -N -c 'syntax on | set mouse=a ttymouse=sgr' a.c; echo left $?")
    user.sees("int line20;")
    assert user.screen.row(user.screen.scrolled)[0].fg != "default"
    user.qtbot.mouseClick(user.pane.session.viewport(), LEFT, pos=QPoint(6, 6))
    user.press(Key.Key_Down)
    user.press(Key.Key_End)
    QApplication.clipboard().setText(" // é\r\n  two")
    user.press("a")
    user.sees("INSERT")
    user.press(Key.Key_V, CLIPBOARD)
    user.press(Key.Key_Escape)
    user.press(Key.Key_F, Modifier.ControlModifier)
    user.sees("int line30;")
    user.enter(":wq")
    user.sees("left 0")
    assert "line30" not in user.text
    assert (tmp_path / "a.c").read_text().startswith("int line1;\nint line2; // é\n  two\nint line3;")

    user.enter("top; echo left again $?")
    user.sees("%CPU")
    assert user.text.startswith("top - ")
    user.press("q")
    user.sees("left again 0")


def test_a_flood_freezes_nothing_and_can_be_interrupted(user):
    ticks = []
    timer = QTimer(user.pane, interval=5, timeout=lambda: ticks.append(time.thread_time()))
    user.open("local")
    user.enter("yes flood$((6 * 7))")
    user.sees("flood42")
    timer.start()
    user.qtbot.waitUntil(lambda: len(ticks) > 20)
    user.press(Key.Key_C, Modifier.ControlModifier)
    user.enter("echo calm$((6 * 7))")
    user.sees("calm42")
    assert max(later - earlier for earlier, later in pairwise(ticks)) < 0.5


def test_scrolling_back_copying_resizing_and_closing(user):
    user.open("local")
    user.enter("seq 100001 100100; echo shell $$.")
    user.sees("100100\nshell")
    user.qtbot.waitUntil(lambda: user.pane.session.verticalScrollBar().value() > 60)
    shell = int(user.text.split("shell ")[1].split(".")[0])
    user.press(Key.Key_PageUp, Modifier.ShiftModifier)
    page, top = user.pane.session.viewport(), user.pane.session.verticalScrollBar().value()
    user.qtbot.mousePress(page, LEFT, pos=QPoint(2, 6))
    user.qtbot.mouseMove(page, QPoint(300, 26))
    user.qtbot.mouseRelease(page, LEFT, pos=QPoint(300, 26))
    user.press(Key.Key_C, CLIPBOARD)
    assert top == user.screen.scrolled - user.screen.lines
    assert QApplication.clipboard().text() == f"{100000 + top}\n{100001 + top}"

    with user.qtbot.waitSignal(user.pane.session.resized) as resized:
        user.pane.resize(500, 300)
    user.enter("while sleep 0.1; do stty size; done")
    user.sees("{1} {0}".format(*resized.args))
    user.pane.tabs.tabCloseRequested.emit(0)
    user.qtbot.waitUntil(lambda: not os.path.lexists(f"/proc/{shell}"))
    assert user.pane.open_button.isVisible()


@pytest.mark.parametrize("transport", ["paramiko", "ssh"])
def test_a_login_asks_in_the_window_and_a_lost_one_is_made_again(user, sshd, tmp_path, monkeypatch, transport):
    def answer():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            asked.append("key" if "SHA256:" in dialog.text() else dialog.text())
            user.qtbot.mouseClick(dialog.button(QMessageBox.StandardButton.Yes), LEFT)
        elif isinstance(dialog, LoginDialog):
            asked.append(dialog.field.echoMode())
            user.qtbot.keyClicks(dialog.field, sshd.password + "\r")

    (tmp_path / "ssh").write_text(f'#!/bin/sh\nexec "{shutil.which("ssh")}" -F none -o PubkeyAuthentication=no "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    settings = sshd.settings(key=None, known_hosts=str(tmp_path / "known"), transport=transport)
    (tmp_path / "hosts.toml").write_text(hosts_toml("campus", settings))
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    asked = []
    QTimer(user.pane, interval=20, timeout=answer).start()
    user.open("campus")
    user.enter("echo $USER was here")
    user.sees("tester was here")
    disconnect(find_host("campus"))
    user.sees("The connection was lost. Press Enter")
    user.enter("")
    user.enter("echo $USER is back; exit")
    user.sees("The shell has ended.")
    disconnect(find_host("campus"))
    assert "tester is back" in user.text
    assert asked == ["key", QLineEdit.EchoMode.Password, QLineEdit.EchoMode.Password]
