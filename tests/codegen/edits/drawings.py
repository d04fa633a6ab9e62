"""Drawings to try edits on."""

from pathlib import Path

import pytest

from codegen.examples import list_examples
from codegen.storage.files import drawing_stem, load_drawing, parse_drawing

_PATHS = [*(each.path for each in list_examples()), *sorted(Path(__file__).parents[1].glob("targets/drawings/*.yaml"))]
DRAWINGS = {drawing_stem(path): load_drawing(path).drawing for path in _PATHS}
each_drawing = pytest.mark.parametrize("drawing", DRAWINGS.values(), ids=DRAWINGS)

SKY = parse_drawing("""\
format: 1
parameters:
  n: {type: int, default: 8}
  eps: {type: double, default: 0.5}
  how: {type: string, default: standard}
requires:
  - n > worker.count
types:
  Point: {x: double, y: double}
  Body: {at_: Point, x: int}
preamble:
  c: "static double norm(Point p, int n) { return p.x * p.x * n; }"
  python: |
    def norm(p, n):
        return p.x * p.x * n
processes:
  boss:
    count: 1
    variables: {x: double, all: "double[n]"}
    steps:
      - {receive: x, id: take, channel: up, from: any}
      - {scatter: all, id: deal, hub: team, root: boss, counts: "0 if r == 0 else 1"}
  worker:
    count: rest
    groups: {row: me % 2}
    constants: {h: n // row.count, unused: 1}
    variables: {x: double, bodies: "Body[h]", part: "double[]", k: int}
    steps:
      - for: i in range(h)
        id: loop
        do:
          - {set: "x = bodies[i].at_.x + bodies[i].x", id: store}
          - {print: "x {{x}} {x:.3f} {k:x} {i}", id: say}
          - code: move x
            id: move
            changes: [x, bodies]
            c: |
              Body *b = &bodies[i]; // x
              { int x = b->x; k = x; }
              x = norm(b->at_, n) + b->at_.x + sizeof "x";
            python: |
              b = bodies[i]  # x
              k = sum([x for x in [b.x]])
              x = norm(b.at_, n=n) + b.at_.x + len(f"é x {x!r:>{k}}")
      - {send: x, id: give, channel: up, mode: how, request: out}
      - {wait: out, id: finish}
      - {allreduce: x, id: add, over: row}
      - {scatter: part, id: get, hub: team, root: boss}
layout:
  processes: {boss: [0, 0], worker: [400, 0]}
  hubs: {team: [200, 200]}
  folded: [loop]
""").drawing
