import pytest

from groundwork.errors import UserError
from tests.remote.logins.people import host_of
from tests.remote.running import SIZE_IN_C, in_c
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
