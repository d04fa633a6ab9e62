import os
import re
import shutil
import signal

import pytest

from groundwork.errors import UserError
from groundwork.progress import Progress
from remote import scripts
from remote.hosts.doctor import examine
from remote.hosts.settings import find_host
from remote.job import Observer, Program
from tests.remote.running import SIZE_IN_C, SIZE_IN_PYTHON, Person, in_c, in_python

WAIT = "MPI_Barrier(MPI_COMM_WORLD);"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("*(volatile int *)0 = 1;", r"crashed with a segmentation fault \(SIGSEGV\)"),
        ("raise(SIGKILL);", r"crashed with a kill from outside \(SIGKILL\)"),
        ("exit(3);", "ended with exit code 3"),
        ("exit(-1);", "ended with exit code 255"),
        ("exit(0);", "ended without calling MPI_Finalize"),
        # The second wordings are for when Open MPI 4.1 loses its own report.
        ("MPI_Abort(MPI_COMM_WORLD, 7);", "(called MPI_Abort|aborted) with code 7"),
        ("MPI_Send(&rank, 1, MPI_INT, 9, 0, MPI_COMM_WORLD);", "(failed in MPI_Send.*nvalid rank|.*MPI_ERR_RANK)"),
    ],
)
def test_a_crash_names_rank_and_cause_and_keeps_the_output(local, fault, message):
    result = local(in_c(f'if (rank == 1) puts("before"); {WAIT} if (rank == 1) {{ {fault} }} {WAIT}'), 3)
    assert (result.outcome.status, result.outcome.finding.ranks) == ("failed", (1,))
    assert re.match(f"Rank 1 {message}", str(result.outcome.finding))
    assert result.stdout.startswith("before\n")
    assert len(list(result.run.raw.iterdir())) >= 3


def test_a_python_exception_ends_all_ranks(anywhere):
    result = anywhere(in_python('if rank == 1: print("before"); 1 / 0\nworld.Barrier()'))
    assert result.message == "Rank 1 raised ZeroDivisionError: division by zero."
    assert result.stdout == "before\n"
    assert 'File "main.py", line 4' in result.run.stderr.read_text()


def test_a_deadlock_ends_at_the_time_limit(anywhere):
    result = anywhere(in_c(f'if (rank) {{ puts("waiting"); {WAIT} }} else pause();'), timeout=2.5)
    assert (result.outcome.status, result.stdout) == ("timed_out", "waiting\n")
    assert result.message == "The program was stopped at its time limit of 2.5 s."
    assert len(list(result.run.raw.iterdir())) >= 2


def test_endless_output_is_stopped(local, monkeypatch):
    monkeypatch.setattr(scripts, "OUTPUT_LIMIT", 1000)
    result = local(in_c('for (;;) { puts("again"); usleep(100); }'), 1)
    assert (result.outcome.status, result.outcome.finding.kind) == ("failed", "output_limit")


def test_the_system_itself_limits_the_output_and_not_the_files(local, monkeypatch):
    monkeypatch.setattr(scripts, "OUTPUT_LIMIT", 1 << 20)
    monkeypatch.setattr(scripts, "_OUTPUT_SLACK", 11 << 20)
    code = """static char block[1 << 20]; FILE *file = fopen("big", "w");
        for (int k = 999; k < 1 << 20; k += 1000) block[k] = 10; /* Open MPI 5 holds an unfinished line back */
        for (int k = 0; k < 20; k++) fwrite(block, 1, sizeof block, file);
        fclose(file);
        for (int k = 0; k < 30; k++) fwrite(block, 1, sizeof block, stdout);
        sleep(10);"""
    result = local(in_c(code), 1)
    assert result.outcome.finding.kind == "output_limit" and result.run.stdout.stat().st_size <= 12 << 20
    assert (result.run.files / "big").stat().st_size == 20 << 20


def test_a_job_that_is_killed_outright_is_not_waited_for(local, tmp_path):
    def kill_job_script(seen):
        (pid_file,) = tmp_path.glob("w/jobs/*/submission/out")
        os.kill(int(pid_file.read_text()), signal.SIGKILL)

    runner = local.having(workdir=str(tmp_path / "w"))
    result = runner(in_c('puts("up"); pause();'), 1, Person(on_output=kill_job_script), trace=False)
    assert (result.outcome.finding.kind, result.stdout) == ("job_lost", "up\n")


