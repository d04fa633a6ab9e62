"""Programs made of tasks: the recorder, its traces, and running them without MPI."""

import gzip
import os
import random
import subprocess
from collections import defaultdict, deque
from pathlib import Path

import numpy as np
import pytest

from codegen.examples import find_example
from groundwork.errors import UserError
from groundwork.progress import Progress
from ide.workflows.own_code.running import Launch, SourcesRequest, run_sources
from ide.workflows.results import open_trace
from remote.hosts.settings import load_hosts
from remote.job import Observer
from tests.rankloom.command import Shell
from tests.support import need
from tests.targets.running import PROGRAMS, STRICT, findings, line_of, output, run
from tracer.assemble.tasks import _Ends, _matched, tasks_trace
from tracer.libraries import tasks_sources
from tracer.trace import Intervals
from tracer.wording import worded
from viz.analysis.index import Index
from viz.report.plot import Page, plot_view
from viz.views.catalogue import VIEWS

SCRIPTED, SAMPLE = PROGRAMS / "scripted.c", Path(__file__).parent / "samples/powerpc-format-1.rltasks"
MS = 1_000_000


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    """Plays a scene, built as plain C99 without the compiler's atomics."""
    need("cc")
    folder = tmp_path_factory.mktemp("tasks")
    for name, content in (tasks_sources() | {"scripted.c": SCRIPTED.read_bytes()}).items():
        (folder / name).write_bytes(content)
    options = ["-std=c99", "-pedantic", "-U__ATOMIC_ACQUIRE", *STRICT]
    subprocess.run(["cc", *options, "scripted.c", "rankloom_tasks.c"], cwd=folder, check=True)

    def play(scene, size=8192):
        path = folder / f"{scene} é.bin"
        subprocess.run([folder / "a.out", str(size), scene], env={"RANKLOOM_TRACE": str(path)}, check=True)
        return tasks_trace(path.read_bytes(), path, Progress())

    return play


@pytest.fixture
def powerpc(tmp_path, monkeypatch):
    """A host with no MPI."""
    need("powerpc-linux-gnu-gcc", "qemu-ppc")
    (tmp_path / "hosts.toml").write_text(
        '[hosts.ppc]\ncc = "powerpc-linux-gnu-gcc -static"\nrunner = "qemu-ppc -cpu 750"\nmpicc = "absent"\n'
        'mpiexec = "absent"\n[hosts.lacking]\nrunner = "no-such-emulator"\n'
    )
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    return "ppc"


