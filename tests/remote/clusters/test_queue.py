"""What the schedulers say of jobs that wait, and that none is submitted twice."""

from contextlib import closing, contextmanager

import pytest

from groundwork.progress import Progress
from remote.folder import JobFolder
from remote.hosts.site import Site
from remote.job import Observer
from remote.schedulers import PollFailed, Ticket, choose_scheduler
from remote.scripts import start_script
from remote.transports import connect

NEVER_STARTS = {
    "slurm": ({"partition": "short", "time": "1h"}, "more time than the partition allows"),
    "sge": ({"extra": ["-a 209901010000"]}, "execution time not reached"),
    "pbs": ({"partition": "closed"}, "Queue not started. Ask the administrator when it will open again."),
}
COUNT = {"slurm": "squeue -h | wc -l", "sge": "qstat | grep -c rl-", "pbs": "/run/cluster/pbs/bin/qselect | wc -l"}


@contextmanager
def prepared(host, jobs):
    with closing(connect(host, Observer(), Progress())) as transport:
        site = Site.probe(host, transport, "c", Progress())
        folders = [JobFolder(site) for _ in range(jobs)]
        for folder in folders:
            script = start_script(folder, 2, None).encode()
            transport.run(f"mkdir {folder.path} && cat >{folder.path}/start.sh", script)
        yield choose_scheduler(site.host), transport, [Ticket(folder.id, str(folder.path)) for folder in folders]


@pytest.mark.parametrize("kind", NEVER_STARTS)
def test_jobs_are_submitted_once_wait_for_a_reason_and_are_cancelled(on, cluster, kind):
    settings, reason = NEVER_STARTS[kind]
    with prepared(on(kind, **settings).host, 3) as (scheduler, transport, (*tickets, never_sent)):
        numbers = [scheduler.submit(transport, ticket) for ticket in tickets]
        # The first reply was lost. The second job was taken, though its command reported a time-out.
        transport.run(f"cd {tickets[1].folder}/submission && mv accepted failed && : >out")
        assert [scheduler.submit(transport, ticket) for ticket in tickets] == numbers
        assert int(cluster.run(COUNT[kind])) == 2

        for _ in range(100):  # until the scheduler has looked at them
            standings = list(scheduler.poll(transport, [*tickets, never_sent]).values())
            if all(reason in standing.reason for standing in standings[:2]):
                break
        assert [(each.state, each.number) for each in standings] == [*(("waiting", n) for n in numbers), ("ended", "")]
        assert reason in standings[0].reason and reason in standings[1].reason

        for ticket in tickets:
            scheduler.cancel(transport, ticket)
            assert (cluster.outside(ticket.folder) / "exit").read_text() == "- cancelled\n"
        assert int(cluster.run(COUNT[kind])) == 0


def test_a_scheduler_that_does_not_answer_says_nothing_of_its_jobs(on):
    host = on("sge", setup="export SGE_QMASTER_PORT=6446").host
    with closing(connect(host, Observer(), Progress())) as transport, pytest.raises(PollFailed, match="did not answer"):
        choose_scheduler(host).poll(transport, [Ticket("0123456789ab", "/nowhere")])