def test_a_compile_error_has_plain_names_in_any_locale(anywhere):
    program = Program("p", "c", {"sub/é.c": b"int main(void) {\n  return missing;\n}\n"}, ("sub/é.c",))
    result = anywhere.having(setup="export LC_ALL=C.UTF-8")(program)
    assert result.outcome.status == "build_failed"
    assert "sub/é.c:2:10: error: 'missing' undeclared" in result.message
    assert result.run.build_log.read_text().startswith("sub/é.c: In function 'main'")


def test_a_link_error_names_the_symbol(local):
    result = local(in_c("void nowhere(void); nowhere();"))
    assert re.search(r": main\.c:10:.* undefined reference to `nowhere'", result.message)
    assert "/jobs/" not in result.run.build_log.read_text()


@pytest.mark.parametrize(
    ("settings", "program", "message"),
    [
        ({"mpicc": "no-such-mpicc"}, SIZE_IN_C, "The mpicc 'no-such-mpicc' was not found"),
        ({"mpiexec": "~/no/mpiexec"}, SIZE_IN_C, "The mpiexec '~/no/mpiexec' was not found"),
        ({"setup": "export OMPI_CC=no-cc MPICH_CC=no-cc"}, SIZE_IN_C, "lacks a C compiler: .*mpicc needs 'no-cc'"),
        ({"python": "no-python"}, SIZE_IN_PYTHON, r"Python \('no-python'\) was not found"),
        ({"python": shutil.which("false")}, SIZE_IN_PYTHON, "has no mpi4py.*pip install mpi4py"),
        ({"setup": "no-module load mpi"}, SIZE_IN_C, "The 'setup' of .* failed: .*no-module"),
        ({"workdir": f"{__file__}/below"}, SIZE_IN_C, "cannot be made .*: Not a directory"),
        ({"scheduler": "slurm"}, SIZE_IN_C, "scheduler 'slurm' were not found"),
    ],
)
def test_what_a_host_lacks_is_named(anywhere, settings, program, message):
    with pytest.raises(UserError, match=message):
        anywhere.having(**settings)(program)


def test_a_host_without_mpi_is_told_how_to_get_it(local, ssh_host, tmp_path):
    (tmp_path / "mkdir").symlink_to(shutil.which("mkdir"))
    with pytest.raises(UserError, match=r"Host 'loopback' lacks MPI.*apt install openmpi-bin.*module load"):
        local.on(find_host(ssh_host)).having(setup=f"PATH={tmp_path}")(SIZE_IN_C)


def test_doctor_proves_a_good_host(anywhere):
    checks = examine(anywhere.host, Observer(), Progress())
    names = ["Host", "MPI", "C compiler", "mpi4py", "Two ranks in C", "Two ranks in Python"]
    assert [(check.name, check.ok) for check in checks] == [(name, True) for name in names]


def test_doctor_sees_a_launcher_that_starts_separate_jobs(local, tmp_path):
    launcher = tmp_path / "twice"
    launcher.write_text('#!/bin/sh\n[ "$1" = -n ] || exit 0\nshift 2\n"$@"\n"$@"\n')
    launcher.chmod(0o755)
    host = local.having(mpiexec=str(launcher), python="no-python").host
    failed = {check.name: check.detail for check in examine(host, Observer(), Progress()) if not check.ok}
    assert list(failed) == ["mpi4py", "Two ranks in C"]
    assert failed["Two ranks in C"] == "The launcher started 2 jobs of one rank each, not one job of 2 ranks."


def test_a_launcher_that_lingers_after_its_ranks_is_ended(local, tmp_path):
    launcher = tmp_path / "lingering"
    launcher.write_text('#!/bin/sh\n[ "$1" = -n ] || exit 0\nshift 2\n"$@"\nexec sleep 100\n')
    launcher.chmod(0o755)
    result = local.having(mpiexec=str(launcher))(in_c("exit(3);"), 1, trace=False, timeout=30)
    assert (result.outcome.status, result.outcome.exit_code) == ("failed", 3)
