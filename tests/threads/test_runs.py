"""Real runs with threads, from the sources to the findings."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from codegen.examples import find_example
from codegen.storage.files import load_drawing
from groundwork.errors import UserError
from groundwork.progress import Progress
from ide.workflows.own_code.running import Launch, SourcesRequest, run_sources
from ide.workflows.run import RunRequest, run_drawing
from ide.workflows.simulating import SimulationRequest, simulate_drawing
from ide.workflows.studies.designing import StudyRequest, begin_study
from ide.workflows.studies.running import run_study
from remote.building.threads import has_room_to_spread, thread_flags, with_threads_settled
from remote.hosts.settings import Host
from remote.hosts.site import Site
from remote.job import Observer, Program
from tests.support import need
from tests.viz.test_every_view import draw_everything
from tracer.consistency import check_trace
from tracer.store import load_trace
from tracer.trace import State
from viz.analysis.diagnosis import diagnose
from viz.analysis.index import Index
from viz.analysis.machines.files import DEFAULT, find_machine
from viz.analysis.nesting import computing_time
from viz.analysis.prediction.replaying import predict
from viz.analysis.prediction.what_if import WhatIf
from viz.analysis.scaling.curves import series_of
from viz.analysis.summary import summarise
from viz.analysis.threads import loops
from viz.views.catalogue import VIEWS
from viz.views.charts.threads import ThreadsChart
from viz.views.focus import Focus

PROGRAMS = Path(__file__).with_name("programs")
QUEENS = load_drawing(find_example("queens").path).drawing
MPIEXEC = "mpiexec --allow-run-as-root --oversubscribe --mca pml ob1 --bind-to none"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
two_cores = pytest.mark.skipif(CORES < 2, reason="it takes two cores")


@pytest.fixture(autouse=True, scope="module")
def quiet_pools():
    need("mpiexec", "mpicc", "mpicxx")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_WAIT_POLICY", "passive")
        patch.delenv("OMP_NUM_THREADS", raising=False)
        yield


def by_hand(name, *arguments, ranks=1, **changes):
    launch = Launch(ranks, timeout=60, changes={"threads": "2"} | changes)
    return run_sources(SourcesRequest([PROGRAMS / name], launch, PROGRAMS, arguments), Observer(), Progress())


def findings(trace):
    return {each.finding.kind: each.finding for each in diagnose(Index(trace)).findings}


def without_queueing(trace):
    """Other tests may have had the cores just then."""
    ranks, threads = (replace(table, queued=0 * table.queued) for table in (trace.ranks, trace.threads))
    return replace(trace, ranks=ranks, threads=threads)


@pytest.fixture(scope="module")
def queens():
    return run_drawing(RunRequest(QUEENS, 2, language="c", changes={"threads": "3"}), Observer(), Progress())


def test_the_example_has_a_row_for_each_thread_and_every_chunk(queens):
    assert queens.folder.stdout.read_text() == "12 queens: 14200 solutions\n"
    trace = load_trace(queens.folder.path)
    assert queens.folder.read_manifest().threads == 3 and trace.threads.worker.tolist() == [0, 1, 1] * 2
    (loop,) = loops(Index(trace), 0, trace.duration)
    assert loop.name.startswith("parallel board") and len(loop.chunks) == 144
    view = ThreadsChart(Index(trace))
    sheet = view.sheet(view.measure(Focus(0, trace.duration), view.defaults()))
    assert sum(row[sheet.columns.index("chunks")] for row in sheet.rows) == 144


def test_the_views_show_a_run_with_threads(queens, tmp_path):
    index = Index(queens.trace)
    for view in (
        view for view in VIEWS if view.name in ("overview", "threads", "utilisation", "profile", "critical-path")
    ):
        draw_everything(view(index), tmp_path)


def test_the_example_in_python_is_a_plain_loop():
    result = run_drawing(RunRequest(QUEENS, 1, language="python", parameters={"n": "8"}), Observer(), Progress())
    assert result.folder.stdout.read_text() == "8 queens: 92 solutions\n"
    assert len(result.trace.threads) == 1 and summarise(result.trace)["threads"] is None


def test_workers_keep_in_step_in_a_prediction(queens):
    predicted = predict(Index(queens.trace), find_machine(DEFAULT), WhatIf(speed=2))
    check_trace(predicted)
    before, after = (loops(Index(trace), 0, trace.duration)[0] for trace in (queens.trace, predicted))
    assert after.work == pytest.approx(before.work / 2, rel=0.05)


def test_a_simulation_takes_the_work_of_all_threads_from_a_run(queens):
    trace = simulate_drawing(SimulationRequest(QUEENS, 1, earlier=[queens.folder.path]), Progress()).trace
    work = loops(Index(queens.trace), 0, queens.trace.duration)[0].work
    assert 0.99 * work <= trace.duration <= 1.01 * computing_time(queens.trace).sum()


def test_a_study_sets_threads_beside_pure_mpi(tmp_path):
    request = StudyRequest(RunRequest(QUEENS, 1, language="c"), tmp_path, "1,2", ["n=8"], repeats=1, threads="1,2")
    begin_study(request)
    pure, hybrid = series_of(run_study(tmp_path, Observer(), Progress(), lambda *_: None))
    assert (pure.label, hybrid.label) == ("1 thread", "2 threads") and pure.sequential == hybrid.sequential
    assert [(size.cores, size.oversubscribed) for size in hybrid.sizes] == [(n, n > os.cpu_count()) for n in (2, 4)]
    assert hybrid.sizes[0].efficiency.median == hybrid.sizes[0].speedup.median / 2
    assert {path.read_text() for path in tmp_path.glob("runs/*/stdout.txt")} == {"8 queens: 92 solutions\n"}
    assert begin_study(replace(request, folder=tmp_path / "other", threads="")).design.threads == [1]


def test_an_uneven_openmp_loop():
    trace = without_queueing(by_hand("planted.c", "uneven").trace)
    (finding,) = findings(trace).values()
    assert (finding.kind, finding.severity) == ("thread_imbalance", "warning") and '"row"' in finding.message
    assert finding.seconds == pytest.approx(0.14, rel=0.3)
    assert computing_time(trace)[0] < 0.4 * trace.duration, "the main thread waits for the other"
    assert summarise(trace)["efficiency"]["parallel"] > 0.9


def test_a_serial_part():
    trace = without_queueing(by_hand("planted.c", "serial").trace)
    finding = findings(trace)["serial_part"]
    assert 'region "read input"' in finding.message and finding.seconds == pytest.approx(0.15, rel=0.3)
    assert Index(trace).activity.states[Index(trace).activity.segment_at(trace.duration * 5 // 4)] == State.IDLE


def test_pthreads_that_come_and_go():
    trace = without_queueing(by_hand("planted.c", "pthreads").trace)
    assert trace.threads.worker.tolist() == [0, 1, 1, 1, 1] and summarise(trace)["threads"]["count"] == 2
    assert findings(trace)["thread_imbalance"].seconds == pytest.approx(0.18, rel=0.3)


@two_cores
def test_threads_of_a_rank_that_is_bound_to_one_core():
    need("taskset")
    launcher = f"taskset -c {min(os.sched_getaffinity(0))} {MPIEXEC}"
    found = findings(by_hand("planted.c", "spin", threads="3", launcher=launcher).trace)
    assert "bound to 1 core with its 3 threads" in found["threads_without_cores"].message
    assert "thread_imbalance" not in found


def test_an_idle_pool_hides_no_deadlock():
    result = by_hand("planted.c", "deadlock", ranks=2)
    assert result.manifest.status == "failed" and result.manifest.findings[0].kind == "deadlock"
    assert result.trace.threads.worker.sum() == 2 and "deadlock" in findings(result.trace)


@two_cores
def test_tbb_shows_its_threads_unmarked_and_keeps_to_the_number_given():
    unmarked, marked = by_hand("observed.cpp").trace, by_hand("observed.cpp", "marked").trace
    assert [loop.name for trace in (unmarked, marked) for loop in loops(Index(trace), 0, trace.duration)] == [
        "TBB arena",
        "task",
    ]
    assert len(loops(Index(marked), 0, marked.duration)[0].chunks) == 20
    assert summarise(unmarked)["threads"]["balance"] is None and "serial_part" in findings(without_queueing(unmarked))
    assert len(by_hand("observed.cpp", threads="1").trace.threads) == 1


def test_a_host_without_tbb_is_told_the_cure(tmp_path):
    (tmp_path / "a.cpp").write_text("#include <tbb/not_installed.h>\nint main() {}\n")
    with pytest.raises(UserError, match=r"lacks oneTBB.*apt install libtbb-dev"):
        run_sources(SourcesRequest([tmp_path / "a.cpp"], Launch(1), tmp_path), Observer(), Progress())


@two_cores
def test_ranks_that_start_on_one_core_are_moved_apart_and_left_unbound():
    result = by_hand("placed.c", ranks=2, threads="1")
    cores, allowed = np.array([line.split() for line in result.folder.stdout.read_text().splitlines()], int).T
    assert cores[0] != cores[1] and allowed.tolist() == [CORES, CORES]


@two_cores
def test_untraced_ranks_are_left_unbound_too(tmp_path, monkeypatch):
    need("taskset")
    (tmp_path / "taskset").write_text(f'#!/bin/sh\necho "$2" >>{tmp_path}/asked\nexec {shutil.which("taskset")} "$@"\n')
    (tmp_path / "taskset").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    launch = Launch(2, trace=False, changes={"launcher": MPIEXEC})  # by its full path it would put /usr/bin first
    result = run_sources(SourcesRequest([PROGRAMS / "placed.c"], launch, PROGRAMS), Observer(), Progress())
    assert [line.split()[1] for line in result.folder.stdout.read_text().splitlines()] == [str(CORES)] * 2
    assert set(map(str, sorted(os.sched_getaffinity(0))[:2])) <= set((tmp_path / "asked").read_text().split())


def program(text, *flags, name="a.cpp"):
    return Program(
        "a", "fortran" if name.endswith("90") else "cpp", {name: text, "b.cpp": b"#pragma omp"}, (name,), flags
    )


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        (program(b"\xef\xbb\xbf  # pragma omp parallel\r\n"), ["-fopenmp"]),
        (program(b"#pragma omp parallel", "-fno-openmp"), []),
        (program(b"#include <omp.h>", "-qopenmp"), []),
        (program(b"// #pragma omp parallel"), []),
        (program(b"  !$OMP PARALLEL DO", name="a.f90"), ["-fopenmp"]),
        (program(b'#include "tbb/tbb.h"'), ["-pthread", "-ltbb"]),
        (program(b"#ifndef A_H\r\n#define A_H\r\n#if X\n#endif\n#include <tbb/tbb.h>\n#endif"), ["-pthread", "-ltbb"]),
        (program(b"#ifdef WITH_TBB\n#include <tbb/tbb.h>\n#endif"), []),
        (program(b"#include <thread>"), ["-pthread"]),
    ],
)
def test_the_flags_that_sources_call_for(source, flags):
    assert thread_flags(source) == flags


@pytest.mark.parametrize(
    ("settings", "inherited", "ranks", "threads", "spread"),
    [
        ({}, "", 3, 2, True),
        ({}, "", 9, 1, False),
        ({}, "5", 2, 5, False),
        ({"threads": 3}, "5", 2, 3, True),
        ({"machines": ("a", "b")}, "", 4, 4, False),
        ({"scheduler": "slurm"}, "", 2, 1, False),
    ],
)
def test_the_threads_of_a_rank_on_eight_cores(settings, inherited, ranks, threads, spread):
    site = Site(Host(name="a", **settings), None, {"cores": "8", "threads": inherited})
    settled = with_threads_settled(site, program(b"#include <omp.h>"), ranks)
    assert (settled.host.threads, has_room_to_spread(settled, ranks)) == (threads, spread)
    assert with_threads_settled(site, program(b""), ranks) is site
