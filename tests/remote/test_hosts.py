from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from groundwork.errors import UserError
from remote.hosts.settings import find_host, load_hosts

SAMPLE = Path(__file__).with_name("hosts-format-1.toml").read_text("utf-8")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "hosts.toml"))
    return tmp_path / "hosts.toml"


def test_without_a_file_there_is_this_machine(file):
    assert [(name, host.is_local) for name, host in load_hosts().items()] == [("local", True)]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_format_1_as_people_save_it(file, encoding, newline):
    file.write_text(SAMPLE, encoding, newline=newline)
    local, campus = load_hosts().values()
    assert (local.name, local.is_local, local.mpicc) == ("local", True, "mpicc.mpich")
    assert (campus.name, campus.address, campus.port, campus.key) == ("campus", "login.example.edu", 2222, "~/.ssh/clé")
    assert campus.setup == "module purge\nmodule load openmpi"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[hosts.a]\naddress = "x"\n[hosts.b]\nadress = "x"', r":4: .*'adress'. Did you mean 'address'\?"),
        ('[hosts.a]\naddress = "x"\nport = 22\n[hosts.b]\naddress = "x"\nport = 0', ":6: .*1 to 65535"),
        ('[hosts.a]\naddress = "-oProxyCommand=x"', ":2: The 'address'"),
        ('[hosts.a]\naddress = "x"\nscheduler = "lsf"', ':3: .*"slurm"'),
        ('[hosts.a]\naddress = "x"\npassword = "p"', ":3: .*never holds a secret"),
        ('\n[hosts.a]\nuser = "x"', ":2: Host 'a' has no address"),
        ('[hosts.local]\naddress = "x"', ":2: .*is this machine"),
        ('[hosts.a]\nkey = "C:\\Users\\ada"', ":2: This is not valid TOML.*single quotes"),
        ('\n[host.a]\naddress = "x"', r":2: 'host' is not a host.*\[hosts.NAME\]"),
        ('[hosts]\naddress = "x"', ":2: 'address' is not a host"),
        ('[[hosts]]\naddress = "x"', ":1: 'hosts' is not a host"),
        ("format = 2", "Upgrade Rankloom"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_names_its_line_and_cure(file, text, message):
    file.write_text(text)
    with pytest.raises(UserError, match=message):
        load_hosts()


def test_an_unknown_name_suggests_the_nearest(file):
    file.write_text(SAMPLE, "utf-8")
    with pytest.raises(UserError, match=r"no host named 'campos'\. Did you mean 'campus'"):
        find_host("campos")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(SAMPLE)), st.integers(0, 20), st.text("[]{}=.\"'\\\n 1a", max_size=4))
def test_any_slip_is_read_or_refused(file, at, removed, typed):
    file.write_text(SAMPLE[:at] + typed + SAMPLE[at + removed :], "utf-8")
    with suppress(UserError):
        assert next(iter(load_hosts())) == "local"
