"""Each way in which a job on the cluster goes wrong ends in a message that names the cause."""

import pytest

from groundwork.errors import UserError
from groundwork.progress import Progress
from tests.remote.running import SIZE_IN_C, Person, in_c, trace_of

# Each rank leaves a process of its own behind, and then waits for a message that never comes.
STUCK = in_c("""
    if (system("setsid sleep 300 >/dev/null 2>&1 </dev/null &")) return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    if (!rank) puts("stuck");
    MPI_Recv(&size, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
""")


def once_stuck(act):
    acts = [act]
    return Person(on_output=lambda seen: b"stuck" in seen and acts and acts.pop()())


def assert_both_ranks_were_salvaged(result):
    assert len(list(result.run.raw.glob("*.buffer"))) == 2
    assert not trace_of(result, 2).complete


def test_a_compile_error(on):
    result = on("slurm")(in_c("nonsense;"), trace=False)
    assert result.outcome.status == "build_failed"
    assert "main.c:" in result.message and "nonsense" in result.message


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("slurm", {"partition": "nowhere"}, "Slurm refused the job: .*invalid partition specified: nowhere"),
        ("sge", {"partition": "nowhere"}, 'Grid Engine refused the job: .*unknown queue "nowhere"'),
        ("sge", {"threads": 64}, "Grid Engine refused the job: .*no suitable queues"),
        ("pbs", {"partition": "nowhere"}, "PBS refused the job: qsub: Unknown queue"),
        ("slurm", {"modules": "mpi/9"}, "'modules' .* failed: .*Unable to locate a modulefile for 'mpi/9'"),
    ],
)
def test_a_refused_job(on, kind, settings, cause):
    with pytest.raises(UserError, match=cause):
        on(kind, **settings)(SIZE_IN_C, trace=False)


@pytest.mark.parametrize(("kind", "limit"), [("slurm", {"time": "3s"}), ("sge", {"extra": ["-l h_rt=0:0:10"]})])
def test_a_job_stops_itself_before_its_time_runs_out(on, kind, limit):
    result = on(kind, **limit)(STUCK, trace=False)
    assert result.outcome.status == "timed_out"
    assert result.message == f"The program was stopped as the job's time of {3 if kind == 'slurm' else 10} s ran out."


def test_a_time_limit_that_only_the_scheduler_knows(on):
    result = on("pbs", extra=["-l walltime=00:00:02"])(STUCK, trace=False)
    assert result.outcome.status == "timed_out"
    assert "at its time limit (PBS: job killed: walltime" in result.message


@pytest.mark.parametrize("kind", ["slurm", "sge", "machines"])
def test_stop_salvages_the_ranks_of_every_node(on, kind):
    progress = Progress()
    result = on(kind)(STUCK, person=once_stuck(progress.cancel), progress=progress)
    assert (result.outcome.status, result.message) == ("cancelled", "The run was stopped.")
    assert_both_ranks_were_salvaged(result)


def test_a_cancel_from_outside(on, cluster):
    result = on("slurm")(STUCK, person=once_stuck(lambda: cluster.run("scancel --me")))
    assert result.outcome.status == "cancelled"
    assert result.message.startswith("The job was cancelled outside Rankloom")
    assert_both_ranks_were_salvaged(result)


def test_a_crash_on_the_second_node(on):
    result = on("slurm", mpicc="mpicc.mpich")(
        in_c("if (rank) raise(SIGFPE); MPI_Barrier(MPI_COMM_WORLD);"), trace=False
    )
    assert result.message == "Rank 1 crashed with an arithmetic error (SIGFPE)."


def test_a_dead_node(on, cluster):
    try:
        result = on("machines")(STUCK, person=once_stuck(lambda: cluster.kill("node2")), trace=False)
    finally:
        cluster.boot("node2")
    assert (result.outcome.status, result.message) == ("failed", "Node node2 stopped answering during the job.")


def test_a_node_that_slurm_gives_up(on, cluster):
    down = "scontrol update nodename=node2 state=down reason=test"
    try:
        result = on("slurm")(STUCK, person=once_stuck(lambda: cluster.run(down)), trace=False)
    finally:
        cluster.run("scontrol update nodename=node2 state=resume")
    assert (result.outcome.status, result.outcome.finding.kind) == ("failed", "node_lost")
    assert result.message.startswith("A node of the job failed")


def test_a_disk_that_fills_during_the_run_and_one_that_is_full(on, cluster):
    runner = on("slurm", workdir="/run/cluster/small")
    filling = in_c('if (!rank) { FILE *big = fopen("big", "w"); while (fputs("data", big) != EOF); exit(1); }')
    try:
        result = runner(filling, 1, trace=False)
        assert result.outcome.status == "failed"
        assert result.message.startswith("The disk that holds the job's folder is full")
        cluster.run("cat /dev/zero >/run/cluster/small/filler")
        with pytest.raises(UserError, match="No space left on device"):
            runner(SIZE_IN_C, trace=False)
    finally:
        cluster.run("rm -rf /run/cluster/small/*")
