"""Grid Engine."""

import re
import shlex
from collections.abc import Sequence

from groundwork.errors import UserError
from remote.hosts.resources import Layout
from remote.schedulers.base import Cause, Scheduler, Standing, Ticket
from remote.transports.base import Transport

# Only the XML has whole names. The reasons of the jobs that wait come from one more call, for all of them.
_POLL = r"""listed=$(qstat -xml -u "$(id -un)") || exit
case $listed in *'</job_info>'*) printf '%s\n' "$listed" ;; *) printf '%s\n' "$listed" >&2; exit 1 ;; esac
case $listed in *'state="running"'*) qstat -f -qs u | sed -n 's/^\([^ ]*@[^ ]*\) .*/silent \1/p' ;; esac
case $listed in *'state="pending"'*) qstat -j "$names" ;; esac
:"""


class GridEngine(Scheduler):
    name, title = "sge", "Grid Engine"
    visit = """for other in $(cut -d ' ' -f 1 "$PE_HOSTFILE" | sort -u); do
        elsewhere "$other" && qrsh -inherit "$other" /bin/sh <tidy.sh &
    done"""
    time_granted = """{ qstat -j "$JOB_ID" | grep '^hard resource_list'; qconf -sq "$QUEUE"; } |
        sed -n 's/^\\(.*[ ,]\\)*h_rt[= ] *\\([0-9][0-9:]*\\).*/\\2/p' |
        awk -F : '{ print (NF == 3 ? $1 * 3600 + $2 * 60 + $3 : $1) }' | sort -n | head -n 1"""

    def request(self, layout: Layout, facts: dict[str, str]) -> dict[str, object]:
        threads = self.host.threads or 1
        chosen = self.host.parallel_environment or self._environment(layout, facts)
        return {"environment": chosen, "slots": layout.ranks * threads}

    def _environment(self, layout: Layout, facts: dict[str, str]) -> str:
        """Grid Engine takes no number of nodes: the rule of the parallel environment lays the slots out."""
        rules: dict[str, str] = dict(re.findall(r"^(\S+) (\S+)$", facts.get("parallel_environments", ""), re.MULTILINE))
        wanted = ["$fill_up", "$round_robin", "$pe_slots"]
        if layout.nodes == 1:
            wanted = ["$pe_slots", "$fill_up"]
        elif layout.nodes and layout.per_node:
            even = layout.nodes * layout.per_node == layout.ranks
            wanted = [str(layout.per_node * (self.host.threads or 1))] * even + ["$round_robin"]
        for rule in wanted:
            if name := next((name for name in rules if rules[name] == rule), None):
                return name
        message = f"No parallel environment of {self.host.label} lays out {layout.ranks:,} ranks in that way."
        advice = f"Name one with 'parallel_environment': {', '.join(rules) or 'qconf -spl lists them'}."
        raise UserError(message, advice, kind="host_setup")

    def partitions(self, transport: Transport) -> list[str]:
        return self._run(transport, "qconf -sql").stdout.decode(errors="replace").split()

    def _submit_command(self) -> str:
        return "qsub -terse start.sh"

    def _poll_command(self, tickets: Sequence[Ticket]) -> str:
        return f"names={shlex.quote(','.join(ticket.name for ticket in tickets))}\n{_POLL}"

    def _standings(self, listing: str) -> dict[str, Standing]:
        jobs, _, details = listing.rpartition("</job_info>")
        reasons = {_field("job_number", block): _reason(block) for block in re.split(r"(?m)^=+$", details)}
        silent = {name[:30] for name in re.findall(r"^silent (\S+)", details, re.MULTILINE)}
        standings = {}
        for entry in re.findall(r"<job_list.*?</job_list>", jobs, re.DOTALL):
            fields = dict(re.findall(r"<(\w+)>([^<]*)</", entry))
            number = fields.get("JB_job_number", "")
            state, queue = fields.get("state", ""), fields.get("queue_name", "")
            standing = _standing(state, number, reasons.get(number, ""))
            # Grid Engine keeps such a job for ever. Only its daemon may be down, so we give up only when asked to.
            if standing.state == "running" and queue[:30] in silent:  # qstat cuts the name there
                reason = f"node {queue.partition('@')[2]} does not answer"
                standing = (
                    Standing("ended", reason, number, "node_failed")
                    if "d" in state
                    else Standing("waiting", reason, number)
                )
            standings[fields.get("JB_name", "")] = standing
        return standings

    def _remove_command(self, ticket: Ticket) -> str:
        return f"qdel {shlex.quote(ticket.name)}"

    def _history_command(self) -> str:
        return 'qacct -j "$number"'

    def _cause_in(self, history: str) -> tuple[Cause, str]:
        failures = re.findall(r"^failed +(\d+) *: *(.*?) *$", history, re.MULTILINE)
        for code, said in failures:
            if code == "37":  # its text names the limits of time and of memory together
                return "over_limit", said
        return "killed" if any(code == "100" for code, _ in failures) else "", ""


def _field(name: str, block: str) -> str:
    found = re.search(rf"^{name}:\s*(.*(?:\n[ \t]+\S.*)*)", block, re.MULTILINE)
    return "; ".join(line.strip() for line in found[1].splitlines()[:3]) if found else ""


def _reason(block: str) -> str:
    said = _field(r"error reason\s*\d*", block) or _field("scheduling info", block)
    return "" if "is turned off" in said else said


def _standing(state: str, number: str, reason: str) -> Standing:
    if "E" in state:
        return Standing("ended", reason, number, "not_started")
    if set(state) & set("sST"):
        return Standing("waiting", "it is suspended", number)
    if set(state) & set("rt"):
        return Standing("running", "", number)
    return Standing("waiting", "it is on hold" if "h" in state else reason, number)
