"""Where wires and their labels run. A channel's ends meet in one place, so m sends and n receives take m + n lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainterPath

LABEL_HEIGHT, _ARROW = 18, 22
_HUB_LANE, _LOOP_REACH, _LABEL_GAP, _LANE, _CORNER, _LOOP, _LEAST_GAP = 20, 28, 34, 12, 8, 5, 50


@dataclass(frozen=True)
class Plug:
    """A row that a wire is plugged into."""

    node: QRectF
    y: float
    kind: str
    receives: bool = False

    def point(self, side: int) -> QPointF:
        return QPointF(self.node.right() if side > 0 else self.node.left(), self.y)


@dataclass(frozen=True)
class Route:
    path: QPainterPath
    ports: list[tuple[Plug, int]]  # with the side of the node: -1 left, 1 right
    arrows: list[tuple[QPointF, int]] = field(default_factory=list)  # where each meets its node, and the side
    label: QRectF = field(default_factory=QRectF)
    leader: QPainterPath = field(default_factory=QPainterPath)  # from a wire to a label that stands off
    complete: bool = True


@dataclass(frozen=True)
class Channel:
    name: str
    plugs: Sequence[Plug]
    label_width: float

    @property
    def span(self) -> tuple[float, float]:
        return min(plug.y for plug in self.plugs), max(plug.y for plug in self.plugs)

    @property
    def extent(self) -> tuple[float, float]:
        return min(plug.node.left() for plug in self.plugs), max(plug.node.right() for plug in self.plugs)

    @property
    def gap(self) -> tuple[float, float]:
        """The free stretch between its nodes; backwards where there is none."""
        return min(plug.node.right() for plug in self.plugs), max(plug.node.left() for plug in self.plugs)

    @property
    def complete(self) -> bool:
        return len({plug.receives for plug in self.plugs}) == 2

    @property
    def is_loop(self) -> bool:
        """Out of a row and back into it."""
        return self.span[0] == self.span[1] and self.complete


def route_channels(channels: Sequence[Channel], obstacles: Sequence[QRectF]) -> dict[str, Route]:
    """Between nodes that face each other a wire goes across. Otherwise it takes a lane beside them."""
    routes: dict[str, Route] = {}
    taken = list(obstacles)
    facing: dict[tuple[float, float], list[Channel]] = {}
    for channel in channels:
        if channel.gap[1] - channel.gap[0] >= _LEAST_GAP:
            facing.setdefault(channel.gap, []).append(channel)
    for (left, right), group in facing.items():
        # Labels stand level with their rows by the node with fewer ends, and leave the rest of the gap to the curves.
        by_right = sum(1 if plug.node.left() < left else -1 for channel in group for plug in channel.plugs) >= 0
        width = min(max(channel.label_width for channel in group), right - left - 2 * _ARROW)
        column = QRectF(right - _ARROW - width if by_right else left + _ARROW, 0, width, LABEL_HEIGHT)
        for channel in group:
            y = next(plug.y for plug in channel.plugs if (plug.node.left() > left) == by_right)
            routes[channel.name] = _across(channel, column.translated(0, y - LABEL_HEIGHT / 2), obstacles, taken)
    busy_edges = {plug.point(side).x() for route in routes.values() for plug, side in route.ports}
    beside: dict[tuple[int, float], list[Channel]] = {}
    for channel in channels:
        if channel.name not in routes:
            left, right = channel.extent
            edge = (-1, left) if right in busy_edges and left not in busy_edges else (1, right)
            beside.setdefault(edge, []).append(channel)
    for (side, x), group in beside.items():
        # Labels stand between the node and the lanes, each on the wire from its own row, so none can be mistaken.
        lanes = _deal_lanes([channel for channel in group if not channel.is_loop])
        first_lane = x + side * (_LABEL_GAP + max(channel.label_width for channel in group) + _LANE)
        for channel in group:
            label_x = x + side * _LABEL_GAP
            lane_x = x + side * _LOOP_REACH if channel.is_loop else first_lane + side * _LANE * lanes[channel.name]
            routes[channel.name] = _in_lane(channel, side, lane_x, label_x, taken)
    return routes


def route_hub(hub: QRectF, plugs: Sequence[Plug]) -> Route:
    """Each wire runs along its own node to the hub's height, and then across."""
    path, ports, y = QPainterPath(), [], hub.center().y()
    for plug in plugs:
        side = 1 if hub.center().x() > plug.node.center().x() else -1
        x = plug.point(side).x() + side * _HUB_LANE
        onward = 1 if x < hub.center().x() else -1
        corner = max(min((y - plug.y) / 2, _CORNER), -_CORNER)
        path.moveTo(plug.point(side))
        path.lineTo(x - side * abs(corner), plug.y)
        path.quadTo(x, plug.y, x, plug.y + corner)
        if hub.left() - _CORNER < x < hub.right() + _CORNER:
            path.lineTo(x, hub.top() if plug.y < y else hub.bottom())
        else:
            path.lineTo(x, y - corner)
            path.quadTo(x, y, x + onward * abs(corner), y)
            path.lineTo(hub.left() if onward > 0 else hub.right(), y)
        ports.append((plug, side))
    return Route(path, ports, complete=len(plugs) > 1)


