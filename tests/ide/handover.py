"""A run folder with known answers, and the drawing that goes with it."""

from dataclasses import replace

from tests.viz.traces import handover
from tracer.runs import Manifest, RunFolder
from tracer.store import save_trace
from tracer.table import joined, selected
from tracer.trace import Collectives, Regions, Role, State

DRAWING = """\
format: 1
name: handover
processes:
  boss:
    count: 1
    variables: {x: "int[16]"}
    steps:
      - for: i in range(1)
        id: loop
        do:
          - {set: "x[0] = 1", id: work}
          - {send: x, channel: parcel, to: 0, id: give}
      - if: me > 0
        then:
          - {send: x, channel: parcel, to: 1, id: never}
      - {barrier: null, hub: all, id: meet}
  hand:
    count: rest
    variables: {x: "int[16]"}
    steps:
      - if: me == 0
        then:
          - {receive: x, channel: parcel, id: take}
      - {barrier: null, hub: all, id: join}
"""


def write_run(path):
    """Rank 0 works until 40 ms and then sends 64 bytes, which rank 1 has at 60. Rank 2 is in `join` from 20 on."""
    trace = handover(collectives=Collectives.of(operation=[0], call=[6]))
    join = Regions.of(name=["barrier"], state=[State.COMPUTE], role=[Role.STEP], step_id=["join"])
    intervals = selected(trace.intervals, [0, 1, 2, 3, 4, 5, 5])
    intervals.region[5], intervals.step[5:], intervals.depth[6] = len(trace.regions), len(trace.regions), 1
    run = RunFolder(path)
    path.mkdir()
    run.write_manifest(Manifest(name="handover", language="c", ranks=3, status="succeeded"))
    run.drawing.write_text(DRAWING, "utf-8")
    save_trace(replace(trace, regions=joined(Regions, [trace.regions, join]), intervals=intervals), path)
    return path
