"""Opening the window, or saying why it cannot open."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from groundwork.errors import UserError
from groundwork.findings import Place
from rankloom.cli.streams import Exit, say, tell

_WITHOUT = "The other commands need no display: see 'rankloom --help'."


def open_window(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="A drawing, a run, a trace, a study, sources or their folder."),
    ] = None,
    example: Annotated[str | None, typer.Option("--example", metavar="NAME", help="Open this example.")] = None,
) -> None:
    """Open the window."""
    if paths and example:
        raise UserError("The window opens one thing at a time.", "Give a path or --example, not both.")
    if path := next((path for path in paths or () if not path.exists()), None):
        advice = "Check its name, or make a drawing with 'rankloom new'."
        raise UserError("There is no such file or folder.", advice, Place(str(path)))
    if not _has_display():
        raise UserError("There is no display to open the window on.", f"Over SSH, log in with 'ssh -X'. {_WITHOUT}")
    try:
        _explain_if_qt_gives_up()
        from ide.app import main
    except ImportError as error:
        advice = f"Install Qt's libraries, as scripts/start does. {_WITHOUT}"
        raise UserError(f"The window cannot be loaded: {error}.", advice, kind="missing_tool") from None
    raise typer.Exit(main(paths or (), example))


def _has_display() -> bool:
    named = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    return named or sys.platform in ("win32", "darwin")


def _explain_if_qt_gives_up() -> None:
    """Qt aborts the process when it cannot reach the display, and advises reinstalling."""
    from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler

    def handle(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
        if kind == QtMsgType.QtFatalMsg and "platform plugin" in text:
            advice = f"Check that DISPLAY names one that works, and that Qt's libraries are installed. {_WITHOUT}"
            tell(UserError("The window cannot reach the display.", advice).findings)
            os._exit(Exit.BAD_INPUT)
        say(text)

    qInstallMessageHandler(handle)
