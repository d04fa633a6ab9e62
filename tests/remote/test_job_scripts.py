"""From settings to job scripts, without a cluster."""

import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwork.errors import UserError
from remote.folder import JobFolder
from remote.hosts.editing import add_host, remove_host
from remote.hosts.resources import Layout, Resources, mebibytes_in, seconds_in
from remote.hosts.settings import Host, changed_host, find_host, load_hosts
from remote.hosts.site import Site
from remote.scripts import start_script

FACTS = {
    "workdir": "/home/a b",
    "cores": "8",
    "mpiexec": "mpiexec",
    "mpi_version": "mpiexec (Open MPI) 5.0.7",
    "parallel_environments": "smp $pe_slots\nfill $fill_up\nspread $round_robin\nby-six 6",
}
ALL = {"partition": "fast", "account": "p1", "nodes": "2", "threads": "2", "time": "1d 90m", "memory": "1.5G"}


def script(scheduler, ranks, timeout=None, **typed):
    host = changed_host(Host(name="a", address="a", scheduler=scheduler), typed)
    return start_script(JobFolder(Site(host, None, FACTS)), ranks, timeout)


@pytest.mark.parametrize(
    ("scheduler", "prefix", "wanted"),
    [
        ("slurm", "#SBATCH", "--ntasks=6|--nodes=2|--ntasks-per-node=3|--cpus-per-task=2|--partition=fast|--account=p1"
         "|--time=25:30:00|--mem-per-cpu=768M"),
        ("sge", "#$", "-pe by-six 12|-q fast|-A p1|-l h_rt=25:30:00|-l h_vmem=768M"),
        ("pbs", "#PBS", "-l select=2:ncpus=6:mpiprocs=3:ompthreads=2:mem=4608mb|-l place=scatter|-q fast|-A p1"
         "|-l walltime=25:30:00"),
    ],
)  # fmt: skip
def test_every_setting_reaches_the_script(scheduler, prefix, wanted):
    text = script(scheduler, 6, **ALL, modules="gcc, openmpi/5", extra="--own option\nulimit -s 9000")
    head, _, body = text.partition("\n\n")
    directives = [f"{prefix} {line}" for line in [*wanted.split("|"), "--own option"]]
    assert head.splitlines()[-len(directives) :] == directives
    assert "module load gcc openmpi/5 || exit 97\nulimit -s 9000\n" in body
    assert subprocess.run(["sh", "-n"], input=text, text=True).returncode == 0


def test_ranks_that_do_not_divide_evenly():
    assert "select=1:ncpus=3:mpiprocs=3:ompthreads=1+2:ncpus=2:mpiprocs=2:" in script("pbs", 7, nodes="3")
    assert "--host a:3,b:2" in script("none", 5, machines="a b c", ranks_per_node="3")
    assert "--nodes=1\n" in script("slurm", 1, nodes="2")


def test_a_time_out_asks_for_a_minute_more():
    assert "--time=00:01:30" in script("slurm", 2, 30)
    assert "--time=00:01:00" in script("slurm", 2, 30, time="1m")


@pytest.mark.parametrize(
    ("scheduler", "typed", "message"),
    [
        ("slurm", {"nodes": "2", "ranks_per_node": "2"}, "5 ranks do not fit"),
        ("none", {"nodes": "2"}, "needs 2 nodes.*'machines'"),
        ("pbs", {"launcher": "srun"}, "srun needs Slurm"),
        ("slurm", {"launcher": "run 'it"}, "closing quote"),
        ("slurm", {"time": "30"}, "'30' is not valid for 'time'.*with its unit"),
        ("slurm", {"memory": "2"}, "with its unit"),
        ("slurm", {"nodes": "two"}, "a whole number"),
        ("slurm", {"partition": "a\n#SBATCH -x"}, "not valid for 'partition'"),
        ("slurm", {"account": "$(id)"}, "not valid for 'account'"),
        ("none", {"machines": "-oProxyCommand=x"}, "not valid for 'machines'"),
        ("slurm", {"partion": "a"}, "Did you mean 'partition'"),
    ],
)
def test_a_bad_setting_names_its_cure(scheduler, typed, message):
    with pytest.raises(UserError, match=message):
        script(scheduler, 5, **typed)


def test_times_and_sizes():
    assert [seconds_in(text) for text in ("90s", "30 min", "1h30m", "1:30:00", "2-00:00:01")] == [
        90, 1800, 5400, 5400, 172801,
    ]  # fmt: skip
    assert [mebibytes_in(text) for text in ("500M", "2 GiB", "0.5gb")] == [500, 2048, 512]


@given(st.sampled_from(list(Resources.model_fields)), st.text("019.:-dhmsG $'\n²", max_size=8))
def test_any_typing_gives_a_script_or_is_refused(key, text):
    with suppress(UserError):
        assert script("slurm", 2, **{key: text}).startswith("#!/bin/sh\n#SBATCH")


@given(st.integers(1, 500), st.none() | st.integers(1, 30), st.integers(1, 30))
def test_a_layout_holds_all_ranks_and_leaves_no_node_empty(ranks, nodes, most):
    with suppress(UserError):
        shares = Layout.of(ranks, nodes, most).shares()
        assert sum(shares) == ranks and 1 <= min(shares) <= max(shares) <= most


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("RANKLOOM_HOSTS", str(tmp_path / "new/hosts.toml"))
    return tmp_path / "new/hosts.toml"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_adding_and_removing_keep_the_rest_of_the_file(file, newline):
    before = '# mine\n[hosts.a]\naddress = "a"\n\n# about b\n[hosts.b]\naddress = "b"  # its alias\n'
    file.parent.mkdir()
    file.write_text(before, newline=newline)
    new = Host(name="lab 2.é", address="c", modules=("x",), setup='echo "$(id)"\ncd \\')
    add_host(new)
    assert find_host(new.name) == new
    assert file.read_bytes().startswith(before.replace("\n", newline).encode())
    remove_host("a")
    remove_host(new.name)
    assert file.read_text().rstrip() == '# mine\n\n# about b\n[hosts.b]\naddress = "b"  # its alias'


@pytest.mark.parametrize(
    "text",
    [
        None,
        Path(__file__).with_name("hosts-format-1.toml").read_text("utf-8"),
        'hosts = { a = { address = "a" } }',
        'hosts.a.address = "a"\nhosts.a.port = 2',
        '[hosts]\na = { address = "a" }\nb.address = "b"',
    ],
)
def test_every_way_of_writing_hosts_can_be_edited(file, text):
    if text:
        file.parent.mkdir()
        file.write_text(text, "utf-8")
    hosts = load_hosts() | {"new": Host(name="new", address="n")}
    add_host(hosts["new"])
    for name in list(hosts)[1:]:
        assert load_hosts() == hosts
        remove_host(name)
        del hosts[name]
    assert set(tomllib.loads(file.read_text("utf-8")).get("hosts", {})) <= {"local"}


def test_a_run_changes_job_settings_only(file):
    assert find_host("local", {"threads": "2"}).threads == 2
    with pytest.raises(UserError, match="'address' cannot be set here"):
        find_host("local", {"address": "elsewhere"})
