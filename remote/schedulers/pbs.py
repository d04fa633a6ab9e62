"""OpenPBS and PBS Professional."""

import re
import shlex
from collections.abc import Sequence
from itertools import groupby

from remote.hosts.resources import Layout, mebibytes_in
from remote.schedulers.base import Cause, Scheduler, Standing, Ticket
from remote.transports.base import Transport

# qstat fails if a job has ended since qselect named it, and then the next poll tells.
_POLL = 'ids=$(qselect -u "$(id -un)") || exit\n[ -z "$ids" ] || qstat -f $ids'
_WAITS = {"H": "it is on hold", "W": "its start time has not come", "S": "it is suspended", "U": "it is suspended"}
_CAUSES: dict[str, Cause] = {
    r"job killed: (walltime|cput)|exceeded resource (walltime|cput)|Exit_status = -2[89]\b": "timed_out",
    r"job killed: v?mem|exceeded resource v?mem|Exit_status = -2[67]\b": "out_of_memory",
    r"job killed: node|Exit_status = -(14|20)\b": "node_failed",
    r"and terminated|Exit_status = 271\b": "cancelled",
}


class Pbs(Scheduler):
    name, title = "pbs", "PBS"
    visit = """for line in $(awk '!seen[$1]++ && NR > 1 { print NR - 1 }' "$PBS_NODEFILE"); do
        pbsdsh -n "$line" -- /bin/sh "$folder/tidy.sh" &
    done"""

    def request(self, layout: Layout, facts: dict[str, str]) -> dict[str, object]:
        shares = layout.shares() if layout.nodes else [1] * layout.ranks
        return {"select": "+".join(self._chunks(len(list(same)), ranks) for ranks, same in groupby(shares))}

    def _chunks(self, count: int, ranks: int) -> str:
        threads = self.host.threads or 1
        memory = f":mem={ranks * mebibytes_in(self.host.memory)}mb" if self.host.memory else ""
        return f"{count}:ncpus={ranks * threads}:mpiprocs={ranks}:ompthreads={threads}{memory}"

    def partitions(self, transport: Transport) -> list[str]:
        listing = self._run(transport, "qstat -B -f; qstat -Q -f").stdout.decode(errors="replace")
        return list(dict.fromkeys(re.findall(r"^(?:Queue:| +default_queue =) (\S+)", listing, re.MULTILINE)))

    def _submit_command(self) -> str:
        return "qsub start.sh"

    def _poll_command(self, tickets: Sequence[Ticket]) -> str:
        return _POLL

    def _standings(self, listing: str) -> dict[str, Standing]:
        standings = {}
        for block in re.split(r"(?m)^Job Id: ", listing.replace("\n\t", ""))[1:]:  # a tab continues a long line
            number = block.partition("\n")[0].strip()
            fields = dict(re.findall(r"^ +(\S+) = (.*)$", block, re.MULTILINE))
            state = fields.get("job_state", "")
            if state in ("R", "E", "B"):
                standing = Standing("running", "", number)
            elif state in ("F", "X", "C"):
                standing = Standing("ended", "", number)
            else:
                standing = Standing("waiting", fields.get("comment") or _WAITS.get(state, ""), number)
            standings[fields.get("Job_Name", "")] = standing
        return standings

    def _remove_command(self, ticket: Ticket) -> str:
        return f'ids=$(qselect -u "$(id -un)" -N {shlex.quote(ticket.name)}) && [ -n "$ids" ] && qdel $ids'

    def _history_command(self) -> str:
        # The server keeps finished jobs only where the site has asked it to.
        return 'tail -n 50 job.log; qstat -x -f "$number"'

    def _cause_in(self, history: str) -> tuple[Cause, str]:
        for pattern, cause in _CAUSES.items():
            if found := re.search(f".*(?:{pattern}).*", history.replace("\n\t", "")):
                return cause, found[0].strip(" =>")
        return "", ""