def add_curve(path: QPainterPath, start: QPointF, start_side: int, end: QPointF, end_side: int) -> None:
    reach = abs(end.x() - start.x()) / 2
    path.moveTo(start)
    path.cubicTo(start + QPointF(start_side * reach, 0), end + QPointF(end_side * reach, 0), end)


def _across(channel: Channel, wanted: QRectF, nodes: Sequence[QRectF], taken: list[QRectF]) -> Route:
    """The wire runs through its label, which moves up or down until it is clear of labels and nodes."""
    left, right = channel.gap
    middle = wanted.center()
    label = QRectF(QPointF(), QSizeF(min(channel.label_width, wanted.width()), LABEL_HEIGHT))
    label.moveCenter(middle)
    top, bottom = channel.span
    corridor = QRectF(left, top - 10, right - left, bottom - top + 20).adjusted(1, 0, -1, 0)
    in_the_way = [node.adjusted(-20, 0, 20, 0) for node in nodes if node.intersects(corridor)]
    level = QRectF(wanted)  # the stretch that runs level, past whatever is in the way
    level.setLeft(max(min(box.left() for box in (wanted, *in_the_way)), left + 14))
    level.setRight(min(max(box.right() for box in (wanted, *in_the_way)), right - 14))
    level = _clear_of(level.adjusted(0, -4, 0, 4) if in_the_way else level, taken)
    label.moveCenter(QPointF(middle.x(), level.center().y()))
    path, ports = QPainterPath(), []
    for plug in channel.plugs:
        side = 1 if plug.node.center().x() < middle.x() else -1
        start = plug.point(side) + QPointF(side * 14, 0)
        path.moveTo(plug.point(side))
        path.lineTo(start)
        add_curve(path, start, side, QPointF(level.left() if side > 0 else level.right(), label.center().y()), -side)
        path.lineTo(label.left() if side > 0 else label.right(), label.center().y())
        ports.append((plug, side))
    arrows = [(plug.point(side), side) for plug, side in ports if plug.receives]
    return Route(path, ports, arrows, label, complete=channel.complete)


def _deal_lanes(channels: Sequence[Channel]) -> dict[str, int]:
    """Short wires get the inner lanes, so that nested ones do not cross."""
    lanes: dict[str, int] = {}
    spans: list[list[tuple[float, float]]] = [[] for _ in channels]
    for channel in sorted(channels, key=lambda channel: channel.span[1] - channel.span[0]):
        top, bottom = channel.span
        lane = next(i for i, used in enumerate(spans) if all(bottom < start or top > end for start, end in used))
        spans[lane].append(channel.span)
        lanes[channel.name] = lane
    return lanes


def _in_lane(channel: Channel, side: int, lane_x: float, label_x: float, taken: list[QRectF]) -> Route:
    top, bottom = channel.span
    is_loop = channel.is_loop
    if is_loop:
        top, bottom = top - _LOOP, bottom + _LOOP
    corner = min(_CORNER, (bottom - top) / 2)
    path, arrows = QPainterPath(), []
    for plug in channel.plugs:
        start = QPointF(plug.point(side).x(), (bottom if plug.receives else top) if is_loop else plug.y)
        path.moveTo(start)
        bend = corner if start.y() == top else -corner if start.y() == bottom else 0
        path.lineTo(lane_x - side * abs(bend), start.y())
        path.quadTo(lane_x, start.y(), lane_x, start.y() + bend)
        if plug.receives:
            arrows.append((start, side))
    path.moveTo(lane_x, top + corner)
    path.lineTo(lane_x, bottom - corner)
    y = channel.plugs[0].y
    left = label_x if side > 0 else label_x - channel.label_width
    label = _clear_of(QRectF(left, y - LABEL_HEIGHT / 2, channel.label_width, LABEL_HEIGHT), taken)
    leader = QPainterPath(QPointF(label_x - side * (_LABEL_GAP - _LOOP_REACH), y))
    leader.lineTo(label_x, label.center().y())
    return Route(path, [(plug, side) for plug in channel.plugs], arrows, label, leader, channel.complete)


def _clear_of(label: QRectF, taken: list[QRectF]) -> QRectF:
    tries = (label.translated(0, sign * shift) for shift in range(0, 600, 6) for sign in (1, -1))
    free = next((box for box in tries if not any(map(box.adjusted(0, -1.5, 0, 1.5).intersects, taken))), label)
    taken.append(free)
    return free
