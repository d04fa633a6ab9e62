"""Measuring a host: the benchmarks run there like any program, and a model is fitted to what they print."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from groundwork.errors import FindingsError, UserError
from groundwork.files import MEBIBYTE, read_bytes
from groundwork.progress import Cancelled, Progress
from ide.workflows.jobs.faults import Origins
from ide.workflows.jobs.finishing import Plan, begin_manifest, carry_out
from remote.hosts.settings import LOCAL, Host, find_host
from remote.job import Job, Observer, Program
from viz.analysis.machines.fitting import BENCHMARKS, fit_machine
from viz.analysis.machines.model import Machine

_TIME_LIMIT = 300  # seconds; even one pass is long on a slow link


@dataclass(frozen=True)
class Calibration:
    host: str = LOCAL
    ranks: int | None = None
    changes: Mapping[str, str] = field(default_factory=dict)  # to the host's job settings
    folder: Path | None = None  # for the benchmarks' run; by default a new one in the user's data folder


def calibrate(request: Calibration, observer: Observer, progress: Progress) -> Machine:
    """Blocks until the job has ended."""
    host = find_host(request.host, request.changes)
    ranks = _usual_ranks(host) if request.ranks is None else request.ranks
    if ranks < 2:
        raise UserError("Measuring messages takes two ranks.", "Ask for 2 or more.")
    program = Program("calibration", "c", {BENCHMARKS.name: BENCHMARKS.read_bytes()}, (BENCHMARKS.name,))
    job = Job(program, ranks, timeout=_TIME_LIMIT)
    manifest = begin_manifest(job, host)
    manifest.sources = [BENCHMARKS.name]
    plan = Plan(job, host, manifest, Origins(lambda line: None, by_hand=True), request.folder)
    result = carry_out(plan, observer, progress)
    if result.manifest.status == "cancelled":
        raise Cancelled
    if result.manifest.status != "succeeded":
        failure = UserError("The benchmarks did not run to their end.", f"Their output is in {result.folder.path}")
        raise FindingsError([*failure.findings, *result.manifest.findings])
    output = read_bytes(result.folder.stdout, 16 * MEBIBYTE).decode(errors="replace")
    description = f"Measured on {ranks:,} ranks, {manifest.started[:10]}."
    return fit_machine(output, host.name[:200], description, result.trace)


def _usual_ranks(host: Host) -> int:
    """Two on each node, so that both links are there to measure."""
    nodes = host.nodes or min(2, len(host.machines)) or 1
    return max(2, nodes * (host.ranks_per_node or 2))
