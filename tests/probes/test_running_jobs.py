import json
import subprocess
import sys
import time

import pytest

from codegen.examples import find_example
from groundwork.errors import UserError
from groundwork.progress import Progress
from ide.workflows.probing.searching import SearchSettings, search_job
from remote.job import Observer
from tests.probes.jobs import command, measure, running, total
from tests.support import need
from tracer.probes.orders import Wish

FIRST = frozenset([0])
AWKWARD = (
    "thrower passes_on catcher jumper lands fibonacci is_even is_odd many varied extended big pair frames exits yields"
)
NO_PATCHING = """#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
int mprotect(void *start, size_t size, int rights) {
    if ((rights & PROT_WRITE) && (rights & PROT_EXEC)) return errno = EACCES, -1;
    return syscall(SYS_mprotect, start, size, rights);
}
"""


def searched(job):
    return search_job(job.job, SearchSettings(window=0.5), Observer(), Progress())


@pytest.mark.parametrize("method", ["patches", "switches"])
def test_awkward_calls_survive_probes_that_come_and_go(tmp_path, monkeypatch, capfd, method):
    need("mpicxx")
    if method == "switches":  # a stand-in for a system that forbids writable code
        (tmp_path / "strict.c").write_text(NO_PATCHING)
        subprocess.run(["cc", "-shared", "-fPIC", "-o", "strict.so", "strict.c"], cwd=tmp_path, check=True)
        monkeypatch.setenv("LD_PRELOAD", str(tmp_path / "strict.so"))
        monkeypatch.setenv("UCX_MEM_MMAP_HOOK_MODE", "none")  # it would like to patch code too
    flags = ["-foptimize-sibling-calls", "-pthread", "-DOMPI_SKIP_MPICXX"]
    with running(tmp_path, "survivor.cpp", 1, flags, "on" if method == "switches" else "auto") as job:
        with job.listening() as listener:
            functions = listener.list_functions()
            assert listener.method == method and ("compiled-in switches" in listener.caveat) == (method == "switches")
            named = {name: functions.named(name)[0] for name in [*AWKWARD.split(), "wide", "naps", "tiny"]}
            assert (named["thrower"].name, named["thrower"].place) == ("hard::thrower(int)", "survivor.cpp:29")
            wishes = [Wish("time", FIRST, each.id) for each in named.values()]

            def is_enough(courses):
                naps = total(courses, named["naps"])
                return naps and naps.calls > 40 and named["tiny"].id in courses.dropped

            listener.budget = 0.03
            courses = measure(listener, wishes, is_enough)
            assert courses.dropped == {named["tiny"].id: "costly"} and courses.cost < 0.05
            figures = {name: total(courses, each) for name, each in named.items()}
            assert all(figures[name].calls for name in AWKWARD.split())
            assert figures["thrower"].calls == pytest.approx(3 * figures["catcher"].calls, abs=12)
            assert 0.019 < figures["naps"].seconds_per_call < 1
            # A timer that an exception or a longjmp left running would take in the naps.
            assert figures["jumper"].share < figures["naps"].share / 2 > figures["thrower"].share

            listener.lease = 0.5
            listener.exchange(wishes)
            reader, deadline = listener._line.readers[0], time.monotonic() + 60
            while "expired" not in reader._open.dropped.values():  # nobody renews the order now
                assert time.monotonic() < deadline
                time.sleep(0.2)
                listener._line.receive()

        code, out, _ = command(capfd, "probe", job.id, "--count", "hard::naps", "--for", 0.3, "--json")
        (probe,) = json.loads(out)["probes"]
        assert (code, probe["name"], probe["kind"], probe["ranks"][0]["share"]) == (0, "hard::naps()", "count", None)
        if method == "patches":
            assert "survivor.cpp:31" in command(capfd, "probe", job.id)[1]
            with pytest.raises(UserError, match=r"no function 'hard::nap'\. Did you mean 'hard::naps'"):
                command(capfd, "probe", job.id, "--time", "hard::nap")
        result = job.end()
    assert result.folder.stdout.read_text() == "survived\n"
    assert any(each.kind == "probe_switches" for each in result.manifest.findings) == (method == "switches")
    trace = result.trace
    naps = trace.samples.value[trace.counters.name[trace.samples.counter] == "Time in hard::naps"]
    assert len(naps) > 1 and 1 < naps.mean() < 110


def test_python_is_probed_and_searched(tmp_path):
    with running(tmp_path, "slow.py", 2) as job:
        with job.listening(budget=0.02) as listener:
            functions = listener.list_functions()
            assert listener.method == ("wrappers" if sys.version_info < (3, 12) else "monitoring")
            named = {name: functions.named(name)[0] for name in ["shaped", "add", "fails", "tiny"]}
            wishes = [Wish("time", FIRST, each.id) for each in named.values()]
            courses = measure(
                listener, wishes, lambda c: (add := total(c, named["add"])) and add.calls > 3 and c.dropped
            )
            assert courses.dropped == {named["tiny"].id: "costly"}
            assert total(courses, named["shaped"]).calls == pytest.approx(
                2 * total(courses, named["fails"]).calls, abs=2
            )
            listener.budget, deep = 1, functions.named("deep")[0]
            measure(listener, [Wish("time", FIRST, deep.id)], lambda c: total(c, deep) and total(c, deep).calls > 701)
        outcome = searched(job)
        assert job.end().folder.stdout.read_text().count("survived") == 2
    found = next(each for each in outcome.conclusions if each.why == "computing" and 1 in each.ranks)
    assert found.path == ["<module>", "main", "step", "Solver.relax", "hot"]
    assert found.place.file == "slow.py" and found.place.line in (14, 15) and outcome.cost < 0.05


def test_the_search_tells_fortran_that_writes_a_file(tmp_path):
    need("mpifort")
    with running(tmp_path, "output.f90", 1, probes="on") as job:
        outcome = searched(job)
        job.end()
    found = next(each for each in outcome.conclusions if each.why == "io")
    assert (found.path[0], found.function, found.place.file) == ("main program", "results::save_field", "output.f90")


def test_the_search_finds_the_planted_function_on_a_cluster(cluster_hosts, tmp_path, capfd):
    with running(tmp_path, find_example("hot-spot").path, 2, host="slurm", arguments=["160"]) as job:
        code, out, _ = command(capfd, "search", job.id, "--window", 0.5, "--json")
        assert json.loads(job.job.run.search.read_text()) == {"format": 1, **json.loads(out)}
    outcome = json.loads(out)
    first = outcome["conclusions"][0]
    assert (code, outcome["finished"], first["why"], first["ranks"]) == (0, True, "computing", [1])
    assert first["path"] == ["main", "advance", "react", "equilibrium"] and 0 < outcome["cost"] < outcome["budget"]
