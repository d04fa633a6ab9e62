"""Listening to a running job: saying which probes are wanted, again and again, and taking in the reports."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from groundwork.errors import UserError
from groundwork.progress import Cancelled, Progress
from remote.folder import HostFolder
from remote.hosts.settings import find_host
from remote.job import Observer
from remote.probing import JobEnded, ProbeLine
from remote.record import OpenJob
from remote.transports import connect
from remote.transports.base import ConnectionLost
from tracer.assemble.sites import Places, Site
from tracer.probes.functions import Functions, is_fortran, plain_name
from tracer.probes.orders import Wish, order_line
from tracer.probes.reports import Report
from tracer.runs import RunFolder

LEASE = 15.0  # seconds for which probes outlive their listener
_SILENCE = 120.0
_MOST_PLACED = 20_000  # functions whose lines are looked up

_REBUILD = "Run it with '--probes on', or with Run > What to record > Probes > Always."
_METHODS = {
    "switches": "The probes are compiled-in switches, which add a few nanoseconds to each call.",
    "wrappers": "This Python has no sys.monitoring to spare, so generators and closures made later cannot be probed.",
}
_OBSTACLES = {
    "refused": "The system does not let the program change its code. Run it with '--probes switches' to probe it.",
    "architecture": "Code cannot be patched on this processor. Run the program with '--probes switches' to probe it.",
    "stripped": "The program has no symbols, so its functions are not known. Do not strip it.",
}
DROPPED = {
    "costly": "is called too often to be probed within the budget",
    "impossible": "cannot be probed",
    "full": "is one too many: a rank takes 60 probes at a time",
}


class Listener:
    """For one thread. Its methods raise JobEnded, and Cancelled once the user has had enough."""

    def __init__(self, job: OpenJob, folder: HostFolder, observer: Observer, progress: Progress, budget: float) -> None:
        self.job, self.budget, self.lease = job, budget, LEASE
        self.size = job.record.ranks
        self.overture: list[Report] = []  # what came while the functions were listed
        self._line, self._observer, self._progress = ProbeLine(folder, Progress()), observer, progress
        self._name, self._pause = 1 + secrets.randbelow(1 << 62), 0.1 if folder.host.is_local else 0.3
        self._located: dict[int, Sequence[Site]] = {}
        self._sent, self._sent_at, self._heard_at = b"", 0.0, time.monotonic()

    @property
    def method(self) -> str:
        return self._line.readers[0].method if 0 in self._line.readers else ""

    @property
    def caveat(self) -> str:
        """A sentence or two if the probes are not the usual ones, or there can be none."""
        if self.method != "none":
            return _METHODS.get(self.method, "")
        if self.job.record.recipe == "command" and not self._line.readers[0].obstacle:
            return "The program was not built for probes. Compile it with -fpatchable-function-entry=5."
        return _OBSTACLES.get(self._line.readers[0].obstacle, f"The program was not built for probes. {_REBUILD}")

    def exchange(self, wishes: Sequence[Wish]) -> list[Report]:
        """Takes a moment. A lost connection is borne for two minutes, during which the probes may expire."""
        now, order = time.monotonic(), order_line(self._name, self.lease, self.budget, wishes)
        reports = []
        with suppress(ConnectionLost):
            if (wishes or self._sent) and (order != self._sent or now - self._sent_at > self.lease / 4):
                self._line.send(order)
                self._sent, self._sent_at = order if wishes else b"", now
            self._rest(self._pause)
            reports = self._line.receive()
        if reports or not wishes:
            self._heard_at = time.monotonic()
        elif time.monotonic() - self._heard_at > _SILENCE:
            advice = "Probes need Linux, and a job that this release of Rankloom has started."
            raise UserError(f"The ranks of job {self.job.record.handle} do not answer.", advice, kind="no_answer")
        return reports

    def list_functions(self) -> Functions:
        """Waits for the job to start."""
        began = time.monotonic()
        self._line.receive()  # what others have measured before
        while not self._line.has_begun:
            self._rest(min(5.0, self._pause + (time.monotonic() - began) / 20))
            with suppress(ConnectionLost):
                self._line.receive()
        self._heard_at, readers = time.monotonic(), self._line.readers
        # Python lists its functions for each listener, since it may have imported more.
        known = readers[0].lists if 0 in readers and not readers[0].images and readers[0].method != "none" else 0
        while 0 not in readers or readers[0].lists <= known:
            self.overture += self.exchange([Wish("list", frozenset([0]))])
        reader, root = readers[0], self.job.record.source_root
        listed = list(reader.functions.values())
        if reader.images:
            chains = self.locate(each.id for each in listed[:_MOST_PLACED])
            sites = {number: chain[-1] for number, chain in chains.items() if chain and chain[-1].line}
            listed = [replace(f, file=sites[f.id].file, line=sites[f.id].line) if f.id in sites else f for f in listed]
            listed = [replace(each, name=plain_name(each.name, is_fortran(each.file))) for each in listed]
            # The C library's start and MPI's own bindings are none of the user's business.
            listed = [each for each in listed if each.file or not each.name.startswith("_")]
            listed = [each for each in listed if not each.name.startswith(("MPI::", "PMPI::"))]
        else:
            places = self._places(f"root\t{root}\n".encode())
            listed = [replace(each, file=places.relative(each.file)) for each in listed]
        probed = {each.name for each in listed if each.can_probe}  # and not their cold parts
        by_id = {each.id: each for each in listed if each.can_probe or each.name not in probed}
        return Functions(by_id, {n: frozenset(own & by_id.keys()) for n, own in reader.callees.items() if n in by_id})

    def locate(self, addresses: Iterable[int]) -> Mapping[int, Sequence[Site]]:
        """Once the job's folder has gone, only those are known that have been asked for before."""
        images, wanted = self._line.readers[0].images, defaultdict(list)
        found = {each: images[each >> 32] for each in addresses if each >> 32 in images and each not in self._located}
        for address, image in found.items():
            wanted[image].append(address & 0xFFFFFFFF)
        with suppress(ConnectionLost):
            places = self._places(self._line.locate(wanted, self.job.record.source_root) if wanted else b"")
            self._located |= {each: places.chain_at(image, each & 0xFFFFFFFF) for each, image in found.items()}
        return self._located

    def leave(self) -> None:
        with suppress(UserError, OSError, JobEnded, Cancelled):
            if self._sent:
                self._line.send(order_line(self._name, 0, self.budget, []))

    @staticmethod
    def _places(text: bytes) -> Places:
        with TemporaryDirectory() as folder:
            (path := Path(folder, "places")).write_bytes(text)
            return Places(path)

    def _rest(self, seconds: float) -> None:
        self._progress.sleep(seconds)
        if self._progress.cancelled or self._observer.leaving:
            raise Cancelled


@contextmanager
def listening(job: OpenJob, observer: Observer, progress: Progress, budget: float) -> Iterator[Listener]:
    """Its probes come off at the end."""
    record = job.record
    if not record.trace or record.linkage == "standalone":
        raise UserError(f"Job {record.handle} is not a traced MPI program, so it cannot be probed.", "Trace it.")
    host = find_host(record.host)
    with closing(connect(host, observer, progress)) as transport:
        listener = Listener(job, HostFolder(host, transport, PurePosixPath(record.folder)), observer, progress, budget)
        try:
            yield listener
        finally:
            listener.leave()


def job_of(run: RunFolder, progress: Progress) -> OpenJob:
    """The job that is about to fill this folder."""
    while True:
        with suppress(UserError):
            return OpenJob.of_run(run)
        progress.sleep(0.05)
        progress.raise_if_cancelled()
