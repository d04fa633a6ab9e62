import json
from contextlib import nullcontext, suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.examples import find_example
from codegen.storage.files import load_drawing
from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from ide.workflows.own_code.running import Launch, SourcesRequest
from ide.workflows.run import RunRequest
from ide.workflows.studies.designing import StudyRequest, begin_study
from ide.workflows.studies.running import describe_left_jobs, run_study
from ide.workflows.studies.sweeps import parse_ranks, parse_sweeps, values_at
from remote.job import Observer
from tests.rankloom.command import Shell
from tests.support import need
from viz.analysis.scaling.curves import series_of
from viz.analysis.scaling.study import Simulation, load_study

PARALLEL = """#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (atoi(argv[2]) == 2) MPI_Abort(MPI_COMM_WORLD, 3);
    usleep(atoi(argv[1]));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""
SEQUENTIAL = "#include <unistd.h>\nint main(void) { return usleep(50000); }"


def mandelbrot(folder, ranks="2,4", **more):
    source = load_drawing(find_example("mandelbrot").path)
    request = StudyRequest(RunRequest(source.drawing, 1, like=source), folder, ranks, ["balance=static,dynamic"])
    return replace(request, **{"simulation": Simulation(machine="shared-memory")} | more)


def run(folder, stop_after=None):
    progress, seen = Progress(), []

    def listen(study, result):
        seen.append(result)
        if len(seen) == stop_after:
            progress.cancel()

    with pytest.raises(Cancelled) if stop_after else nullcontext():
        run_study(folder, Observer(), progress, listen)
    return seen


def test_ranks_and_values_as_people_type_them():
    assert parse_ranks(" 8, 2-4 3..5,16-100x2,") == [2, 3, 4, 5, 8, 16, 32, 64]
    assert parse_sweeps(["n = 1, 2,1", r"name=a\,b"]) == {"n": ["1", "2"], "name": ["a,b"]}


@settings(max_examples=60)
@given(st.text("0123456789,-x. ²", max_size=14))
def test_any_ranks_are_sizes_or_refused(text):
    with suppress(UserError):
        sizes = parse_ranks(text)
        assert sizes[0] >= 1
        assert parse_ranks(",".join(map(str, sizes))) == sizes == sorted(set(sizes))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"ranks": "0,2"}, "cannot run on 0 ranks"),
        ({"ranks": "8-2"}, "does not go up"),
        ({"ranks": "1-9999999"}, "more than 2,000 sizes"),
        ({"ranks": "1"}, "requires size >= 2"),
        ({"repeats": 0}, "cannot be repeated 0 times"),
        ({"repeats": 1000}, "would take 4,000 runs"),
        ({"parameters": ["widht=1"]}, "Did you mean 'width'"),
        ({"parameters": ["width=10,wide"]}, "wide"),
        ({"parameters": ["width=10,,"]}, "is empty"),
        ({"parameters": ["balance=static,dinamic"]}, "balance = dinamic"),
        ({"weak": ["balance"]}, "cannot grow"),
        ({"weak": ["width^0"]}, "not a power"),
        ({"baseline": "nothing.c"}, "not a file"),
        ({"timeout": "nan"}, "not a time limit"),
        ({"simulation": Simulation(machine="abacus")}, "abacus"),
    ],
)
def test_nonsense_is_refused_before_anything_is_written(tmp_path, change, words):
    with pytest.raises(UserError, match=words):
        begin_study(mandelbrot(tmp_path / "study", **change))
    assert not list(tmp_path.iterdir())


def test_weak_scaling_grows_parameters_from_their_defaults(tmp_path):
    design = begin_study(mandelbrot(tmp_path, weak=["width^1/2", "height"])).design
    assert values_at(design, design.points()[-1]) == {"width": "1200", "height": "1920", "balance": "dynamic"}


def test_a_study_is_resumed_and_extended_and_shows_what_dynamic_balancing_gains(tmp_path):
    begin_study(mandelbrot(tmp_path, "1,2"))
    first = run(tmp_path, stop_after=3)
    assert ["requires size >= 2" in result.failure for result in first] == [True, True, False]
    assert load_study(tmp_path).results == first
    with pytest.raises(UserError, match="other settings"):
        begin_study(mandelbrot(tmp_path, parameters=["bands=3"]))
    begin_study(mandelbrot(tmp_path, "4"))
    assert [result.point.ranks for result in run(tmp_path)] == [1, 1, 2, 4, 4]
    static, dynamic = (series.sizes[1] for series in series_of(load_study(tmp_path)))
    assert static.time.median > 1.3 * dynamic.time.median
    assert static.factor("load_balance").median < 0.5 < dynamic.factor("load_balance").median
    assert dynamic.step("worker: iterate z * z + c").median == pytest.approx(dynamic.time.median, rel=0.15)


def test_own_code_with_a_plain_baseline_and_a_run_that_fails(tmp_path):
    need("mpicc", "mpiexec")
    rankloom = Shell(tmp_path / "José's work")
    rankloom.folder.mkdir()
    (rankloom.folder / "wait.c").write_text(PARALLEL)
    (rankloom.folder / "plain.c").write_text(SEQUENTIAL)
    sweep = "-n 1,2 -p us=20000 --repeats 1 --baseline plain.c -o study -- {us} {ranks}"
    done = rankloom("scale", "wait.c", *sweep.split(), code=1)
    assert "2 of 3 runs done, 1 failed" in done.stdout
    assert "Failed: 2 ranks: " in done.stdout
    folder = rankloom.folder / "study"
    (series,) = series_of(load_study(folder))
    assert (series.reference, series.sequential >= 0.05) == ("the sequential baseline", True)
    assert series.sizes[0].step("computing").median >= 0.02
    assert "MPI_Barrier at wait.c:8" in series.steps
    assert len((folder / "study.csv").read_text().splitlines()) == 2
    rankloom("plot", "study", "--view", "time", "--size", "400x250", "-o", "time.png")
    assert (rankloom.folder / "time.png").read_bytes().startswith(b"\x89PNG")
    (rankloom.folder / "wait.c").write_text(PARALLEL + "\n")
    with pytest.raises(UserError, match="sources have changed"):
        run(folder)


def test_jobs_wait_in_a_queue_together_and_outlive_an_interruption(tmp_path, cluster_hosts):
    (tmp_path / "wait.c").write_text(PARALLEL)
    folder, sources = (
        tmp_path / "study",
        SourcesRequest([tmp_path / "wait.c"], Launch(1, "slurm"), tmp_path, ["9", "0"]),
    )
    begin_study(StudyRequest(sources, folder, "1,2", repeats=1))
    run(folder, stop_after=1)
    assert "1 job," in describe_left_jobs(folder)
    assert json.loads((folder / "runs/s1-n2-r1/job.json").read_text())["number"]
    (tmp_path / "wait.c").unlink()  # so it cannot be submitted again
    assert [result.point.ranks for result in run(folder) if result.measured] == [2]
    assert not describe_left_jobs(folder)


def test_a_placeholder_needs_a_value_unless_it_may_be_the_programs_own(tmp_path):
    (tmp_path / "wait.c").write_text(PARALLEL)

    def begin(*arguments):
        sources = SourcesRequest([tmp_path / "wait.c"], Launch(1), tmp_path, arguments)
        return begin_study(StudyRequest(sources, tmp_path / "study", "1,2", timeout="2m"))

    with pytest.raises(UserError, match=r"\{rank\} has no value. Did you mean 'ranks'"):
        begin("--size={rank}")
    assert begin("{ranks}", "out-{step}.dat").design.timeout == 120