def calls_of(trace):
    intervals = trace.intervals
    columns = intervals.thread, trace.regions.name[intervals.region], intervals.start // MS, intervals.end // MS
    return list(zip(*(column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize("target", ["here", "the sample", "packed", "PowerPC"])
def test_every_kind_of_event_comes_back_from_every_target(target, scripted, tmp_path, request):
    if target == "PowerPC":
        trace = run(SCRIPTED, tmp_path, host=request.getfixturevalue("powerpc")).trace
    elif target == "packed":
        (tmp_path / "board.gz").write_bytes(gzip.compress(SAMPLE.read_bytes()))
        trace = open_trace(tmp_path / "board.gz").trace
    else:
        trace = scripted("all") if target == "here" else open_trace(SAMPLE).trace
    assert (trace.paradigm, trace.complete, trace.origin) == ("tasks", True, "measured")
    assert trace.ranks.process.tolist() == ["sensor", "filter é", "task 3"]
    assert (trace.threads.end // MS).tolist() == [100, 110, 110]
    assert calls_of(trace) == [
        (0, "read rank 1", 2, 100),
        *[(0, 'send to "samples"', 100, 100)] * 3,
        (0, 'send to "log"', 100, 100),
        *[(1, 'receive from "samples"', *times) for times in ((0, 1), (1, 2), (2, 101), (101, 102))],
        (1, 'wait for "the timer"', 103, 110),
        (2, "another task with the same identity", 102, 102),
    ]
    assert (trace.messages.bytes.tolist(), (trace.messages.receive_time // MS).tolist()) == ([4, 8], [102, 101])
    assert (trace.counters.name[0], trace.counters.unit[0], trace.samples.value[0]) == ("level", "V", -2.5)
    assert set(trace.notes) == {
        'No send was recorded for 1 message from "samples".',
        'No receive was recorded for 1 message to "log".',
    }
    site = trace.intervals.site[1]
    assert (trace.sites.file[site], trace.sites.function[site]) == ("scripted.c", "send")
    assert "sample" in target or "packed" in target or trace.sites.line[site] == line_of(SCRIPTED, "send_begin")


def test_findings_and_views_speak_of_tasks(scripted, tmp_path):
    trace = scripted("all")
    late = next(each.finding for each in findings(trace) if each.finding.kind == "late_sender")
    assert 'ask "sensor" sends 98 ms late because of region "read rank 1", so task "filter é" waits' in late.message
    [full] = [each.finding for each in findings(scripted("queue")) if each.pattern == "full_queue"]
    assert 'task "encoder" takes messages more slowly than they come, so task "camera" waits' in full.message
    assert (full.severity, full.seconds) == ("warning", pytest.approx(0.18))
    assert "MPI" not in f"{late} {full}"
    index = Index(trace)
    for view in VIEWS:
        plot_view(view(index), tmp_path / "view.svg", Page())
        picture = (tmp_path / "view.svg").read_text("utf-8")
        texts = "".join(piece.partition("<")[0] for piece in picture.split(">"))
        assert "MPI" not in texts, view.name
        if view.name in ("timeline", "matrix", "kiviat", "messages", "logical", "graph", "resources"):
            assert "sensor" in texts, view.name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ranks 0 to 2 wait for rank 1.", 'Tasks "sensor", "filter é" and "task 3" wait for task "filter é".'),
        ("from rank 0 to rank 2", 'from task "sensor" to task "task 3"'),
        ("ranks 0, 1 and 5 more, at rank.c:3", "tasks 0, 1 and 5 more, at rank.c:3"),
        ("the average rank 3.5 ms, in all ranks' time", "the average task 3.5 ms, in all tasks' time"),
        ("rank 9", "task 9"),
        ("read rank 1", "read rank 1"),
    ],
)
def test_ranks_become_tasks(text, expected):
    assert worded(open_trace(SAMPLE).trace, text) == expected


@pytest.mark.parametrize("size", [2048, 2500, 8192, 30001])
def test_a_full_buffer_keeps_the_beginning_and_its_bounds(scripted, size):
    trace = scripted("full", size)
    assert not trace.complete and "was full, and the program ran on untraced" in trace.notes[0]
    assert trace.messages.tag.tolist() == list(range(len(trace.messages)))
    assert trace.samples.value.tolist() == list(range(len(trace.samples)))
    assert len(trace.messages) >= (size - 2600) // 170 and not findings(trace)


def test_a_dump_of_the_buffer_says_where_the_tasks_were(scripted):
    trace = scripted("dump")
    assert not trace.complete and len(trace.messages) == 2
    assert trace.notes[1] == f'Task "filter é" was in wait for "the timer", at scripted.c:{line_of(SCRIPTED, "timer")}.'


def test_a_damaged_trace_opens_in_part_or_is_refused():
    content, dice, opened = SAMPLE.read_bytes(), random.Random(1), 0
    for turn in range(300):
        damaged = bytearray(content[: dice.randrange(len(content))] if turn % 3 == 0 else content)
        for _ in range(turn % 3 * 6):
            damaged[dice.randrange(len(damaged))] = dice.choice([0, 1, 127, 255, dice.randrange(256)])
        try:
            trace = tasks_trace(bytes(damaged), SAMPLE, Progress())
        except UserError:
            continue
        opened += 1
        assert turn % 3 or not trace.complete
    assert opened > 100


def test_a_receive_takes_the_oldest_send_with_its_id():
    dice = np.random.default_rng(1)
    for count in range(1, 60):
        sends, queues, ids = dice.integers(2, size=(3, count))
        waiting, expected, rows = defaultdict(deque), [], np.arange(count)
        for row in rows:
            if sends[row]:
                waiting[queues[row], ids[row]].append(row)
            elif own := waiting[queues[row], ids[row]]:
                expected.append((own.popleft(), row))
        ends = _Ends.of(call=rows, is_send=sends, queue=queues, id=ids, bytes=rows)
        messages, loose = _matched(ends, Intervals.of(thread=rows, start=rows, end=rows, region=rows))
        assert list(zip(messages.send, messages.receive, strict=True)) == sorted(expected)
        assert len(loose) == count - 2 * len(expected)


def test_the_recorder_needs_only_its_port_and_three_string_functions(powerpc, tmp_path):
    Shell(tmp_path)("api", "copy", "--tasks")
    options = ["-std=c99", "-pedantic", "-O2", *STRICT, "-c", "rankloom_tasks.c", "rankloom_port_posix.c"]
    subprocess.run(["powerpc-linux-gnu-gcc", *options], cwd=tmp_path / "copy", check=True)
    needed = subprocess.check_output(["powerpc-linux-gnu-nm", "-uj", tmp_path / "copy/rankloom_tasks.o"], text=True)
    port = {f"rankloom_port_{name}" for name in ("start", "ticks", "task", "lock", "unlock", "write")}
    assert port <= set(needed.split()) <= port | {"memcpy", "memset", "strncmp", "_GLOBAL_OFFSET_TABLE_"}


def test_mandelbrot_draws_the_same_on_powerpc_and_untraced_here(powerpc, tmp_path):
    Shell(tmp_path)("new", "my code", "--from", "tasks-mandelbrot")
    there = run(tmp_path / "my code", tmp_path, 2, 64, ranks=4, host=powerpc)
    said, picture = output(there), (there.folder.files / "mandelbrot.pgm").read_bytes()
    assert there.trace.ranks.process[0] == "dispatcher" and there.trace.complete and not there.trace.notes
    assert len(there.trace.messages) == 2 * 32 + 2 and not there.manifest.findings
    here = run(find_example("tasks-mandelbrot").path, tmp_path, 2, 64, trace=False)
    assert output(here) == said and here.trace is None and not here.manifest.findings
    assert (here.folder.files / "mandelbrot.pgm").read_bytes() == picture and picture[-64 * 32 + 40] == 255


def test_a_program_that_hangs_crashes_or_records_nothing_is_told_so(tmp_path):
    need("c++")
    (source := tmp_path / "odd.cpp").write_text(
        '#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n#include "rankloom_tasks.h"\n'
        "int main(int, char **argv) { static char trace[4096]; char how = *argv[1];\n"
        "if (how == 'n') return putchar(getchar()) != 'x';\n"
        'rankloom_start(trace, sizeof trace); rankloom_task_begin("lone"); rankloom_receive_begin("mail");\n'
        "return how == 'c' ? raise(SIGSEGV) : pause(); }\n"
    )
    for how, told in (("hang", "stopped at its time limit"), ("crash", "The program crashed with a segmentation")):
        result = run(source, tmp_path, how, timeout=1.5 if how == "hang" else 60)
        assert told in result.manifest.findings[0].message and "rank" not in str(result.manifest.findings[0])
        assert result.trace.notes[1] == 'Task "lone" was in receive from "mail", at odd.cpp:7.'
    (tmp_path / "input").write_text("x")
    result = run(source, tmp_path, "nothing", input_file=tmp_path / "input")
    assert output(result) == "x" and "Call rankloom_start" in result.manifest.findings[0].advice


def test_what_cannot_run_is_refused(powerpc, tmp_path):
    (both := tmp_path / "both.c").write_text('#include <mpi.h>\n#include "rankloom_tasks.h"\n')
    with pytest.raises(UserError, match="is for programs without MPI"):
        run(both, tmp_path)
    with pytest.raises(UserError, match="number of ranks is missing"):
        request = SourcesRequest([PROGRAMS / "semantics.c"], Launch(1), tmp_path, has_ranks=False)
        run_sources(request, Observer(), Progress())
    with pytest.raises(UserError, match="The runner 'no-such-emulator' was not found"):
        run(SCRIPTED, tmp_path, host="lacking")
    Path(os.environ["RANKLOOM_HOSTS"]).write_text('[hosts.board]\ncc = "cc"\nuser = "ada"\n')
    with pytest.raises(UserError, match="has no address"):
        load_hosts()
