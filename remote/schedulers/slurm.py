"""Slurm."""

import re
import shlex
from collections.abc import Sequence

from remote.schedulers.base import Cause, Scheduler, Standing, Ticket
from remote.transports.base import Transport

_ENDINGS: dict[str, Cause] = {
    "COMPLETED": "",
    "FAILED": "",
    "CANCELLED": "cancelled",
    "TIMEOUT": "timed_out",
    "DEADLINE": "timed_out",
    "NODE_FAIL": "node_failed",
    "BOOT_FAIL": "node_failed",
    "OUT_OF_MEMORY": "out_of_memory",
    "PREEMPTED": "preempted",
}
_RUNNING = ("RUNNING", "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING")
_LOGGED: dict[str, Cause] = {
    "DUE TO TIME LIMIT": "timed_out",
    "DUE TO NODE FAILURE": "node_failed",
    "DUE TO PREEMPTION": "preempted",
    "oom.kill": "out_of_memory",
}
_REASONS = {
    "Resources": "the nodes that it needs are busy",
    "Priority": "other jobs are ahead of it",
    "Dependency": "it depends on another job",
    "BeginTime": "its start time has not come",
    "JobHeldUser": "you have put it on hold",
    "JobHeldAdmin": "an administrator has put it on hold",
    "PartitionDown": "the partition is down",
    "PartitionInactive": "the partition is closed",
    "PartitionConfig": "it asks for more than the partition has, and will never start",
    "PartitionNodeLimit": "the partition cannot give it so many nodes, so it may never start",
    "PartitionTimeLimit": "it asks for more time than the partition allows, and will never start",
    "ReqNodeNotAvail": "a node that it needs is down or reserved",
    "QOS|Assoc": "a limit of your account holds it back",
}


class Slurm(Scheduler):
    name, title = "slurm", "Slurm"
    visit = """count=$SLURM_JOB_NUM_NODES
    [ "$count" = 1 ] || SLURM_OVERLAP=1 srun --mpi=none --no-kill --kill-on-bad-exit=0 \\
        --nodes="$count" --ntasks="$count" --ntasks-per-node=1 /bin/sh ./tidy.sh"""

    def partitions(self, transport: Transport) -> list[str]:
        names = self._run(transport, "sinfo --noheader --format=%P").stdout.decode(errors="replace").split()
        return [name.rstrip("*") for name in sorted(dict.fromkeys(names), key=lambda name: not name.endswith("*"))]

    def _submit_command(self) -> str:
        # Slurm reads the whole path of the log as a pattern, in which a backslash cannot be written.
        return r"""log=$(pwd -P | sed 's/%/%%/g')/job.log
        case $log in *\\*) log=/dev/null ;; esac
        sbatch --parsable --output="$log" start.sh"""

    def _number_in(self, said: str) -> str:
        return super()._number_in(said).partition(";")[0]  # the cluster's name may follow

    def _poll_command(self, tickets: Sequence[Ticket]) -> str:
        # By name, since squeue fails on an id that it has forgotten. --all takes in hidden partitions.
        return (
            "unset SQUEUE_PARTITION SQUEUE_ACCOUNT SQUEUE_QOS SQUEUE_FORMAT2\n"
            'SLURM_TIME_FORMAT=standard squeue --noheader --all --states=all --user="$(id -un)" '
            f"--format='%j|%i|%T|%S|%r' --name={shlex.quote(','.join(ticket.name for ticket in tickets))}"
        )

    def _standings(self, listing: str) -> dict[str, Standing]:
        rows = (line.strip().split("|", 4) for line in listing.splitlines())
        return {row[0]: _standing(*row[1:]) for row in rows if len(row) == 5}

    def _remove_command(self, ticket: Ticket) -> str:
        return f'scancel --user="$(id -un)" --name={shlex.quote(ticket.name)}'

    def _history_command(self) -> str:
        # Many sites have no accounting.
        return 'sacct --noheader --parsable2 --allocations --format=State --jobs="${number%%;*}"; tail -n 50 job.log'

    def _cause_in(self, history: str) -> tuple[Cause, str]:
        if cause := _ENDINGS.get("".join(history.split()[:1])):
            return cause, history.partition("\n")[0]
        for pattern, cause in [*_LOGGED.items(), ("CANCELLED AT", "cancelled")]:
            if found := re.search(f".*{pattern}.*", history):
                return cause, found[0].rpartition("error: ")[2].strip("* ")
        return "", ""


def _standing(number: str, state: str, start: str, reason: str) -> Standing:
    if state in _ENDINGS:
        return Standing("ended", state, number, _ENDINGS[state])
    if state in _RUNNING:
        return Standing("running", "", number)
    if state != "PENDING":
        return Standing("waiting", f"it is {state.lower().replace('_', ' ')}", number)
    meaning = next((meaning for code, meaning in _REASONS.items() if re.match(code, reason)), "")
    reason = f"{meaning} ({reason})" if meaning else "" if reason == "None" else reason
    if reason and start[:1].isdigit():
        reason += f"; expected to start at {start[:16].replace('T', ' ')}"
    return Standing("waiting", reason, number)
