"""Keeps the items of a scene in step with a drawing, touching only those that differ."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import TypeVar

import shiboken6
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QGraphicsScene

from codegen.edits.arrange import arrange
from codegen.edits.declaring import declared_in
from codegen.edits.processes import Point
from codegen.edits.slots import Slot
from codegen.model.drawing import REST, Drawing, Process
from codegen.model.wiring import End, awaited_in, channels, hubs
from groundwork.words import counted
from ide.canvas import placement
from ide.canvas.figures import traffic_words, widest_words, wire_lines
from ide.canvas.nodes import HubNode, Marks, Node, ProcessNode
from ide.canvas.routing import Channel, Plug, route_channels, route_hub
from ide.canvas.rows import rows_of
from ide.canvas.wires import Wire, label_width
from ide.selection import Selection

Item = TypeVar("Item", ProcessNode, HubNode, Wire)

_BESIDE_LABEL = 60


class Picture:
    def __init__(self, scene: QGraphicsScene, editable: bool = True) -> None:
        self._scene, self._editable = scene, editable
        self.processes: dict[str, ProcessNode] = {}
        self.hubs: dict[str, HubNode] = {}
        self.wires: dict[str, Wire] = {}
        self._hub_wires: dict[str, Wire] = {}
        self._drawing = Drawing()
        self._descriptions: Mapping[str, str] = {}
        self._marks = Marks()
        self._arranging = False
        self._placed: object = None

    @property
    def nodes(self) -> list[Node]:
        return [*self.processes.values(), *self.hubs.values()]

    def bounds(self) -> QRectF:
        items: list[Node | Wire] = [*self.nodes, *self.wires.values()]
        return reduce(QRectF.united, (item.sceneBoundingRect() for item in items), QRectF())

    def positions(self) -> tuple[dict[str, Point], dict[str, Point]]:
        """Of the processes and of the hubs, as they stand now."""

        def of(nodes: Mapping[str, Node]) -> dict[str, Point]:
            return {name: (round(node.x()), round(node.y())) for name, node in nodes.items()}

        return of(self.processes), of(self.hubs)

    def show(self, drawing: Drawing, ranks: int, draft: Slot | None = None) -> None:
        """`draft` is where a blank row makes room for a line that is being typed."""
        self._drawing, self._arranging = drawing, True
        joined = hubs(drawing)
        names = [process.name for process in drawing.processes]
        self._match(self.processes, names, lambda name: ProcessNode(Selection("process", name), self._reroute))
        self._match(self.hubs, joined, lambda name: HubNode(Selection("hub", name), self._reroute))
        self._match(self._hub_wires, joined, lambda name: Wire(Selection("hub", name)))
        self._match(self.wires, channels(drawing), lambda name: Wire(Selection("channel", name)))
        for process in drawing.processes:
            rows = [row for row in rows_of(process, drawing.layout.folded, draft) if self._editable or not row.invites]
            self.processes[process.name].show_process(rows, _caption(drawing, process, ranks), declared_in(process))
        for name, members in joined.items():
            self.hubs[name].show_hub(members[0][1].kind)
        if self._geometry() != self._placed:  # most keystrokes move nothing
            self._place()
        self._arranging = False
        self.mark()

    def describe_channels(self, descriptions: Mapping[str, str]) -> None:
        if descriptions != self._descriptions:
            self._descriptions = descriptions
            self._place()

    def mark(self, **changes: object) -> None:
        most, self._marks = self._marks.run.most, replace(self._marks, **changes)  # type: ignore[arg-type]
        if most != self._marks.run.most:
            self._place()
        self._show_traffic()
        for node in self.processes.values():
            node.marks = self._marks
            node.update()
        held_up = [(process, step) for process, step in self._drawing.all_steps() if step.id in self._marks.cycle]
        awaited = [each for end in held_up for each in awaited_in(*end)]
        for wire in (*self.wires.values(), *self._hub_wires.values()):
            wire.deadlocked = any(step.fields.get(wire.subject.kind) == wire.subject.name for step in awaited)
            wire.update()

    def emphasise(self, selection: Selection, steps: Collection[str] = ()) -> None:
        """Show the selection, and the wire of a selected step."""
        self.mark(selected=steps)
        fields = next((step.fields for _, step in self._drawing.all_steps() if step.id == selection.step), {})
        for wire in (*self.wires.values(), *self._hub_wires.values()):
            wire.emphasised = wire.subject == selection or fields.get(wire.subject.kind) == wire.subject.name
            wire.update()
        if not any(node.subject == selection and node.isSelected() for node in self.nodes):
            for node in self.nodes:
                node.setSelected(node.subject == selection)

    def wire_lines(self, subject: Selection) -> list[str]:
        return list(wire_lines(subject, self._descriptions.get(subject.name, ""), self._marks.run))

    def find_row(self, step_id: str) -> tuple[ProcessNode, int] | None:
        for node in self.processes.values():
            if (index := node.row_showing(step_id)) is not None:
                return node, index
        return None

    def node_at(self, point: QPointF) -> Node | None:
        return next((item for item in self._scene.items(point) if isinstance(item, Node)), None)

    def wire_at(self, point: QPointF) -> Wire | None:
        return next((wire for wire in (*self.wires.values(), *self._hub_wires.values()) if wire.touches(point)), None)

    def _show_traffic(self) -> None:
        run, now = self._marks.run, self._marks.now
        busiest = max((traffic.bytes for traffic in run.channels.values()), default=0)
        for name, wire in self.wires.items():
            traffic = run.channels.get(name)
            wire.figure = traffic_words(traffic) if traffic else ""
            wire.weight = traffic.bytes / busiest if traffic and busiest else 0
            wire.flights = now.flights.get(name, ()) if now else ()
        for name, hub in self.hubs.items():
            hub.show_figure(traffic_words(run.hubs[name], "call") if name in run.hubs else "")

    def _label_width(self, name: str) -> float:
        most = self._marks.run.most
        return label_width(name, widest_words(most[name]) if name in most else self._descriptions.get(name, ""))

    def _match(self, items: dict[str, Item], names: Iterable[str], make: Callable[[str], Item]) -> None:
        wanted = dict.fromkeys(names)
        for name in items.keys() - wanted:
            self._scene.removeItem(items.pop(name))
        for name in wanted:
            if name not in items:
                items[name] = make(name)
                self._scene.addItem(items[name])

    def _place(self) -> None:
        def sizes(nodes: Mapping[str, Node]) -> dict[str, tuple[float, float]]:
            return {name: (node.width, node.height) for name, node in nodes.items()}

        layout = arrange(self._drawing, sizes(self.processes), sizes(self.hubs), keep_placed=True).layout
        boxes: dict[Node, QRectF] = {}
        for nodes, places in ((self.processes, layout.processes), (self.hubs, layout.hubs)):
            boxes |= {node: node.body().translated(*places[name]) for name, node in nodes.items()}
        gaps: dict[frozenset[Node], float] = {}
        crossing = Counter[frozenset[Node]]()  # the more lines, the more room their curves need
        for name, ends in channels(self._drawing).items():
            pair = frozenset[Node](self.processes[process.name] for process, _ in ends.sends + ends.receives)
            crossing[pair] += len(ends.sends + ends.receives) - 1
            needed = self._label_width(name) + _BESIDE_LABEL + min(18 * crossing[pair], 140)
            gaps[pair] = max(gaps.get(pair, 0), math.ceil(needed))
        self._arranging = True
        for node, corner in placement.make_room(boxes, gaps).items():
            node.setPos(corner)
        self._arranging, self._placed = False, self._geometry()
        self._reroute()

    def _geometry(self) -> object:
        """All that places and routes depend on."""
        wired = [
            (name, index, step.kind, step.fields.get("channel"), step.fields.get("hub"), node.row_rect(index))
            for name, node in self.processes.items()
            for index, row in enumerate(node.rows)
            for step in row.shown_steps
        ]
        return self._drawing.layout, [(node.subject, node.scene_body()) for node in self.nodes], wired

    def _reroute(self) -> None:
        if self._arranging:
            return
        rows = {
            step.id: (node.scene_body(), node.y() + node.row_rect(index).center().y())
            for node in self.processes.values()
            for index, row in enumerate(node.rows)
            for step in row.shown_steps
        }

        def plugs(ends: list[End], receives: bool = False) -> list[Plug]:
            return [Plug(*rows[step.id], step.kind, receives) for _, step in ends if step.id in rows]

        wanted = [
            Channel(name, ends, self._label_width(name))
            for name, members in channels(self._drawing).items()
            if (ends := plugs(members.sends) + plugs(members.receives, receives=True))
        ]
        for name, route in route_channels(wanted, [node.scene_body() for node in self.nodes]).items():
            self.wires[name].follow(route, self._descriptions.get(name, ""))
        for name, joined in hubs(self._drawing).items():
            self._hub_wires[name].follow(route_hub(self.hubs[name].scene_body(), plugs(joined)))


@contextmanager
def still_picture(drawing: Drawing, ranks: int) -> Iterator[tuple[Picture, QGraphicsScene]]:
    """The scene is deleted here: its items refer to each other, and the collector might free it on any thread."""
    scene = QGraphicsScene()
    scene.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
    try:
        picture = Picture(scene, editable=False)
        picture.show(drawing, ranks)
        picture.mark(language=drawing.language)
        yield picture, scene
    finally:
        shiboken6.delete(scene)  # type: ignore[no-untyped-call]


def _caption(drawing: Drawing, process: Process, ranks: int) -> str:
    def literal(count: str) -> bool:
        return count.isdecimal() and len(count) < 10

    others = [other.count for other in drawing.processes if other is not process]
    if literal(process.count):
        text = counted(int(process.count), "rank")
    elif process.count != REST:
        text = f"{process.count} ranks"
    elif all(map(literal, others)):
        text = f"{REST}: {counted(max(ranks - sum(map(int, others)), 0), 'rank')}"
    else:
        text = REST
    return f"{text}, {len(process.grid.dims)}-D grid" if process.grid else text
