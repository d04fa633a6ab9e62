"""Each way of going wrong gives one clear message, and keeps the output."""

import shutil
import socket

import pytest

from tests.rankloom.command import only_error
from tests.sshd import hosts_toml
from tests.support import need

pytestmark = pytest.mark.usefixtures("mpi")
STEP = 'process node, step "the work"'


def failure(rankloom, language, code, *options, head=""):
    done = rankloom("run", rankloom.write_code(language, code, head), "-n", 2, "-o", "run", *options, code=1)
    assert done.stdout == (rankloom.folder / "run/stdout.txt").read_text()
    assert done.stderr.endswith("The run is in run\n")
    return done


def hosts_file(rankloom, name, **settings):
    (rankloom.folder / "hosts.toml").write_text(hosts_toml(name, settings), "utf-8")
    return {"RANKLOOM_HOSTS": "hosts.toml"}


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("to: right", "too: right", [], "ring.loom.yaml:29: "),
        ("to: right", "to: rigth", [], "ring.loom.yaml:29, process node, step "),
        ("", "", ["-n", 1], "ring.loom.yaml:8: The program requires size >= 2, which is not so with 1 rank."),
        ("", "", ["-p", "lap=2"], "Did you mean 'laps'?"),
        ("", "", ["--", "many"], "takes a whole number, not 'many'"),
        ("", "", ["--timeout", 0], "0 is not a time limit."),
        ("", "", ["--on", "nowhere"], "There is no host named 'nowhere'."),
        ("requires:", "files: [makefile]\nrequires:", [], "has the name of a file that is generated"),
        ("requires:", "files: [lost.txt]\nrequires:", [], "ring.loom.yaml:7: The listed file 'lost.txt'"),
    ],
)
def test_a_faulty_request_is_refused_before_anything_is_written(rankloom, ring, old, new, options, message):
    path = rankloom.folder / ring
    path.write_text(path.read_text().replace(old, new))
    assert message in rankloom.error("run", ring, "-o", "run", "-n", 4, *options)
    assert not (rankloom.folder / "run").exists()


@pytest.mark.parametrize(
    ("language", "line", "cause"),
    [
        ("c", "a = nowhere;", "'nowhere' undeclared"),
        ("c", "int nowhere(int); a = nowhere(a);", "undefined reference to `nowhere'"),
        ("cpp", "a = nowhere;", "'nowhere' was not declared"),
    ],
)
def test_a_compile_error_names_the_step_and_its_line(rankloom, language, line, cause):
    need("mpicxx")
    error = only_error(failure(rankloom, language, f'int a = 1;\n{line}\nprintf("%d", a);'))
    assert error.startswith(f"work.loom.yaml:12, {STEP}, line 2 of its code: This does not compile: {cause}")
    assert cause in (rankloom.folder / "run/build.log").read_text()
    assert rankloom.manifest()["status"] == "build_failed"


def test_a_compile_error_in_an_attached_file_names_that_file(rankloom):
    (rankloom.folder / "more.c").write_text("\nint more = nowhere;\n")
    assert only_error(failure(rankloom, "c", 'puts("");', head="files: [more.c]\n")).startswith("more.c:2: ")


def test_a_warning_about_the_users_code_is_passed_on(rankloom):
    done = rankloom("run", rankloom.write_code("c", "int idle;"), "-n", 1)
    assert f"warning: work.loom.yaml:11, {STEP}, line 1 of its code: The compiler warns: unused" in done.stderr


def test_a_crash_names_the_rank_and_its_step(rankloom):
    done = failure(rankloom, "c", "if (me == 1) *(volatile int *)0 = 1;")
    assert only_error(done).startswith(f"work.loom.yaml:9, {STEP}: Rank 1 crashed with a segmentation fault")
    assert "before\n" in done.stdout
    assert "note: Rank 0 ended in MPI_Barrier" in done.stderr


@pytest.mark.parametrize("options", [[], ["--no-trace"]])
def test_a_python_exception_names_the_step_and_its_line(rankloom, options):
    done = failure(rankloom, "python", "import json\njson.loads('[' if me else '1')", *options)
    assert only_error(done).startswith(f"work.loom.yaml:12, {STEP}, line 2 of its code: ")
    assert "raised json.decoder.JSONDecodeError" in only_error(done)
    assert "before\n" in done.stdout


def test_an_exception_that_was_handled_is_not_the_one_reported(rankloom):
    error = only_error(failure(rankloom, "python", "try:\n    1 / (1 - me)\nexcept Exception:\n    {}['key']"))
    assert "line 4 of its code: " in error
    assert "raised KeyError: 'key'" in error


@pytest.mark.parametrize(
    ("language", "code"), [("c", 'if (me) fail("no luck");'), ("python", 'if me: fail("no luck")')]
)
def test_a_program_that_gives_up_says_why(rankloom, language, code):
    assert only_error(failure(rankloom, language, code)) == f"work.loom.yaml:9, {STEP}: Rank 1 failed: no luck."


def test_a_time_out_says_where_the_ranks_were(rankloom):
    done = failure(rankloom, "c", "while (me) sleep(1);", "--timeout", 4, head='preamble: {c: "#include <unistd.h>"}\n')
    assert only_error(done).startswith("The program was stopped at its time limit of 4 s.")
    assert done.stdout == "before\n" * 2
    assert 'note: Rank 1 ended outside MPI, in step "the work"' in done.stderr
    assert rankloom.manifest()["status"] == "timed_out"


def test_a_missing_compiler_is_named(rankloom, ring):
    error = rankloom.error("run", ring, "-n", 2, OMPI_CC="no-such-cc", MPICH_CC="no-such-cc")
    assert error.startswith("This machine lacks a C compiler")


def test_a_missing_mpi_is_named(rankloom, ring):
    settings = hosts_file(rankloom, "local", mpiexec="no-such-mpiexec")
    assert "'no-such-mpiexec' was not found" in rankloom.error("run", ring, "-n", 2, "-o", "run", **settings)
    assert rankloom.manifest()["status"] == "not_started"
    assert "FAILED  MPI" in rankloom("doctor", code=1, **settings).stdout


def test_an_unreachable_host_is_named(rankloom, ring):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = hosts_file(rankloom, "away", address="127.0.0.1", port=closed.getsockname()[1])
        assert "refused" in rankloom.error("run", ring, "-n", 2, "--on", "away", **settings)


def test_a_run_never_replaces_the_drawing_that_it_runs(rankloom, ring):
    assert "is not a run" in rankloom.error("run", ring, "-n", 2, "-o", ".")
    rankloom("run", ring, "-n", 2, "-o", "run")
    shutil.copy(rankloom.folder / ring, rankloom.folder / "run/source")
    assert "cannot be replaced" in rankloom.error("run", f"run/source/{ring}", "-n", 2, "-o", "run")
    assert (rankloom.folder / "run/trace").is_dir()
