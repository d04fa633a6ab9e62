"""The drawing as an SVG or PNG file, painted by the items that the canvas uses."""

import math
import pickle
import sys
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QColor, QFont, QFontDatabase, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsScene

from codegen.model.drawing import Drawing
from groundwork.errors import UserError
from groundwork.files import write_atomically
from ide.canvas.picture import still_picture
from ide.checking import check
from ide.theme import apply_theme, colours
from viz.report.plot import picture_suffix

_MARGIN, _DENSITY, _MOST_PIXELS, _LONGEST_SIDE = 16, 2, 16_000_000, 16_000


def start_without_display() -> None:
    application = QApplication(["rankloom", "-platform", "offscreen"])
    font = (files("font_roboto") / "files" / "Roboto-Regular.ttf").read_bytes()
    if not QFontDatabase.families():  # as on many clusters
        QFontDatabase.addApplicationFontFromData(font)
        application.setFont(QFont("Roboto"))
    apply_theme(dark=False)


def write_drawing(drawing: Drawing, ranks: int, channels: Mapping[str, str], path: Path, /, **marks: object) -> None:
    """`channels` say what each carries, and `marks` are painted over the rows."""
    write_atomically(path, _painted(drawing, ranks, channels, picture_suffix(path), marks))


def serve() -> None:
    """The other end of ide.workflows.portraits."""
    drawing, ranks, marks = pickle.load(sys.stdin.buffer)
    start_without_display()
    channels, pictures = check(drawing, drawing.language).channels, []
    for dark in (False, True):
        apply_theme(dark)
        pictures.append(_painted(drawing, ranks, channels, ".png", marks))
    sys.stdout.buffer.write(pickle.dumps(pictures))
    sys.stdout.buffer.flush()


def _painted(
    drawing: Drawing, ranks: int, channels: Mapping[str, str], suffix: str, marks: Mapping[str, object]
) -> bytes:
    if not drawing.processes:
        raise UserError("The drawing is empty.", "Add a process first.")
    with still_picture(drawing, ranks) as (picture, scene):
        picture.describe_channels(channels)
        picture.mark(**marks)
        return _file_of(scene, drawing.name, suffix)


def _file_of(scene: QGraphicsScene, title: str, suffix: str) -> bytes:
    area = QRectF(scene.itemsBoundingRect().adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN).toAlignedRect())
    file = QBuffer()
    file.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix == ".svg":
        svg = QSvgGenerator()
        svg.setOutputDevice(file)
        svg.setResolution(96)
        svg.setSize(area.size().toSize())
        svg.setViewBox(QRectF(0, 0, area.width(), area.height()))
        svg.setTitle(title)
        svg.setDescription("")
        _paint(scene, area, svg, area.size().toSize())
    else:
        fits = math.sqrt(_MOST_PIXELS / (area.width() * area.height()))
        scale = min(_DENSITY, fits, _LONGEST_SIDE / max(area.width(), area.height()))
        image = QImage((area.size() * scale).toSize().expandedTo(QSize(1, 1)), QImage.Format.Format_RGB32)
        _paint(scene, area, image, image.size())
        image.save(file, "PNG")  # type: ignore[call-overload]
    return bytes(file.data().data())


def _paint(scene: QGraphicsScene, area: QRectF, device: QImage | QSvgGenerator, size: QSize) -> None:
    whole = QRectF(0, 0, size.width(), size.height())
    with QPainter(device) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.fillRect(whole, QColor(colours().base))
        scene.render(painter, whole, area)
