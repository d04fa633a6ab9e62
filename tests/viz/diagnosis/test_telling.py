"""What is not the program's fault, what hides behind a call, and the views of it all."""

from dataclasses import replace

import numpy as np

from tests.viz.diagnosis.test_causes import path, run, waits
from tests.viz.traces import MS, handover
from tracer.trace import CPU_TIME, NONE, Counters, Datatypes, Ranks, Samples, Sites, Wildcard
from viz.analysis.causes.critical_path import CriticalPath, path_by_step
from viz.analysis.diagnosis import diagnose
from viz.analysis.headline import full_headline
from viz.analysis.index import Index
from viz.views.causes.findings import FindingsView
from viz.views.causes.path import PathChart
from viz.views.causes.waits import WaitsChart
from viz.views.focus import Focus
from viz.views.timeline.causes import path_in_sight, wrong_events


def changed(index, table, **columns):
    columns = {name: np.asarray(values) for name, values in columns.items()}
    return Index(replace(index.trace, **{table: replace(getattr(index.trace, table), **columns)}))


def told(index):
    return [(each.finding.severity, each.finding.kind) for each in diagnose(index).findings]


def in_ms(*ranks):
    return run(*((end * MS, *((n, a * MS, b * MS, links) for n, a, b, links in calls)) for end, *calls in ranks))


def late_rank():
    return in_ms((200, ("Barrier", 100, 200, "b")), (200, ("Barrier", 200, 200, "b")))


def rows(view, start=0, end=200, **options):
    figures = view.measure(Focus(start * MS, end * MS), view.defaults() | options)
    return {row[0]: round(row[1] * 1000) for row in view.sheet(figures).rows}


def test_a_buffered_send_that_is_held_until_the_receiver_calls_mpi_waits_for_it():
    swap = in_ms((95, ("Send", 30, 91, "a"), ("Recv", 91, 93, "b")), (95, ("Send", 90, 92, "b"), ("Recv", 92, 94, "a")))
    assert waits(swap) == []
    held = changed(swap, "messages", bytes=[800, 800])
    assert waits(held) == [(0, "late_receiver", 60 * MS), (1, "late_receiver", 1 * MS)]
    assert path(held)[0] == (1, 0, 90 * MS)
    assert told(held)[0] == ("warning", "load_imbalance")


def test_a_rank_that_waited_for_a_core_is_not_blamed_but_one_that_slept_is():
    def with_use(cpu, queued):
        samples = Samples.of(counter=[0, 0], thread=[0, 1], time=[200 * MS] * 2, value=np.array(cpu) / 1000)
        ranks = Ranks.of(host=["a", "a"], queued=np.array(queued) * MS)
        return Index(replace(late_rank().trace, ranks=ranks, counters=Counters.of(name=[CPU_TIME]), samples=samples))

    starved = with_use([200, 100], [0, 100])
    assert told(starved) == [("info", "load_imbalance")]
    assert "spent 25% of their time waiting for a core" in diagnose(starved).caveats[0]
    assert told(with_use([50, 0], [50, 0]))[0] == ("warning", "load_imbalance")
    assert told(with_use([200, 200], [0, 0]))[0] == ("warning", "load_imbalance")


def test_leaving_mpi_init_late_is_no_work():
    assert "load_imbalance" not in dict(map(reversed, told(changed(late_rank(), "threads", start=[0, 100 * MS]))))


def test_a_master_with_one_worker_gets_a_note():
    master = [call for t in range(0, 200, 40) for call in (("Send", t, t, f"t{t}"), ("Recv", t, t + 40, f"r{t}"))]
    worker = [call for t in range(0, 200, 40) for call in (("Recv", t, t, f"t{t}"), ("Send", t + 40, t + 40, f"r{t}"))]
    named = in_ms((200, *master), (200, *worker))
    assert told(named) == [("warning", "late_sender")]
    assert told(changed(named, "messages", wildcards=[Wildcard.SOURCE] * 10)) == [("info", "late_sender")]


def test_a_straggler_is_told_whether_the_root_hands_out_work_or_only_collects():
    collect = ("Recv", 1, 10, "a"), ("Recv", 10, 200, "b")
    quick, slow = ("Send", 10, 10, "a"), ("Send", 199, 199, "b")
    assert told(in_ms((200, *collect), (10, quick), (199, slow))) == [("warning", "late_sender")]
    give = ("Send", 0, 0, "c"), ("Send", 0, 0, "d")
    farm = in_ms((200, *give, *collect), (10, ("Recv", 0, 0, "c"), quick), (199, ("Recv", 0, 0, "d"), slow))
    assert told(farm) == [("warning", "load_imbalance")] and diagnose(farm).findings[0].finding.ranks == (2,)


def test_time_that_passes_within_mpi_is_told():
    index = in_ms((100, ("Send", 5, 100, "a")), (100, ("Recv", 5, 100, "a")))
    assert told(index) == [("info", "communication_bound")]
    assert diagnose(index).verdict == "No error and no warning, only 1 note."
    assert full_headline(index).sentences == (
        "Parallel efficiency is 5%: load balance 100%, communication 5% (serialisation 100%, transfer 5%).",
    )


def test_the_calls_of_one_line_of_python_have_one_code_before_them():
    index = changed(in_ms((200, ("Recv", 100, 200, "a")), (200, ("Send", 200, 200, "a"))), "intervals", site=[0, 0])
    finding = diagnose(Index(replace(index.trace, sites=Sites.of(file=["a.py"], line=[6])))).findings[0].finding
    assert finding.message.startswith("The work is uneven: rank 1 takes 100 ms longer in the code before a.py:6,")


def test_the_views_of_waits_the_path_and_the_findings():
    index = late_rank()
    assert rows(WaitsChart(index)) == {"MPI_Barrier": 100}
    assert rows(WaitsChart(index), 0, 130, by="waiting rank") == {"Rank 0": 30}
    assert rows(WaitsChart(index), by="late rank") == {"Rank 1": 100}
    assert rows(PathChart(index)) == {"The code before MPI_Barrier": 200}
    assert rows(PathChart(index), by="rank") == {"Rank 1": 200}
    first, *_ = FindingsView(index).sheet(diagnose(index)).rows
    assert first[:5] == ["warning", "load_imbalance", "", "1", 0.1]
    assert path_by_step(Index(handover())) == {"work": 0.4, "give": 0.6}


def test_a_wrong_transfer_is_marked_on_the_timeline():
    index = in_ms((9, ("Send", 1, 2, "a"), ("Send", 3, 4, "b")), (9, ("Recv", 1, 2, "a"), ("Recv", 3, 4, "b")))
    assert wrong_events(index) is None
    index = changed(index, "messages", datatype=[0, 0], receive_datatype=[NONE, 1])
    types = Datatypes.of(name=["MPI_INT", "MPI_FLOAT"], size=[4, 4])
    marked = wrong_events(Index(replace(index.trace, datatypes=types)))
    assert (marked.messages.tolist(), sorted(marked.intervals.tolist())) == ([1], [1, 3])


def test_a_long_path_is_drawn_from_few_stretches_without_gaps():
    times = np.arange(100_001) * 10
    points = path_in_sight(CriticalPath(times[1:] // 10 % 3, times[:-1], times[1:]), Focus(5, 999_995)).path
    assert len(points) <= 160 and (points[0, 1], points[-1, 3]) == (0, 1_000_000)
    assert (points[1:, 1] == points[:-1, 3]).all()
