"""Programs go to the throw-away cluster, and their traces come back."""

import pytest

from codegen.examples import find_example
from codegen.storage.files import load_drawing
from groundwork.progress import Progress
from ide.workflows.calibrating import Calibration, calibrate
from ide.workflows.run import RunRequest, run_drawing
from tests.remote.running import SIZE_IN_C, SIZE_IN_PYTHON, Person, in_c, trace_of
from tests.support import need_scheduled_open_mpi
from viz.analysis.summary import count_messages

ODD = """a "b" 'c' $(touch pwned) `touch pwned`; %j é"""
TELL_AND_PASS_ON = in_c("""
    char node[64]; int got;
    gethostname(node, sizeof node);
    printf("%d of %d on %s with %s threads: %s\\n", rank, size, node, getenv("OMP_NUM_THREADS"), argv[1]);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
""")


def assert_sound(trace, messages):
    counts = count_messages(trace)
    assert [counts[key] for key in ("count", "backwards", "unmatched_sends")] == [messages, 0, 0]
    assert trace.duration < 1000e9, "the nodes' clocks are 5,000 s apart"


@pytest.mark.parametrize("host", ["slurm", "sge", "slurm-mpich", "sge-mpich"])
def test_a_drawing_goes_from_run_to_its_trace(cluster_hosts, on, host, tmp_path):
    drawing = load_drawing(find_example("ring").path).drawing
    result = run_drawing(RunRequest(drawing, 2, host=host, folder=tmp_path / "run"), Person(), Progress())
    assert (result.manifest.status, result.manifest.findings) == ("succeeded", [])
    assert_sound(result.trace, 6)


@pytest.mark.parametrize(
    ("kind", "mpicc"),
    [(kind, mpicc) for kind in ("slurm", "sge") for mpicc in ("mpicc", "mpicc.mpich")]
    + [("pbs", "mpicc"), ("machines", "mpicc")],
)
def test_a_program_is_spread_as_asked_and_odd_names_stay_text(cluster, on, kind, mpicc):
    if kind == "sge":
        need_scheduled_open_mpi()
    builds = cluster.home / "rankloom/builds"
    builds.mkdir(parents=True, exist_ok=True)
    if not (cluster.home / ODD).exists():  # sharing the builds saves making the monitoring library again
        (cluster.home / ODD).mkdir()
        (cluster.home / ODD / "builds").symlink_to("../rankloom/builds")
    ranks = 4 if mpicc == "mpicc" else 2
    settings = {"threads": 2, "time": "5m", "account": "physics", "workdir": f"~/{ODD}", "mpicc": mpicc}
    result = on(kind, **settings)(TELL_AND_PASS_ON, ranks, arguments=(ODD,))
    assert result.outcome.status == "succeeded", (result.outcome, result.run.stderr.read_text())
    told = sorted(line.split(" ", 5) for line in result.stdout.splitlines())
    assert [(int(line[0]), int(line[2]), line[5]) for line in told] == [
        (rank, ranks, f"with 2 threads: {ODD}") for rank in range(ranks)
    ]
    assert sorted(line[4] for line in told) == ["node1"] * (ranks // 2) + ["node2"] * (ranks // 2)
    assert_sound(trace_of(result, ranks), ranks)
    assert not list(cluster.folder.rglob("pwned"))


@pytest.mark.parametrize("mpicc", ["mpicc", "mpicc.mpich"])
def test_srun_is_told_how_to_speak_to_each_mpi(on, mpicc):
    need_scheduled_open_mpi()
    assert on("slurm", launcher="srun", mpicc=mpicc)(SIZE_IN_C, trace=False).stdout == "2 ranks\n"


def test_ranks_that_ssh_starts_get_the_hosts_setup(on):
    result = on("machines", setup="export GREETING='good day'; echo noise")(
        in_c('puts(getenv("GREETING"));'), trace=False
    )
    assert result.stdout == "good day\n" * 2


@pytest.mark.parametrize(("program", "trace"), [(SIZE_IN_C, False), (SIZE_IN_C, True), (SIZE_IN_PYTHON, False)])
def test_a_launcher_that_starts_lone_ranks_is_caught(on, program, trace):
    result = on("slurm", launcher="srun --mpi=none", mpicc="mpicc.mpich")(program, trace=trace)
    assert (result.outcome.status, result.stdout) == ("failed", "")
    assert result.message == "The launcher started 2 jobs of one rank each, not one job of 2 ranks."


def test_a_login_node_is_warned_of_before_its_ranks_start(on):
    told = []
    person = Person(on_output=told.append)
    person.notice = told.append
    on("slurm", scheduler="none", nodes=None)(SIZE_IN_C, 1, person, trace=False)
    assert "login node" in told[0] and 'scheduler = "slurm"' in told[0]
    assert told[-1] == b"1 ranks\n"


def test_a_cluster_is_calibrated_within_and_between_its_nodes(cluster_hosts, on, tmp_path):
    machine = calibrate(Calibration("slurm", changes={"nodes": "2"}, folder=tmp_path / "run"), Person(), Progress())
    assert (machine.name, machine.ranks_per_node, machine.between.bsp.ranks) == ("slurm", 2, 4)
    assert machine.between != machine.within
    assert 65_000 < machine.between.eager_limit < 65_536, "that of Open MPI over TCP, less its header"
