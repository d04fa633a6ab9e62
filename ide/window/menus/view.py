"""The View menu."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from ide.theme import icon
from ide.window.menus.entries import Keys, add_entry
from ide.window.projector import SCALES, Projector

if TYPE_CHECKING:
    from ide.window.main import MainWindow

_ZOOM_STEP = 1.25


def fill_view_menu(menu: QMenu, window: "MainWindow") -> list[QAction]:
    """Gives the entries that are for drawings only."""
    panes, canvas, bar = window.panes, window.panes.canvas, window.toolbar
    add_entry(menu, "Zoom &in", partial(canvas.zoom_by, _ZOOM_STEP), Keys.ZoomIn)
    add_entry(menu, "Zoom &out", partial(canvas.zoom_by, 1 / _ZOOM_STEP), Keys.ZoomOut)
    bar.add_button(add_entry(menu, "&Fit the drawing", canvas.fit_all, "Ctrl+0"), icon("fit-to-screen-outline"))
    for_drawings = menu.actions()
    menu.addSeparator()
    for number, (title, pane) in enumerate(panes.titled().items(), 1):
        entry = add_entry(menu, title, partial(_go_to, window, pane), f"Ctrl+{number}")
        if pane in (canvas, panes.items, panes.examples, panes.code):
            for_drawings.append(entry)
    ranks = add_entry(menu, "&Rank view", partial(_toggle, window, panes.ranks, panes.toggle_ranks), "Ctrl+R")
    bar.add_button(ranks, icon("hexagon-multiple-outline"), "ranks")
    menu.addSeparator()
    results = add_entry(menu, "Resul&ts", partial(_toggle, window, panes.results, panes.toggle_results), "Ctrl+T")
    bar.add_button(results, icon("chart-gantt"), "results")
    _fill_views(menu.addMenu("&View of the results"), window)
    panes.timeline.fill_menu(menu.addMenu("Ti&meline"))
    panes.results.replay_bar.fill_menu(menu.addMenu("Repla&y"))
    menu.addSeparator()
    add_entry(menu, "&Projector zoom", window.projector.toggle, "Ctrl+Shift+P")
    _fill_scales(menu.addMenu("&Size of everything"), window.projector)
    add_entry(menu, "Switch &light and dark", window.remembered.switch_look)
    add_entry(menu, "Reset the &dividers", window.remembered.reset)
    bar.end_group()
    return [*for_drawings, ranks]


def _fill_views(menu: QMenu, window: "MainWindow") -> None:
    def show(name: str) -> None:
        window.studies.leave()
        window.panes.show_results(True)
        window.panes.results.choose(name)

    for name, item in window.panes.results.directory.entries.items():
        if not item.isHidden():
            add_entry(menu, item.text().strip(), partial(show, name))
    menu.addSeparator()
    add_entry(menu, "&Compare with a past run", partial(_go_to, window, window.panes.past_runs))


def _fill_scales(menu: QMenu, projector: Projector) -> None:
    def mark() -> None:
        for scale, entry in entries.items():
            entry.setCheckable(True)
            entry.setChecked(scale == projector.scale)

    entries = {scale: add_entry(menu, f"{scale:.0%}", partial(projector.set_scale, scale)) for scale in SCALES}
    menu.aboutToShow.connect(mark)


def _go_to(window: "MainWindow", pane: QWidget) -> None:
    window.studies.leave()
    if pane is not window.panes.canvas:
        window.panes.bring_forward(pane)
    pane.setFocus()


def _toggle(window: "MainWindow", pane: QWidget, toggle: Callable[[], None]) -> None:
    """One that is open behind the welcome page or a study comes into sight."""
    covered = not window.panes.isVisible() and not pane.isHidden()
    window.studies.leave()
    if not covered:
        toggle()
