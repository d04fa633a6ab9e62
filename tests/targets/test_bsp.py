"""BSPlib programs, from their sources to findings."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

from codegen.examples import find_example
from remote.building.libraries import library_for
from remote.job import Program
from tests.support import mpi_environment, need
from tests.targets.running import PROGRAMS, STRICT, findings, line_of, output, run
from tracer.libraries import BSP_CALLS, bsp_sources
from tracer.monitor.calls import CALLS
from tracer.store import load_trace
from tracer.trace import Ranks
from viz.analysis.index import Index
from viz.analysis.supersteps import superstep_profile

SEMANTICS = PROGRAMS / "semantics.c"


@pytest.fixture(autouse=True, scope="module")
def mpi():
    need("mpicc", "mpiexec")


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bsp é")
    (folder / "input").write_text("3\n")
    return run(SEMANTICS, folder, ranks=4, input_file=folder / "input")


def test_the_standard_holds_on_the_processes_that_the_input_asks_for(checked):
    assert output(checked) == "4 are there\nalone again\n"
    assert len(checked.trace.ranks) == 3 and checked.trace.complete
    assert checked.trace.notes == (
        "The program used 3 of the 4 ranks. The other is left out.",
        "bsp_end dropped 3 transfers that no bsp_sync followed.",
    )
    assert not [each for each in findings(checked.trace) if each.finding.severity == "error"]


def test_the_trace_has_the_program_s_calls_at_its_lines(checked):
    trace, lines = load_trace(checked.folder.path), SEMANTICS.read_text().splitlines()
    assert trace.paradigm == "bsp"
    assert set(trace.regions.name) == {name for name, _ in BSP_CALLS.values()} - {"bsp_abort"}
    assert set(trace.sites.file) == {"semantics.c"}
    for region, site in zip(trace.intervals.region, trace.intervals.site, strict=True):
        assert trace.regions.name[region] in lines[trace.sites.line[site] - 1]
    assert not set(BSP_CALLS) & {call.code for call in CALLS}


def test_h_is_exact_whichever_rank_leaves_a_superstep_first(checked):
    trace = checked.trace
    assert np.bincount(trace.supersteps.number).tolist() == [3] * 9
    # Rank 2 gives two gets and a put in the third, and sends two tags with 16 bytes each in the seventh.
    assert superstep_profile(Index(trace)).h.tolist() == [0, 8, 12, 0, 12, 24, 40, 0, 0]
    # As if the others had made all their calls before rank 0 left bsp_begin.
    tables = {}
    for name, rank in (("intervals", "thread"), ("threads", "rank"), ("supersteps", "rank")):
        table = getattr(trace, name)
        delay = (getattr(table, rank) == 0) * trace.duration
        tables[name] = replace(table, start=table.start + delay, end=table.end + delay)
    assert superstep_profile(Index(replace(trace, **tables))).h.tolist() == [0, 8, 12, 0, 12, 24, 40, 0, 0]


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    """Built as C++, with the files that 'rankloom api --bsp' writes."""
    need("mpicxx")
    folder = tmp_path_factory.mktemp("by hand")
    for name, content in (bsp_sources() | {"semantics.cpp": SEMANTICS.read_bytes()}).items():
        (folder / name).write_bytes(content)
    subprocess.run(["mpicc", "-std=c99", "-pedantic", *STRICT, "-c", "bsp.c"], cwd=folder, check=True)
    subprocess.run(["mpicxx", *STRICT, "-I.", "semantics.cpp", "bsp.o"], cwd=folder, check=True)

    def launch(case):
        command, settings = ["mpiexec", "-n", "2", "./a.out", case], mpi_environment()
        return subprocess.run(command, cwd=folder, env=settings, input="", capture_output=True, text=True, timeout=60)

    return launch


@pytest.mark.parametrize(
    ("case", "call", "cause"),
    [
        ("early", "put", "The destination was registered in this superstep."),
        ("unregistered", "put", "The destination is not registered."),
        ("inner", "get", "The source is not registered, but lies 4 bytes within an area that is."),
        ("nobody", "send", "There is no process 2."),
        ("empty", "move", "The queue is empty."),
        ("pushes", "push_reg", "The processes differ in their registrations: in superstep 2 it made 1, and process 0"),
        ("pops", "pop_reg", "It pops another registration than process 0."),
        ("tags", "set_tagsize", "Its tag size is 1, and that of process 0 is 0."),
        ("abort", "abort", "It went wrong.\n"),
    ],
)
def test_a_misuse_names_the_process_and_the_place(by_hand, case, call, cause):
    done, line = by_hand(case), line_of(SEMANTICS, f'IS("{case}")')
    assert done.returncode and done.stderr.count("BSP process") == 1
    assert f"BSP process 1 failed in bsp_{call} at semantics.cpp:{line}: {cause}" in done.stderr


def test_a_program_may_end_before_its_parallel_part_but_not_within_it(by_hand):
    left, broke = by_hand("leave"), by_hand("exit")
    assert (left.returncode, left.stdout) == (0, "2 are there\n")
    assert broke.returncode and "process 1 failed in exit: It ended in superstep 2, without bsp_end." in broke.stderr


def test_a_misuse_is_a_finding_with_or_without_a_trace(tmp_path):
    [beyond] = run(SEMANTICS, tmp_path, "beyond", ranks=2, trace=False).manifest.findings
    assert (beyond.kind, beyond.ranks, beyond.where.line) == ("bsp_misuse", (1,), line_of(SEMANTICS, '"beyond"'))
    assert beyond.message == (
        "Process 1 failed in bsp_put: 4 bytes at offset 5 lie beyond the 8 bytes that process 0 registered."
    )
    result = run(SEMANTICS, tmp_path, "syncs", ranks=2)
    [syncs], [traced] = result.manifest.findings, findings(result.trace)
    assert syncs.kind == traced.finding.kind == "collective_mismatch"
    assert f"superstep 2 with bsp_end at semantics.c:{line_of(SEMANTICS, 'bsp_end')}" in syncs.message
    assert "MPI" not in f"{traced.finding} {result.trace.notes}" and "bsp_sync equally often" in traced.finding.advice


def test_a_makefile_for_another_bsplib_builds_on_a_host_over_ssh(ssh_host, tmp_path):
    need("make")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/a.c").write_bytes(find_example("bsp-inner-product").files[0].read_bytes())
    (tmp_path / "project/Makefile").write_text(
        f"CC = bspcc\nCFLAGS = {' '.join(STRICT)}\nLDLIBS = -lbsponmpi\na: a.o\n"
    )
    result = run(tmp_path / "project", tmp_path, 1000, ranks=2, flags=[], host=ssh_host)
    assert output(result) == f"The squares up to 1000 add up to {1000 * 1001 * 2001 // 6}.\n"
    assert superstep_profile(Index(result.trace)).h.tolist() == [0, 8, 8, 0]


def test_findings_name_the_uneven_superstep(tmp_path):
    (source := tmp_path / "uneven.c").write_text(
        "#include <bsp.h>\n#include <unistd.h>\nstatic char data[1 << 20];\nint main(void) {\n"
        "bsp_begin(3); bsp_push_reg(data, sizeof data); bsp_sync();\n"
        "for (int turn = 0; turn < 2; turn++) { if (bsp_pid() == 1) usleep(50000 + 250000 * turn);\n"
        "bsp_sync(); }\n"
        "for (int t = 1; t < 3 && !bsp_pid(); t++) bsp_put(t, data, data, 0, sizeof data);\n"
        "bsp_sync(); bsp_end(); }\n"
    )
    trace = run(source, tmp_path, ranks=3).trace
    trace = replace(trace, ranks=Ranks.of(host=trace.ranks.host))  # however busy this machine is
    [found] = [each for each in findings(trace) if each.finding.where.line == 7]
    assert (found.finding.kind, found.finding.severity, found.finding.ranks) == ("load_imbalance", "warning", (1,))
    assert "2 supersteps that end in bsp_sync at uneven.c:7, most of all in superstep 3: rank 1" in str(found.finding)

    # The same run on a network that takes 10 s for the broadcast.
    moment = trace.supersteps.end[trace.supersteps.number == 3].min()

    def later(table):
        start, end = (times + (times >= moment) * 10**10 for times in (table.start, table.end))
        return replace(table, start=start, end=end)

    slow = replace(trace, **{name: later(getattr(trace, name)) for name in ("intervals", "threads", "supersteps")})
    found = findings(slow)[0]
    assert found.pattern == "uneven_h" and "superstep 4, " in found.finding.message
    assert "rank 0 sends 2 MiB" in found.finding.message


@pytest.mark.parametrize(
    ("files", "library"),
    [
        ({"a.c": b'\xef\xbb\xbf#include "all.h"\r\n', "all.h": b" # include <bsp.h>\r\n"}, "bsp"),
        ({"a.c": b'char *s = "/*";\n#include "bsp.h" /* BSPlib */'}, "bsp"),
        ({"a.c": b"/*\n#include <bsp.h>\n*/\n// #include <bsp.h>"}, None),
        ({"a.c": b'#include "bsp.h"', "bsp.h": b"struct tree;"}, None),
        ({"a.c": b"#include <mpi.h>", "other.c": b"#include <bsp.h>"}, None),
        ({"a.c": b'#include "trace/rankloom_tasks.h"'}, "tasks"),
    ],
)
def test_a_library_is_recognised_by_its_include(files, library):
    assert library_for(Program("a", "c", files, ("a.c",), recipe="apart")) == library
