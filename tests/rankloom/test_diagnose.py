import json

from tests.viz.traces import trace_of
from tracer.runs import Manifest, RunFolder
from tracer.store import load_trace, save_trace

PROGRAM = """#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int me, x, slow = atoi(argv[1]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    if (slow < 0) {
        if (me == 0) MPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD);
        if (me == 1) MPI_Recv(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (me) {
        usleep(me == slow ? 300000 : 0);
        MPI_Send(&me, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    } else for (int i = 0; i < 2; i++) {
        MPI_Recv(&x, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("%d", x);
    }
    return MPI_Finalize();
}
"""


def test_a_race_is_told_and_replayed_and_a_strict_run_is_synchronous(rankloom, mpi):
    (rankloom.folder / "race.c").write_text(PROGRAM)
    first = rankloom("run", "race.c", "-n", 3, "-o", "first run", "--", 1)
    assert first.stdout == "21" and "For cause and cure: rankloom diagnose 'first run'" in first.stderr
    found = json.loads(rankloom("diagnose", "first run", "--json").stdout)["findings"]
    assert (found[0]["severity"], found[0]["where"], found[0]["ranks"][0]) == ("warning", "race.c:14", 1)
    assert found[-1]["kind"] == "wildcard_race"

    assert rankloom("run", "race.c", "-n", 3, "-o", "run", "--replay", "first run", "--strict", "--", 2).stdout == "21"
    assert rankloom.manifest()["strict"] and rankloom.manifest()["replay"].endswith("first run")
    assert load_trace(rankloom.folder / "run").messages.mode.tolist() == [1, 1]
    assert "had 3 ranks, and this one would have 2" in rankloom.error("trace", "-n", 2, "--replay", "run", "--", "true")


def test_a_hung_run_says_why_without_being_asked(rankloom, mpi):
    (rankloom.folder / "hang.c").write_text(PROGRAM)
    error = rankloom.error("run", "hang.c", "-n", 2, "-o", "run", "--timeout", 2, "--", -1, code=1)
    assert error.startswith("hang.c:11: Deadlock") and "no receive can take what a collective sends" in error
    lines = rankloom("diagnose", "run", code=1).stdout.splitlines()
    assert lines[0].startswith("note: ") and lines[-3:] == [f"error: {error}", "", "1 error."]


def test_a_healthy_run_gets_a_calm_sentence_and_one_without_a_trace_is_refused(rankloom):
    run = RunFolder(rankloom.folder / "run")
    run.write_manifest(Manifest(name="calm", language="c", ranks=2, status="succeeded"))
    assert "has no trace, so it cannot be replayed" in rankloom.error("trace", "-n", 2, "--replay", "run", "--", "true")
    save_trace(trace_of([50, 50]), run.path)
    assert rankloom("diagnose", "run").stdout == "No error was found, and no waiting that calls for a change.\n"
    assert "only while tracing" in rankloom.error("run", "a.c", "-n", 2, "--strict", "--no-trace")
