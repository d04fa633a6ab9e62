"""The geometry of lines, which are arrays by line, end and xy."""

import numpy as np

from tracer.table import Floats
from viz.views.scene import Rect

HEAD_LENGTH = 7.0


def cut(lines: Floats, area: Rect) -> tuple[Floats, np.ndarray, np.ndarray]:
    """The lines cut to the area; whether each touches it; whether its tip lies there with room for a head."""
    tails, along = lines[:, 0], lines[:, 1] - lines[:, 0]
    safe = np.where(along == 0, 1e-12, along)
    margin = 1e-6  # a line on the very edge is inside
    near = (np.array([area.left, area.top]) - margin - tails) / safe
    far = (np.array([area.right, area.bottom]) + margin - tails) / safe
    first, last = np.minimum(near, far), np.maximum(near, far)
    enters = np.maximum(np.maximum(first[:, 0], first[:, 1]), 0)
    leaves = np.minimum(np.minimum(last[:, 0], last[:, 1]), 1)
    points = tails[:, None] + along[:, None] * np.stack([enters, leaves], 1)[:, :, None]
    arrives = (leaves == 1) & ((enters == 0) | (points[:, 1, 0] >= area.left + HEAD_LENGTH))
    return points, enters <= leaves, arrives & (enters <= leaves)


def lengths(lines: Floats) -> Floats:
    return np.asarray(np.hypot(*(lines[:, 1] - lines[:, 0]).T))


def heads(lines: Floats, size: float | Floats) -> Floats:
    back = _backwards(lines) * np.reshape(size, (-1, 1))
    side, tips = back[:, ::-1] * (0.4, -0.4), lines[:, 1]
    return np.stack([tips, tips + back + side, tips + back - side], 1)


def bands(lines: Floats, width: float | Floats, short_by: float | Floats = 0) -> Floats:
    """Wide lines as polygons, which are quicker to paint. They may stop short of the tip, where a head goes."""
    back = _backwards(lines)
    side = back[:, ::-1] * (0.5, -0.5) * np.reshape(width, (-1, 1))
    tails, tips = lines[:, 0], lines[:, 1] + back * np.minimum(short_by, lengths(lines))[:, None]
    return np.stack([tails + side, tips + side, tips - side, tails - side], 1)


def distances(lines: Floats, x: float, y: float) -> Floats:
    along, away = lines[:, 1] - lines[:, 0], np.array([x, y]) - lines[:, 0]
    part = np.clip((along * away).sum(1) / np.maximum((along**2).sum(1), 1e-9), 0, 1)
    return np.asarray(np.hypot(*(away - along * part[:, None]).T))


def nearest(lines: Floats, x: float, y: float, reach: float = 3.0) -> int | None:
    away = distances(lines, x, y)
    return int(away.argmin()) if away.min(initial=np.inf) <= reach else None


def diamonds(points: Floats, radius: float) -> Floats:
    return np.asarray(points[:, None] + radius * np.array([(1.0, 0), (0, 1), (-1, 0), (0, -1)]))


def _backwards(lines: Floats) -> Floats:
    return np.asarray((lines[:, 0] - lines[:, 1]) / np.maximum(lengths(lines), 1e-9)[:, None])
