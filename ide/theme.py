"""The light and the dark look. Widgets that paint themselves ask `colours()` each time."""

from dataclasses import dataclass

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from codegen.model.kinds import KINDS, Family
from tracer.trace import State
from viz.views.palette import STATE_COLOURS


@dataclass(frozen=True)
class Colours:
    window: str
    base: str
    canvas: str
    grid: str
    node: str
    border: str
    text: str
    muted: str
    accent: str
    wire: str
    error: str
    warning: str
    code_style: str  # of Pygments


DARK = Colours(
    window="#262b33",
    base="#1e2228",
    canvas="#191d22",
    grid="#232830",
    node="#2c323c",
    border="#454d5a",
    text="#e6e9ee",
    muted="#9ba5b4",
    accent="#4c9aff",
    wire="#c9a36b",
    error="#ff7b72",
    warning="#e3b341",
    code_style="github-dark",
)
LIGHT = Colours(
    window="#eef0f3",
    base="#ffffff",
    canvas="#f7f8fa",
    grid="#e9ecf0",
    node="#ffffff",
    border="#c3c9d2",
    text="#1d232b",
    muted="#5f6b7a",
    accent="#1667d9",
    wire="#96601a",
    error="#c62828",
    warning="#9a6700",
    code_style="default",
)

_STATES: dict[Family, State] = {
    "compute": State.COMPUTE,
    "send": State.SEND,
    "receive": State.RECEIVE,
    "wait": State.WAIT,
    "collective": State.COLLECTIVE,
    "control": State.MANAGEMENT,
}

_STYLE_SHEET = """
QToolBar {{ border: none; border-bottom: 1px solid {border}; padding: 3px 6px; spacing: 4px; }}
QToolBar QLabel {{ color: {muted}; padding-left: 6px; }}
QToolButton#run {{ background: #00805d; color: white; border-radius: 4px; padding: 4px 12px; font-weight: bold; }}
QToolButton#run:hover {{ background: #009e73; }}
QToolButton#run:disabled {{ background: {border}; color: {muted}; }}
QPushButton#start {{ text-align: left; padding: 6px 8px; }}
QSplitter::handle {{ background: {border}; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ padding: 5px 10px; color: {muted}; border: none; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QLineEdit {{ border: 1px solid {border}; border-radius: 3px; padding: 2px 3px; background: {base}; }}
QLineEdit:focus {{ border-color: {accent}; }}
QLineEdit[faulty="true"] {{ border-color: {error}; }}
QLabel[role="title"] {{ font-weight: bold; font-size: 11pt; }}
QLabel[role="section"] {{ font-weight: bold; padding-top: 6px; }}
QLabel[role="hint"] {{ color: {muted}; }}
QLabel[role="error"] {{ color: {error}; }}
QLabel[role="note"] {{ color: {error}; background: {base}; border: 1px solid {error}; padding: 3px 5px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QStatusBar {{ border-top: 1px solid {border}; }}
"""


def is_dark() -> bool:
    return QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128


def colours() -> Colours:
    return DARK if is_dark() else LIGHT


def kind_colour(kind: str) -> QColor:
    return QColor(STATE_COLOURS[_STATES[KINDS[kind].family]])


def faded(colour: QColor | str, alpha: int) -> QColor:
    result = QColor(colour)
    result.setAlpha(alpha)
    return result


def icon(name: str, colour: QColor | str | None = None) -> QIcon:
    """A Material Design icon. Without a colour it has one that reads in both looks."""
    return QIcon(qtawesome.icon(f"mdi6.{name}", color=colour or "#7f8b9b", color_disabled=faded("#7f8b9b", 90)))


def apply_theme(dark: bool) -> None:
    look = DARK if dark else LIGHT
    role = QPalette.ColorRole
    palette = QPalette(QColor(look.node), QColor(look.window))
    for colour, roles in (
        (look.base, (role.Base, role.ToolTipBase)),
        (look.window, (role.AlternateBase,)),
        (look.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (look.accent, (role.Highlight, role.Link, role.Accent)),
        (look.base, (role.HighlightedText,)),
        (faded(look.muted, 170), (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(look.muted, 140))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if not application.property("styled"):  # setting it again would free the style that is in use
        application.setStyle("Fusion")
        application.setProperty("styled", True)
    windows = [window for window in application.topLevelWidgets() if window.property("dressed")]
    for window in windows:
        window.setStyleSheet("")  # widgets under a style sheet keep the palette that they had
    application.setPalette(palette)
    for window in windows:
        dress(window)


def dress(window: QWidget) -> None:
    """Do it last, as widgets move slowly under a style sheet. One on the application would restyle every widget
    that there is, from a list that goes stale if any is freed meanwhile."""
    window.setProperty("dressed", True)
    window.setStyleSheet(_STYLE_SHEET.format(**vars(colours())))
