"""Cut a run's records anywhere: their abridged form has the same ranks waiting for the same things."""

import random
import shutil
from collections import Counter

import numpy as np
import pytest

from groundwork.progress import Progress
from tests.viz.diagnosis.test_planted import CASES, SOURCE
from tracer.assemble import read_records
from tracer.assemble.raw import HEADER, WORD, Kind
from tracer.trace import NONE
from tracer.waitfor import WaitFor
from viz.analysis.diagnosis import deadlock_in


def standing(trace):
    name, left, messages = trace.regions.name[trace.intervals.region], trace.unfinished, trace.messages
    graph, loose = WaitFor(trace, -(1 << 62)), (messages.post == NONE) & (messages.send != NONE)
    return {
        "stuck": [
            (each.rank, name[each.call], left.kind[each.need.row], sorted(graph.helpers[each.need.helpers]))
            for each in graph.stuck()
        ],
        "unfinished": sorted(zip(left.kind, left.peer, left.tag, left.blocks != NONE, strict=True)),
        "unreceived": Counter(zip(messages.sender[loose], messages.receiver[loose], messages.tag[loose], strict=True)),
        "finished": trace.ranks.finished.tolist(),
    }


@pytest.mark.parametrize(("program", "ranks"), [("point_to_point.c", 2), ("collectives.c", 3), ("communicators.c", 4)])
def test_who_waits_for_whom_is_kept(monitor, tmp_path, program, ranks):
    run, chance = monitor.prepare(tmp_path, ranks), random.Random(7)
    assert monitor.launch(run, ranks, program) == 0
    manifest, cut = run.read_manifest(), tmp_path / "cut"
    shutil.copytree(run.raw, cut)
    for _ in range(25):
        share = chance.random()
        for path in sorted(run.raw.glob("*.events")):
            content = path.read_bytes()
            leaves = np.flatnonzero(np.frombuffer(content, WORD, offset=HEADER.itemsize)["head"] >> 24 == Kind.LEAVE)
            at = max(0, int(share * len(leaves)) + chance.randint(-2, 2))
            size = HEADER.itemsize + WORD.itemsize * leaves[at] if at < len(leaves) else None
            (cut / path.name).write_bytes(content[:size])
        whole, end = (standing(read_records(cut, manifest, Progress(), end_only)) for end_only in (False, True))
        assert end == whole


@pytest.mark.parametrize("name", ["all_send", "wrong_tag", "one_receive_too_many", "skipped_collective"])
def test_a_deadlock_is_told_in_the_same_words(monitor, tmp_path, name):
    run = monitor.prepare(tmp_path, CASES[name].ranks)
    monitor.launch(run, CASES[name].ranks, SOURCE, name, settings={"HANGS": "1"})
    monitor.salvage(run)
    traces = (read_records(run.raw, run.read_manifest(), Progress(), end_only) for end_only in (False, True))
    whole, end = (deadlock_in(trace, 0).finding for trace in traces)
    assert (str(end), end.ranks) == (str(whole), whole.ranks)


def test_its_size_does_not_grow_with_the_run(monitor, tmp_path):
    run = monitor.prepare(tmp_path, 2)
    assert monitor.launch(run, 2, "ring.c", 2000) == 0
    assert len(read_records(run.raw, run.read_manifest(), Progress(), end_only=True).intervals) < 10
