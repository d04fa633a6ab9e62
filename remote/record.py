"""What is kept of a job from before it is submitted until it has been collected: enough to take it up again.

The record is job.json in the run folder. A copy in the user's state folder says where that folder is.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

from platformdirs import user_state_path
from pydantic import TypeAdapter, ValidationError

from groundwork.errors import UserError
from groundwork.files import read_versioned_json, write_versioned_json
from groundwork.findings import Finding, Place
from groundwork.locks import try_lock
from remote.job import Job, Language, Program, Recipe
from remote.schedulers import Ticket
from tracer.runs import RunFolder

FORMAT = 1
JOB_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{12}")

State = Literal["submitting", "submitted", "ended"]  # in the first, the host may or may not have it


@dataclass
class JobRecord:
    id: str
    host: str
    folder: str  # on the host
    scheduler: Literal["none", "slurm", "pbs", "sge"]
    ranks: int
    language: Language
    recipe: Recipe
    command: tuple[str, ...]  # what each rank runs
    start: str  # and in which folder
    linkage: str = ""  # how its program is linked with MPI, if that has been examined
    trace: bool = True
    timeout: float | None = None
    remarks: tuple[Finding, ...] = ()
    state: State = "submitting"
    number: str = ""  # the scheduler's own id

    def __post_init__(self) -> None:
        # That folder is deleted in the end, so it must be one that we could have made.
        path = PurePosixPath(self.folder)
        if not (JOB_ID.fullmatch(self.id) and path.is_absolute() and path.parts[-2:] == ("jobs", self.id)):
            raise ValueError("its folder is not that of a job")

    @property
    def handle(self) -> str:
        """What people type for it."""
        return self.id[-12:-4]

    @property
    def ticket(self) -> Ticket:
        return Ticket(self.id, self.folder)

    @property
    def source_root(self) -> str:
        return self.start if self.recipe == "command" else f"{self.folder}/work"

    @property
    def job(self) -> Job:
        """Without its files."""
        program = Program("", self.language, {}, (), recipe=self.recipe)
        return Job(program, self.ranks, timeout=self.timeout, trace=self.trace)


@dataclass(frozen=True)
class OpenJob:
    """A job that has not been collected."""

    run: RunFolder
    record: JobRecord
    homeless: bool = False  # its run folder was moved or deleted

    @classmethod
    def of_run(cls, run: RunFolder) -> "OpenJob":
        if not run.job_file.exists():
            raise UserError("This run has no job that is still to be collected.", "", Place(str(run.path)))
        return cls(run, _read(run.job_file)[0])

    def store(self) -> None:
        write_versioned_json(self.run.job_file, FORMAT, asdict(self.record))

    def enlist(self) -> None:
        write_versioned_json(self._entry, FORMAT, {**asdict(self.record), "run": str(self.run.path.absolute())})

    def advance(self, state: State) -> None:
        """States only move forward: late news of an earlier one changes nothing."""
        if get_args(State).index(state) > get_args(State).index(self.record.state):
            self.record.state = state
            self.store()

    def forget(self) -> None:
        self._entry.unlink(missing_ok=True)
        if not self.homeless:
            self.run.job_file.unlink(missing_ok=True)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Two that followed one job would both append its output."""
        lock = self._entry.with_suffix(".lock")
        with try_lock(lock) as held:
            if not held:
                message = f"Job {self.record.handle} is being followed by another window or command."
                raise UserError(message, "That one will collect it.", kind="job_claimed")
            try:
                yield
            finally:
                if not self._entry.exists():
                    with suppress(OSError):  # Windows keeps an open file
                        lock.unlink()

    @property
    def _entry(self) -> Path:
        return state_folder("jobs") / f"{self.record.id}.json"


def open_jobs() -> list[OpenJob]:
    """This user's, the oldest first. One whose entry cannot be read is still found by its run folder."""
    jobs = []
    for entry in sorted(state_folder("jobs").glob("*.json")):
        with suppress(UserError):
            record, path = _read(entry)
            job = OpenJob(RunFolder(Path(path)), record, homeless=True)
            with suppress(UserError):
                if (found := OpenJob.of_run(job.run)).record.id == record.id:
                    job = found
            if entry.exists():  # or it was collected meanwhile
                jobs.append(job)
    return jobs


def state_folder(name: str) -> Path:
    return user_state_path("rankloom", appauthor=False) / name


def _read(path: Path) -> tuple[JobRecord, str]:
    document = read_versioned_json(path, FORMAT, "job record")
    try:
        return TypeAdapter(JobRecord).validate_python(document), str(document.get("run", ""))
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])
        raise UserError(f"This job record is damaged ({cause}).", "Copy it again.", Place(str(path))) from None
