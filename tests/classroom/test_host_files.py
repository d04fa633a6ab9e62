from pathlib import Path

import pytest

from remote.hosts.settings import find_host

OWN = """format = 1
[hosts.campus]
address = "prof@login.example.edu"
key = "~/.ssh/private"
jump = "prof@gate.example.edu:2222"
workdir = "/scratch/prof/mpi"
partition = "teaching"
setup = "module load openmpi\\u001b[8m\\nexport A=1"
"""


@pytest.fixture
def hosts(rankloom, monkeypatch):
    monkeypatch.setenv("RANKLOOM_HOSTS", "hosts.toml")
    return Path("hosts.toml")


def test_a_student_reads_what_it_runs_and_types_only_a_name(rankloom, hosts):
    hosts.write_text(OWN)
    rankloom("hosts", "share", "campus", "-o", "campus.toml")
    assert "prof" not in (shared := Path("campus.toml").read_text()) and "private" not in shared
    hosts.unlink()
    said = rankloom("hosts", "take", "campus.toml", "--user", "ada", code=2)
    assert "in your name:\n  setup: module load openmpi\\x1b[8m\n    export A=1" in said.out and not hosts.exists()
    rankloom("hosts", "take", "campus.toml", "--user", "ada", "--yes")
    host = find_host("campus")
    assert (host.user, host.address, host.key, host.partition) == ("ada", "login.example.edu", None, "teaching")
    assert (host.jump, host.workdir) == ("ada@gate.example.edu:2222", "/scratch/ada/mpi")


@pytest.mark.parametrize(
    ("table", "told"),
    [
        ('[hosts.local]\nsetup = "true"', "not 'local'"),
        ('[hosts.a]\ncc = "gcc"', "not 'local'"),
        ('[hosts.a]\naddress = "a"\n[hosts.b]\naddress = "b"', "holds one host"),
        ('[hosts.a]\naddress = "a"\npassword = "x"', "never holds a secret"),
        ('[hosts.a]\naddress = "a"\nsetup = "export API_TOKEN=x"', "seems to hold a secret"),
        ('[hosts.a]\naddress = "a"\njump = "b;true"', "not the name of a machine"),
    ],
)
def test_a_file_with_a_secret_or_commands_for_this_machine_is_refused(rankloom, hosts, table, told):
    Path("given.toml").write_text(table)
    assert told in rankloom("hosts", "take", "given.toml", "--user", "ada", "--yes", code=2).err
    assert not hosts.exists()
