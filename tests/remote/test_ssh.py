import os
import signal
import time
from pathlib import Path

import pytest

from groundwork.errors import UserError
from tests.remote.logins.people import host_of
from tests.remote.running import SIZE_IN_C, Person, in_c
from tests.sshd import running_sshd


def test_greetings_stay_out_of_the_output_and_modules_are_found(local, tmp_path):
    with running_sshd(tmp_path / "server") as server:
        (server.home / ".bashrc").write_text("echo Welcome; echo Quota >&2\n")
        with (server.home / ".profile").open("a") as profile:
            profile.write('echo News; cd /; module() { echo "Loading"; export LOADED=$2; }\n')
        runner = local.on(host_of(server, setup="module load mpi"))
        result = runner(in_c('puts(getenv("LOADED"));'), 1, trace=False)
        assert (result.stdout, result.run.stderr.read_text()) == ("mpi\n", "")
        assert result.run.build_log.read_text() == ""


def test_an_account_without_a_shell(local, tmp_path):
    with running_sshd(tmp_path / "server", shell="/bin/false") as server, pytest.raises(UserError, match="login shell"):
        local.on(host_of(server))(SIZE_IN_C)


def test_a_job_outlives_its_connection(local, tmp_path):
    def hang_up(seen):
        os.kill(int((server.home / "session").read_text()), signal.SIGKILL)

    go_on = tmp_path / "go_on"
    program = in_c(f'puts("first"); while (access("{go_on}", F_OK)) usleep(10000); puts("second");')
    with running_sshd(tmp_path / "server") as server:
        (server.home / ".bashrc").write_text("echo $PPID >~/session\n")
        with pytest.raises(UserError, match=r"was lost\. The job goes on") as lost:
            local.on(host_of(server))(program, 1, Person(on_output=hang_up), trace=False, timeout=60)
    go_on.touch()
    (folder,) = Path(server.home, "rankloom/jobs").iterdir()
    assert str(folder) in str(lost.value)
    while not (folder / "exit").exists():
        time.sleep(0.05)
    assert [(folder / name).read_text() for name in ("stdout", "exit")] == ["first\nsecond\n", "0 ended\n"]
