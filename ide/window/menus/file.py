"""The File menu."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from codegen.examples import all_examples
from ide.theme import icon
from ide.window.menus.entries import Keys, add_entry

if TYPE_CHECKING:
    from ide.window.main import MainWindow


def fill_file_menu(menu: QMenu, window: "MainWindow") -> list[QAction]:
    """Gives the entries that are for drawings only."""
    files, bar, pictures = window.files, window.toolbar, window.exporter
    bar.add_button(add_entry(menu, "&New", files.new, Keys.New), icon("file-outline"))
    bar.add_button(add_entry(menu, "&Open…", files.choose_files, Keys.Open), icon("folder-open-outline"))
    add_entry(menu, "Open a &folder…", files.choose_folder)
    add_entry(menu, "Open a &run or a study…", files.choose_run)
    recent = menu.addMenu("Open recen&t")
    recent.aboutToShow.connect(lambda: files.list_recent(recent))
    examples = menu.addMenu("Open an &example")
    for example in all_examples():
        add_entry(examples, example.name, partial(files.open_example, example.name))
    menu.addSeparator()
    bar.add_button(add_entry(menu, "&Save", files.save, Keys.Save), icon("content-save-outline"))
    add_entry(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    for_drawings = [
        add_entry(menu, "Export the &drawing…", pictures.export_drawing, "Ctrl+E"),
        add_entry(menu, "Export the ran&k view…", pictures.export_ranks, "Ctrl+Shift+E"),
    ]
    add_entry(menu, "Export the &view of the results…", pictures.export_view)
    window.trace_exporter.fill(menu.addMenu("E&xport the trace"))
    add_entry(menu, "Export a re&port…", window.reports.export)
    menu.addSeparator()
    add_entry(menu, "&Quit", window.close, "Ctrl+Q")
    bar.end_group()
    return for_drawings
