"""Sources, folders and built programs that were written by hand."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from groundwork.errors import UserError
from ide.workflows.results import open_run
from tests.rankloom.command import COMMAND
from tests.support import need
from tracer.monitor import api_sources
from tracer.store import load_trace

pytestmark = pytest.mark.usefixtures("mpi")

MAIN = """#include <mpi.h>
#include <stdio.h>
#include "rankloom.h"
void pass(int rank);
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rankloom_begin("passing"); pass(rank); rankloom_end();
    if (!rank) { BODY }
    return MPI_Finalize();
}
"""
PASS = """#include <mpi.h>
static int token;
void pass(int rank) {
    if (rank) MPI_Recv(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else MPI_Send(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
}
"""
PLAIN = {"main.c": MAIN.replace("BODY", 'puts("done");'), "pass.c": PASS}


def write(rankloom, files, folder="."):
    for name, text in files.items():
        path = rankloom.folder / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        path.chmod(0o755 if name.endswith(".sh") else 0o644)


def sites(rankloom):
    found = load_trace(rankloom.folder / "run").sites
    return set(zip(found.file, map(int, found.line), strict=True))


def built(rankloom, *words, compiler="mpicc"):
    write(rankloom, PLAIN)
    write(rankloom, api_sources("c"))
    subprocess.run([compiler, "-g", "-o", "app", *(words or PLAIN)], cwd=rankloom.folder, check=True)


def test_sources_get_their_headers_inputs_arguments_flags_and_stdin(rankloom, ssh_host):
    body = """int a, b, c;
        if (fscanf(fopen(argv[1], "r"), "%d", &a) + fscanf(fopen("beside.txt", "r"), "%d", &b) + scanf("%d", &c) == 3)
            fprintf(fopen(argv[2], "w"), "%d", a + b + c + UP + FLAG);"""
    main = '#include "../common/up.h"\n' + MAIN.replace("BODY", body)
    write(rankloom, {"main.c": main, "pass.c": PASS, "beside.txt": "20", ".secret": "", "other/x": ""}, "src")
    write(rankloom, {"common/up.h": "#define UP 4000\n", "data/in é.txt": "1", "out/old": ""})
    words = ["run", "src/main.c", "src/pass.c", "-n2", "-o", "run", "--on", ssh_host, "--flags=-DFLAG=50000 -O2"]
    done = subprocess.run(
        [*COMMAND, *words, "--", "data/in é.txt", "out/sum"], cwd=rankloom.folder, input=b"300", capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert b"The program wrote src/out/sum" in done.stderr and b"Tracing cost" in done.stderr
    run = rankloom.folder / "run"
    assert (run / "files/src/out/sum").read_text() == "54321"
    assert {path.name for path in (run / "source/src").iterdir()} == {"main.c", "pass.c", "beside.txt", "data"}
    assert {("src/pass.c", 4), ("src/pass.c", 5)} <= sites(rankloom)  # the send is in last place
    assert "passing" in load_trace(run).regions.name


def test_fortran_modules_in_any_order_with_c_and_cpp(rankloom):
    need("gfortran", "g++", "mpifort")
    main = """program p
  use outer, only: six
  include 'mpif.h'
  integer ierr
  call MPI_Init(ierr)
  print '(i0)', six()
  call MPI_Finalize(ierr)
end program
"""
    outer = (
        "MODULE Outer\n use :: inner\ncontains\n integer function six()\n six = two() * three()\n end function\nend\n"
    )
    inner = "      module inner\n      interface\n"
    for name in ("two", "three"):
        inner += f"      integer function {name}() bind(c)\n      end function\n"
    inner += "      end interface\n      end module\n"
    cpp = '#include <mpi.h>\n#include <string>\nextern "C" int three() { return std::stoi(std::string("3")); }\n'
    files = {
        "p.f90": main,
        "outer.F90": outer,
        "inner.f": inner,
        "two.c": "int two(void) { return 2; }",
        "three.cpp": cpp,
    }
    write(rankloom, files)
    assert rankloom("run", *files, "-n", 1, "-o", "run").stdout == "6\n"
    assert not (rankloom.folder / "run/files").exists()
    write(rankloom, {"outer.F90": outer.replace("six = two()", "six = = two()")})
    assert "error: outer.F90:5: This does not compile: " in rankloom("run", *files, "-n", 1, code=1).stderr


def test_a_script_finds_its_modules_and_its_error_is_placed(rankloom):
    main = (
        'from mpi4py import MPI\nimport rankloom_trace, helper\nrankloom_trace.mark("m")\nhelper.work(MPI.COMM_WORLD)\n'
    )
    helper = "from pack.deep import N\ndef work(world):\n    world.Barrier()\n    print(N, flush=True)\n    1 / 0\n"
    write(rankloom, {"main.py": main, "helper.py": helper, "pack/deep.py": "N = 7"}, "py")
    done = rankloom("run", "py", "-n", 1, "-o", "run", code=1)
    assert done.stdout == "7\n"
    assert "error: py/helper.py:5: Rank 0 raised ZeroDivisionError" in done.stderr
    assert ("helper.py", 3) in sites(rankloom)


def test_a_makefile_with_several_programs(rankloom):
    need("make")
    makefile = "CFLAGS = -O2\nall: one two\none two: main.o sub/pass.o\n\t$(CC) -o $@ $^\n".replace("\n", "\r\n")
    write(rankloom, {"Makefile": makefile, "main.c": PLAIN["main.c"], "sub/pass.c": PASS, "main.o": "stale"}, "p")
    assert "several programs: one, two. Choose one with --program" in rankloom.error("run", "p", "-n", 2)
    assert rankloom("run", "p", "-n", 2, "-o", "run", "--program", "two").stdout == "done\n"
    assert ("sub/pass.c", 5) in sites(rankloom)
    assert not (rankloom.folder / "run/files").exists() and not (rankloom.folder / "p/two").exists()


def test_a_cmake_project_and_its_errors(rankloom):
    need("cmake", "make")
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nfind_package(MPI REQUIRED)\n"
    lists += "add_executable(app main.c pass.c)\ntarget_link_libraries(app MPI::MPI_C)\n"
    write(rankloom, {"CMakeLists.txt": lists, **PLAIN})
    assert rankloom("run", ".", "-n", 2, "-o", "run").stdout == "done\n"
    assert ("pass.c", 5) in sites(rankloom)
    write(rankloom, {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\nnonsense()\n"})
    assert rankloom.error("run", ".", "-n", 2, code=1).startswith("CMakeLists.txt:3: This does not compile: Unknown")


def test_compile_errors_name_each_file_and_line(rankloom):
    write(
        rankloom,
        {"a.c": "int main(void) {\n  x = 1;\n  y = 2;\n}\n", "b.c": '#include "b.h"\n', "b.h": "\nwhat z;\n"},
        "é s",
    )
    said = rankloom("run", "é s/a.c", "é s/b.c", "-n", 1, code=1).stderr
    places = [line.split(": ")[1] for line in said.splitlines() if line.startswith("error: ")]
    assert places == ["é s/a.c:2", "é s/a.c:3", "é s/b.h:2"]


def test_sources_without_a_main_program_are_told_so(rankloom):
    write(rankloom, PLAIN)
    assert "None of the sources has a main program" in rankloom.error("run", "pass.c", "-n", 1, code=1)


@pytest.mark.parametrize("remote", [False, True])
def test_a_built_program_behind_a_script_runs_in_the_current_folder(rankloom, ssh_host, remote):
    host = ssh_host if remote else "local"
    built(rankloom)
    write(rankloom, {"go.sh": '#!/bin/sh\necho "$1" >here\nexec ./app\n'})
    assert rankloom("trace", "-n", 2, "-o", "run", "--on", host, "--", "./go.sh", "-o").stdout == "done\n"
    assert (rankloom.folder / "here").stat().st_size
    assert ("pass.c", 5) in sites(rankloom)
    assert (rankloom.folder / "run/source/pass.c").exists() == (host == "local")


def test_the_api_is_written_for_programs_built_elsewhere(rankloom):
    rankloom("api", "here")
    written = {path.name: path.read_bytes() for path in (rankloom.folder / "here").iterdir()}
    assert written == api_sources("c") | api_sources("python") | api_sources("tbb")


def test_classes_the_limit_polls_and_the_cost(rankloom):
    script = """from mpi4py import MPI
import rankloom_trace, sys
for _ in range(500): MPI.COMM_WORLD.Iprobe()
for _ in range(int(sys.argv[1])): MPI.COMM_WORLD.Barrier()
"""
    write(rankloom, {"s.py": script})
    python = Path(COMMAND[0]).with_name("python")
    rankloom("trace", "-n", 1, "-o", "run", "--record", "point-to-point,synchronization", "--", python, "s.py", 0)
    summary = json.loads(rankloom("summary", "run", "--json").stdout)
    assert summary["calls"]["MPI_Iprobe"]["count"] == 500
    assert 0 < summary["overhead"] < 1 and summary["clock_error"] == 0
    assert list(load_trace(rankloom.folder / "run").classes) == ["point-to-point", "synchronisation"]
    assert "size limit" in rankloom("run", "s.py", "-n", 1, "--trace-limit", "64K", "--", 400000).stderr


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("int main(void) { return 0; }", "this is not an MPI program"),
        ("#include <mpi.h>\nint main(void) { int f; return MPI_Initialized(&f); }", "never called MPI_Init"),
        # Debian ships no static Open MPI, so this program holds MPI's symbols itself.
        ("int PMPI_Comm_rank, PMPI_Type_commit;\nint main(void) { return 0; }", "linked into the program statically"),
    ],
)
def test_a_missing_trace_is_explained(rankloom, source, reason):
    write(rankloom, {"x.c": source})
    built(rankloom, "x.c", "-Wl,--as-needed", compiler="mpicc" if "mpi.h" in source else "gcc")
    assert reason in rankloom("trace", "-n", 1, "-o", "run", "--", "./app").stderr
    with pytest.raises(UserError, match=reason):
        open_run(rankloom.folder / "run").required_trace()


def test_a_program_of_another_mpi_is_refused_and_the_old_run_stays(rankloom):
    """The other MPI is only a library of that name."""
    write(
        rankloom,
        {
            "lib.c": "int MPI_Init(void) { return 0; }",
            "x.c": "int MPI_Init(void); int main(void) { return MPI_Init(); }",
        },
    )
    subprocess.run(
        ["gcc", "-shared", "-Wl,-soname,libmpi.so.99", "-o", "libmpi.so.99", "lib.c"], cwd=rankloom.folder, check=True
    )
    built(rankloom, "x.c", "libmpi.so.99", "-Wl,-rpath,$ORIGIN", compiler="gcc")
    write(rankloom, {"go.sh": '#!/bin/sh\n"$(dirname "$0")/app"\n'})
    old = shutil.copytree(Path(__file__).parents[1] / "tracer/samples/run-1", rankloom.folder / "run")
    before = {path: path.read_bytes() for path in old.rglob("*.*")}
    for command in ("./app", "./go.sh"):
        assert "app is linked with another MPI" in rankloom.error("trace", "-n", 2, "-o", "run", "--", command)
    assert {path: path.read_bytes() for path in old.rglob("*.*")} == before


def test_a_program_of_another_mpi_runs_with_its_own(rankloom, cluster_hosts):
    """The cluster has both MPIs, and this host's is Open MPI."""
    (folder := cluster_hosts.home / "other-mpi").mkdir()
    for name, content in (PLAIN | api_sources("c")).items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    cluster_hosts.run(f"cd ~/other-mpi && mpicc.mpich -g -o app {' '.join(PLAIN)}")
    done = rankloom("trace", "-n", 2, "-o", "run", "--on", "slurm", "--", "other-mpi/app")
    assert done.stdout == "done\n" and "so that was used" in done.stderr and "with 1 message" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trace -n 2 -- mpirun ./app", "Rankloom calls mpirun itself"),
        ("trace -n 2 -- ./nothing", "There is no program './nothing'"),
        ("trace -n 2 --record colective -- x", "Did you mean 'collective'?"),
        ("trace -n 2 --trace-limit lots -- x", "'lots' is not a size"),
        ("run . -n 2", "no Makefile, CMakeLists.txt or source file"),
    ],
)
def test_bad_requests(rankloom, words, message):
    assert message in rankloom.error(*words.split())
