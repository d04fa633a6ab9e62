"""The nodes: a process with its variables and rows, and a hub."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from NodeGraphQt.qgraphics.node_abstract import AbstractNodeItem
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem

from codegen.edits.declaring import Declared
from codegen.edits.slots import Slot
from codegen.edits.wires import link_of
from codegen.model.drawing import LANGUAGE_NAMES, Language, Step, code_key
from groundwork.findings import Severity
from groundwork.words import counted
from ide.canvas.figures import listed, path_share, ranks_in, share_of
from ide.canvas.rows import Row
from ide.selection import Selection
from ide.theme import colours, faded, kind_colour
from ide.workflows.painting import Painted, Whereabouts
from viz.analysis.steps import StepShare
from viz.views.palette import PATH_COLOUR, STATE_COLOURS, label_colour

HEADER, LINE, ROW, INDENT, PAD, PORT = 32, 17, 22, 15, 14, 4.5
PORT_REACH = 9  # how far from a node's edge a press still starts a wire
_FIGURE, _BADGE, _NARROWEST, _WIDEST = 42, 74, 210, 720
_WIDEST_PRINT = 330  # what is printed says little about the program, and the tooltip has all of it
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def canvas_font(size: int = 13, bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(size)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that widths hold at every zoom
    return font


def text_width(text: str, font: QFont) -> float:
    return QFontMetricsF(font).horizontalAdvance(text)


def draw_text(
    painter: QPainter, box: QRectF, text: str, font: QFont, colour: QColor | str, align: Qt.AlignmentFlag = _LEFT
) -> None:
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(box, align, QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1))


@dataclass(frozen=True)
class Marks:
    """What is painted over the rows, by step id."""

    selected: Collection[str] = ()
    language: Language = "c"
    faults: Mapping[str, Severity] = field(default_factory=dict)
    run: Painted = field(default_factory=Painted)
    now: Whereabouts | None = None  # during a replay
    cycle: Collection[str] = ()  # the steps of a deadlock's cycle
    path: Mapping[str, float] | None = None  # shares of the critical path, which are shown in place of those of time


class Node(AbstractNodeItem):
    def __init__(self, subject: Selection, moved: Callable[[], None]) -> None:
        super().__init__(subject.name)
        self.subject = subject
        self.id = f"{subject.kind} {subject.name}"
        self._moved = moved
        self.setCacheMode(QGraphicsItem.CacheMode.NoCache)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemSendsGeometryChanges)

    def itemChange(self, change: QGraphicsItem.GraphicsItemChange, value: Any) -> Any:
        if change == QGraphicsItem.GraphicsItemChange.ItemPositionHasChanged:
            self._moved()
        return value

    def body(self) -> QRectF:
        return QRectF(0, 0, self.width, self.height)

    def scene_body(self) -> QRectF:
        return self.body().translated(self.pos())

    def boundingRect(self) -> QRectF:
        return self.body().adjusted(-PORT_REACH, -2, PORT_REACH, 4)

    def _resize(self, width: float, height: float) -> None:
        self.prepareGeometryChange()
        self.width, self.height = math.ceil(width), height

    def _paint_body(self, painter: QPainter, radius: float, outline: QColor) -> None:
        look = colours()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded("black", 28))
        painter.drawRoundedRect(self.body().translated(0, 3), radius, radius)
        painter.setPen(QPen(QColor(look.accent), 2) if self.isSelected() else QPen(outline, 1))
        painter.setBrush(QColor(look.node))
        painter.drawRoundedRect(self.body(), radius, radius)


class HubNode(Node):
    kind = "barrier"
    figure = ""  # of a run

    def boundingRect(self) -> QRectF:
        return super().boundingRect().united(self._figure_rect())

    def show_figure(self, figure: str) -> None:
        if figure != self.figure:
            self.prepareGeometryChange()
            self.figure = figure

    def _figure_rect(self) -> QRectF:
        width = text_width(self.figure, canvas_font(11)) + 12
        return QRectF((self.width - width) / 2, self.height + 5, width, 16) if self.figure else QRectF()

    def show_hub(self, kind: str) -> None:
        self.kind = kind
        self._resize(max(text_width(self.name, canvas_font(bold=True)), text_width(kind, canvas_font(11))) + 36, 40)

    def paint(self, painter: QPainter, *_: object) -> None:
        self._paint_body(painter, 20, kind_colour(self.kind))
        centre = Qt.AlignmentFlag.AlignCenter
        draw_text(painter, QRectF(0, 4, self.width, 18), self.name, canvas_font(bold=True), colours().text, centre)
        draw_text(painter, QRectF(0, 20, self.width, 15), self.kind, canvas_font(11), colours().muted, centre)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours().canvas))
        painter.drawRoundedRect(self._figure_rect(), 8, 8)
        draw_text(painter, self._figure_rect(), self.figure, canvas_font(11), colours().text, centre)


class ProcessNode(Node):
    def __init__(self, subject: Selection, moved: Callable[[], None]) -> None:
        super().__init__(subject, moved)
        self.rows: list[Row] = []
        self.marks = Marks()
        self.hovered: int | None = None
        self._caption = ""
        self._declarations: list[Declared] = []
        self.declaration_boxes: dict[Declared, QRectF] = {}
        self._lines = 0

    def show_process(self, rows: list[Row], caption: str, declarations: list[Declared]) -> None:
        if (rows, caption, declarations) == (self.rows, self._caption, self._declarations):
            return
        self.rows, self._caption, self._declarations, self.hovered = rows, caption, declarations, None
        font, small = canvas_font(), canvas_font(11)
        wanted = max(
            text_width(self.name, canvas_font(15, True)) + text_width(caption, small) + 3 * PAD,
            _NARROWEST,
            *(_text_left(row.depth) + _wanted_width(row, font) + PAD for row in rows),
            *(text_width(_shown(declared), small) + 2 * PAD for declared in declarations),
        )
        width = min(wanted, _WIDEST)
        self.declaration_boxes, self._lines, x = {}, 0, math.inf
        for declared in declarations:
            length = min(text_width(_shown(declared), small), width - 2 * PAD)
            if x + length > width - PAD:
                self._lines, x = self._lines + 1, PAD
            self.declaration_boxes[declared] = QRectF(x, HEADER - 2 + LINE * (self._lines - 1), length, LINE)
            x += length + PAD
        self._resize(width, self._rows_top + ROW * len(rows) + 5)

    @property
    def _rows_top(self) -> float:
        return HEADER + LINE * self._lines + (9 if self._lines else 4)

    def row_rect(self, index: int) -> QRectF:
        return QRectF(0, self._rows_top + ROW * index, self.width, ROW)

    def text_rect(self, index: int) -> QRectF:
        return self.row_rect(index).adjusted(_text_left(self.rows[index].depth), 0, -PAD, 0)

    def title_rect(self) -> QRectF:
        return QRectF(PAD, 2, self.width - 2 * PAD, HEADER - 2)

    def declaration_at(self, point: QPointF) -> Declared | None:
        return next((declared for declared, box in self.declaration_boxes.items() if box.contains(point)), None)

    def badge(self, index: int) -> str:
        """Says that the row's code is not there in the chosen language."""
        lacking = any(_lacks(step, self.marks.language) for step in self.rows[index].shown_steps)
        return f"no {LANGUAGE_NAMES[self.marks.language]}" if lacking else ""

    def row_at(self, point: QPointF) -> int | None:
        index = math.floor((point.y() - self._rows_top) / ROW)
        return index if 0 <= index < len(self.rows) else None

    def row_showing(self, step_id: str) -> int | None:
        return next((i for i, row in enumerate(self.rows) if any(s.id == step_id for s in row.shown_steps)), None)

    def on_port(self, point: QPointF) -> bool:
        return min(abs(point.x()), abs(point.x() - self.width)) <= PORT_REACH

    def on_fold_mark(self, index: int, point: QPointF) -> bool:
        row = self.rows[index]
        return bool(row.step and row.step.blocks) and -14 <= point.x() - _text_left(row.depth) < 0

    def slot_at(self, point: QPointF) -> tuple[Slot, QLineF]:
        """The place nearest to a point, and a line in the scene that shows it. Further left leaves a block."""
        index = self.row_at(point)
        index = len(self.rows) - 1 if index is None else index
        row, box = self.rows[index], self.row_rect(index)
        if point.y() < box.center().y() or index == len(self.rows) - 1:
            depth, slot, y = row.depth + (row.step is None and row.text == "else"), row.before, box.top()
        else:
            (depth, slot), y = row.slot_below(int((point.x() - PAD) // INDENT)), box.bottom()
        return slot, QLineF(PAD + depth * INDENT, y, self.width - PAD, y).translated(self.pos())

    def paint(self, painter: QPainter, *_: object) -> None:
        look = colours()
        self._paint_body(painter, 8, QColor(look.border))
        title = self.title_rect()
        draw_text(painter, title, self.name, canvas_font(15, True), look.text)
        draw_text(painter, title, self._caption, canvas_font(11), look.muted, _RIGHT)
        for declared, box in self.declaration_boxes.items():
            draw_text(painter, box, _shown(declared), canvas_font(11), look.muted)
            if box.left() > PAD:
                draw_text(painter, box.translated(-PAD / 2 - 2, 0), "·", canvas_font(11), look.muted)
        painter.setPen(faded(look.border, 150))
        painter.drawLine(QLineF(1, self._rows_top - 4, self.width - 1, self._rows_top - 4))
        for index in range(len(self.rows)):
            self._paint_row(painter, index)
            self._paint_ranks(painter, index)
            self._paint_ports(painter, index)

    def _paint_row(self, painter: QPainter, index: int) -> None:
        look, row, box, text_box = colours(), self.rows[index], self.row_rect(index), self.text_rect(index)
        ids = [step.id for step in row.shown_steps]
        if any(each in self.marks.selected for each in ids):
            painter.setPen(QColor(look.accent))
            painter.setBrush(faded(look.accent, 50))
            painter.drawRoundedRect(box.adjusted(6, 0.5, -6, -0.5), 3, 3)
        elif index == self.hovered:
            painter.fillRect(box.adjusted(1, 0, -1, 0), faded(look.text, 14))
        painter.setPen(QColor(look.border))
        for level in range(row.depth):
            x = PAD + level * INDENT + 1.5
            painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
        if row.step is None:
            colour = look.text if row.text == "else" else faded(look.muted, 255 if index == self.hovered else 150)
            draw_text(painter, text_box, row.text, canvas_font(), colour)
            return

        tint, left = kind_colour(row.step.kind), PAD + row.depth * INDENT
        share, summed = share_of(row, self.marks.run)
        if self.marks.path is not None:
            self._paint_path(painter, box.adjusted(left, 2, -_FIGURE - 8, -2), path_share(row, self.marks.path))
        elif share:
            self._paint_share(painter, box.adjusted(left, 2, -_FIGURE - 8, -2), share, summed, tint)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint)
        if row.step.blocks:
            corners = ((-2, -4.5), (4, 0), (-2, 4.5)) if row.folded else ((-4.5, -2), (4.5, -2), (0, 4))
            painter.drawPolygon(QPolygonF([QPointF(left + 1.5 + x, box.center().y() + y) for x, y in corners]))
        else:
            painter.drawRoundedRect(QRectF(left, box.top() + 3, 3.5, ROW - 6), 1.5, 1.5)
        text_box.adjust(0, 0, -_FIGURE, 0)
        if lack := self.badge(index):
            width = text_width(lack, canvas_font(10, True)) + 10
            badge = QRectF(self.width - PAD - width, box.center().y() - 7.5, width, 15)
            text_box.setRight(badge.left() - 4)
            painter.setBrush(QColor(look.error))
            painter.drawRoundedRect(badge, 7.5, 7.5)
            draw_text(painter, badge, lack, canvas_font(10, True), look.node, Qt.AlignmentFlag.AlignCenter)
        draw_text(painter, text_box, row.text, canvas_font(), look.text)
        if lack:
            return
        if faults := {self.marks.faults[each] for each in ids if each in self.marks.faults}:
            badge = QRectF(self.width - PAD - (_FIGURE + 8 if share else 14), box.center().y() - 7, 14, 14)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(look.error if "error" in faults else look.warning))
            painter.drawEllipse(badge)
            draw_text(painter, badge, "!", canvas_font(11, True), look.node, Qt.AlignmentFlag.AlignCenter)

    def _paint_share(self, painter: QPainter, lane: QRectF, share: StepShare, summed: bool, tint: QColor) -> None:
        """A bar for the mean, and under it a whisker from the least to the most busy rank. A sum is fainter."""
        mean, fading = min(share.mean, 1.0), 0.4 if summed or self.marks.now else 1
        bar = QRectF(lane.left(), lane.top(), lane.width() * mean, lane.height())
        painter.fillRect(bar, faded(tint, round(85 * fading)))
        if share.most - share.least > 0.01:
            least, most = (lane.left() + lane.width() * min(part, 1) for part in (share.least, share.most))
            y = lane.bottom()
            painter.setPen(QPen(faded(tint, round(255 * fading)), 1.5))
            painter.drawLines([QLineF(least, y, most, y), *(QLineF(x, y - 2, x, y + 1.5) for x in (least, most))])
        if not self.marks.now:
            figure = QRectF(lane.right() - 8, lane.top(), _FIGURE + 4, lane.height())
            colour = colours().text if mean >= 0.005 and not summed else colours().muted
            text = "\N{GREEK CAPITAL LETTER SIGMA} " * summed + (f"{mean:.0%}" if mean >= 0.005 else "<1%")
            draw_text(painter, figure, text, canvas_font(11 if summed else 12), colour, _RIGHT)

    def _paint_path(self, painter: QPainter, lane: QRectF, share: float) -> None:
        if share < 0.005:
            return
        painter.fillRect(QRectF(1, lane.top() - 2, 4, ROW), QColor(PATH_COLOUR))
        painter.fillRect(lane.adjusted(0, 0, lane.width() * (share - 1), 0), faded(PATH_COLOUR, 120))
        if not self.marks.now:
            figure = QRectF(lane.right() - 8, lane.top(), _FIGURE + 4, lane.height())
            draw_text(painter, figure, f"{share:.0%}", canvas_font(12, True), colours().text, _RIGHT)

    def _paint_ranks(self, painter: QPainter, index: int) -> None:
        """Those that a replay has in this row, in the colour of what they do."""
        now, row, box, font = self.marks.now, self.rows[index], self.row_rect(index), canvas_font(11, True)
        if not now or not (ranks := ranks_in(row, now)):
            return
        state = now.states[max(row.shown_steps, key=lambda step: len(now.ranks.get(step.id, ()))).id]
        room = max(self.width - PAD - _text_left(row.depth) - text_width(row.text, canvas_font()) - 10, _FIGURE)
        text = listed(ranks) if len(ranks) < 100 else ""
        if not text or text_width(text, font) > room:
            text = counted(len(ranks), "rank")
        width = max(text_width(text, font) + 10, 18)
        pill = QRectF(self.width - PAD / 2 - width, box.center().y() - 8.5, width, 17)
        painter.fillRect(box.adjusted(1, 0, -1, 0), faded(STATE_COLOURS[state], 40))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(STATE_COLOURS[state]))
        painter.drawRoundedRect(pill, 8.5, 8.5)
        draw_text(painter, pill, text, font, label_colour(state), Qt.AlignmentFlag.AlignCenter)

    def _paint_ports(self, painter: QPainter, index: int) -> None:
        """Where a wire can start. The wires paint the ports that they use."""
        step = self.rows[index].step
        waiting = step is not None and link_of(step) == "channel" and "channel" not in step.fields
        is_end = index == len(self.rows) - 1 and self.rows[index].invites
        if not (waiting or is_end or index == self.hovered):
            return
        painter.setPen(QPen(kind_colour(step.kind) if step and link_of(step) else QColor(colours().muted), 1.3))
        painter.setBrush(QColor(colours().canvas))
        for x in (0, self.width):
            painter.drawEllipse(QPointF(x, self.row_rect(index).center().y()), PORT, PORT)


def _text_left(depth: int) -> float:
    return PAD + depth * INDENT + 11


def _shown(declared: Declared) -> str:
    return declared.line.removeprefix("const ")


def _lacks(step: Step, language: Language) -> bool:
    return step.kind == "code" and code_key(step.fields, language) is None


def _wanted_width(row: Row, font: QFont) -> float:
    text = min(text_width(row.text, font), _WIDEST_PRINT if row.step and row.step.kind == "print" else _WIDEST)
    return text + (_BADGE if any(step.kind == "code" for step in row.shown_steps) else _FIGURE)
