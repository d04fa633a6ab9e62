import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote.job import Job, Program
from tests.remote.running import SIZE_IN_C, SIZE_IN_PYTHON, Person, in_c, in_python, is_running
from tests.support import need

AWKWARD = "dé jà 'vu' \"x\" $(touch made) `y` \\n; z:%s"


@pytest.mark.parametrize("program", [SIZE_IN_C, SIZE_IN_PYTHON], ids=["c", "python"])
def test_runs_and_traces_more_ranks_than_cores(anywhere, program):
    ranks = min(os.cpu_count() + 2, 8)
    result = anywhere(program, ranks)
    assert (result.outcome.status, result.outcome.exit_code, result.outcome.finding) == ("succeeded", 0, None)
    assert (result.stdout, result.run.stderr.read_text()) == (f"{ranks} ranks\n", "")
    assert len(list(result.run.raw.iterdir())) >= ranks
    assert {path.name: path.read_bytes() for path in result.run.sources.iterdir()} == program.files
    assert not result.run.files.exists()


def test_cpp_without_a_trace(local):
    need("g++")
    body = 'auto twice = [&] { return 2 * size; }; if (!rank) printf("%d %d\\n", twice(), !getenv("LD_PRELOAD"));'
    result = local(in_c(body, language="cpp"), trace=False)
    assert result.stdout == "4 1\n"
    assert not result.run.raw.exists()


def test_awkward_paths_and_arguments_stay_text(anywhere, tmp_path):
    workdir = tmp_path / AWKWARD
    program = in_c('if (!rank) for (int i = 1; i < argc; i++) printf("[%s]\\n", argv[i]);')
    name = f"-{AWKWARD}.c"
    program = replace(program, files={name: program.files["main.c"]}, sources=(name,))
    arguments = (AWKWARD, ":", "", "-n", "two\nlines", "*")
    result = anywhere.having(workdir=str(workdir))(program, arguments=arguments)
    assert result.stdout == "".join(f"[{argument}]\n" for argument in arguments)
    assert len(list(result.run.raw.iterdir())) >= 2
    assert list((workdir / "jobs").iterdir()) == []


def test_new_and_changed_files_come_back(anywhere):
    program = in_python(f"""
import os
os.mkdir("out")
open({f"out/{AWKWARD}"!r}, "w").write(open("data/in.txt").read().upper())
open("log", "a").write("more")
os.rename("old", "new")
os.link("new", "twin")
os.symlink("data", "link")
os.mkfifo("pipe")""")
    inputs = {"data/in.txt": b"abc", "log": b"some ", "old": b"kept"}
    files = anywhere(replace(program, files=program.files | inputs), 1).run.files
    came = {path.relative_to(files).as_posix(): path.read_text() for path in files.rglob("*") if path.is_file()}
    assert came == {f"out/{AWKWARD}": "ABC", "log": "some more", "new": "kept", "twin": "kept"}


def test_output_is_untouched_however_long(anywhere):
    person = Person()
    # The pause is for Open MPI 5.0.7, which joins error output to an unfinished line of standard output.
    body = 'fputs("aside\\n", stderr); usleep(300000); for (int i = 0; i < 5000000; i++) putchar(i % 251);'
    result = anywhere(in_c(f"setvbuf(stdout, NULL, _IOFBF, BUFSIZ); {body}"), 1, person)
    expected = (bytes(range(251)) * 20000)[:5000000]
    assert person.seen["stdout"] == result.run.stdout.read_bytes() == expected
    assert person.seen["stderr"] == b"aside\n"


def test_python_lines_of_different_ranks_do_not_mix(local):
    lines = local(in_python('world.Barrier()\nfor i in range(20): print("rank", rank, "line", i)'), 3).stdout
    assert sorted(lines.splitlines()) == sorted(f"rank {r} line {i}" for r in range(3) for i in range(20))


def test_builds_are_kept_until_something_changes(anywhere, tmp_path):
    runner = anywhere.having(workdir=str(tmp_path / "fresh"))
    program = in_c('int unused;\n#include "n.h"\nprintf("%d\\n", N + M);', {"n.h": b"#define N 1"}, ("-DM=10",))
    first, again = runner(program, 1), runner(program, 1)
    assert {"Compiling", "Building the monitoring library"} <= set(first.stages)
    assert not {"Compiling", "Building the monitoring library"} & set(again.stages)
    assert "unused variable 'unused'" in again.run.build_log.read_text()
    assert runner(replace(program, flags=("-DM=20",)), 1).stdout == "21\n"
    assert runner(replace(program, files=program.files | {"n.h": b"#define N 2"}), 1).stdout == "12\n"


def test_a_header_elsewhere_is_read_again(local, tmp_path):
    program = in_c('#include <n.h>\nprintf("%d\\n", N);', flags=(f"-I{tmp_path}",))
    for number in (1, 2):
        (tmp_path / "n.h").write_text(f"#define N {number}")
        assert local(program, 1, trace=False).stdout == f"{number}\n"


def test_cancel_ends_every_process_and_still_collects(anywhere):
    # Ranks that ignore SIGTERM, each with a child that has left the session.
    program = in_python("""
import os, signal, subprocess, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "100"], start_new_session=True)
open(f"partial{rank}", "w").close()
world.Barrier()
print(os.getpid(), child.pid, os.environ["RANKLOOM_BUFFERS"])
time.sleep(100)""")
    progress = Progress()
    result = anywhere(program, 2, Person(on_output=lambda seen: seen.count(b"\n") == 2 and progress.cancel()), progress)
    assert result.outcome.status == "cancelled"
    for line in result.stdout.splitlines():
        rank, child, buffers = line.split()
        assert not (is_running(rank) or is_running(child) or Path(buffers).parent.exists())
    assert sorted(path.name for path in result.run.files.iterdir()) == ["partial0", "partial1"]
    assert len(list(result.run.raw.iterdir())) >= 2


def test_cancel_while_compiling_ends_the_compiler(anywhere, tmp_path):
    pid_file, slow = tmp_path / "pid", tmp_path / "slow"
    slow.write_text(
        f'#!/bin/sh\ncase "$*" in *-Wall*/program*) ;; *) exec mpicc "$@" ;; esac\n'
        f'echo $$ >"{pid_file}"\nexec sleep 100\n'
    )
    slow.chmod(0o755)

    class OnceCompiling(Progress):
        cancelled = property(lambda self: pid_file.exists() and bool(pid_file.read_text()))

    result = anywhere.having(mpicc=str(slow))(SIZE_IN_C, progress=OnceCompiling())
    assert result.outcome.status == "cancelled"
    assert not is_running(pid_file.read_text().strip())


def test_the_job_is_on_record_while_it_runs(local, tmp_path):
    records = []
    look = Person(on_output=lambda seen: records.extend(map(Path.read_text, tmp_path.glob("*/job.json"))))
    result = local(SIZE_IN_C, person=look)
    record = json.loads(records[0])
    assert (record["format"], record["host"], record["state"]) == (1, "local", "submitted")
    assert not Path(record["folder"]).exists()
    assert not (result.run.path / "job.json").exists()


@pytest.mark.parametrize(
    "make",
    [
        lambda: Program("p", "c", {"../up.c": b""}, ("../up.c",)),
        lambda: Program("p", "c", {"/top.c": b""}, ("/top.c",)),
        lambda: Job(SIZE_IN_C, 0),
        lambda: Job(SIZE_IN_C, 2, timeout=0),
        lambda: Job(SIZE_IN_C, 2, timeout=float("nan")),
    ],
)
def test_impossible_jobs_are_refused(make):
    with pytest.raises(UserError):
        make()
