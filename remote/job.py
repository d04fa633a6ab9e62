"""What to run, who watches it, and how it ended."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from groundwork.errors import UserError
from groundwork.findings import Finding
from groundwork.words import counted
from tracer.runs import RunFolder, Status
from tracer.trace import EventClass, Trace

Language = Literal["c", "cpp", "fortran", "python", "any"]  # "any" where a build file decides
# All sources in one call of the compiler; each by its suffix; by a build file; or not at all.
Recipe = Literal["together", "apart", "make", "cmake", "command"]
# Where they cost next to nothing; in any case, by switches if need be; by switches; or not at all.
Probes = Literal["auto", "on", "switches", "off"]
Stream = Literal["stdout", "stderr"]


@dataclass(frozen=True)
class Program:
    name: str
    language: Language
    files: Mapping[str, bytes]  # by relative POSIX path; all are put in the job's work/
    sources: tuple[str, ...]  # the files to compile, or the one script to run
    flags: tuple[str, ...] = ()
    recipe: Recipe = "together"
    folder: str = "."  # where it is built and run: within work/, or for a command anywhere on the host
    chosen: str | None = None  # which of the programs that a build file makes
    folders: tuple[str, ...] = ()  # to be made in work/, even if empty
    links: Mapping[str, str] = field(default_factory=dict)  # to files of the host that are too large to copy
    probe_flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by language, or compiler's name
    has_own_pool: bool = False  # it sizes TBB's pool and marks its chunks itself, as a drawing's parallel loops do
    library: str = ""  # one of ours that has been built for it

    def __post_init__(self) -> None:
        for name in self.files:
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts or not path.parts:
                message = f"The file '{name}' lies outside the program's folder."
                raise UserError(message, "Move it beside the program, or into a folder there.")


@dataclass(frozen=True)
class Replay:
    """The wildcard matches of an earlier run."""

    run: str  # its folder
    ranks: int
    files: Mapping[str, bytes]  # for the monitoring library


@dataclass(frozen=True)
class Recording:
    classes: frozenset[EventClass] = frozenset(EventClass)
    limit: int | None = None  # bytes of records over all ranks; None leaves it to the monitoring library
    strict: bool = False  # standard sends are synchronous
    replay: Replay | None = None
    probes: Probes = "auto"  # whether the program is built so that it can be probed

    def __post_init__(self) -> None:
        if not self.classes:
            raise UserError("No class of events is chosen.", "Choose at least one to record.")
        if (self.strict or self.replay) and EventClass.POINT_TO_POINT not in self.classes:
            what = "A strict run" if self.strict else "A replay"
            raise UserError(f"{what} must record its messages.", "Record the class point-to-point too.")


@dataclass(frozen=True)
class Job:
    program: Program
    ranks: int
    arguments: tuple[str, ...] = ()  # of a command, all its words
    timeout: float | None = None  # seconds
    trace: bool = True
    recording: Recording = field(default_factory=Recording)
    read_input: Callable[[], bytes | None] | None = None  # more for rank 0: None for nothing yet, b"" at the end

    def __post_init__(self) -> None:
        if self.ranks < 1:
            raise UserError(f"A program cannot run on {self.ranks} ranks.", "Ask for 1 or more.")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise UserError(f"{self.timeout:g} is not a time limit.", "Give a number of seconds above 0.")
        if (replay := self.recording.replay) and replay.ranks != self.ranks:
            message = f"The run to replay had {counted(replay.ranks, 'rank')}, and this one would have {self.ranks:,}."
            raise UserError(message, "Use the same number, or do without the replay.")


@dataclass(frozen=True)
class Outcome:
    status: Status
    exit_code: int | None
    finding: Finding | None  # why it did not succeed
    remarks: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Question:
    """What a login asks. The prompt may be the server's own text."""

    prompt: str
    echo: bool = False  # the answer is no secret
    keep: bool | None = None  # the default of an offer to keep the answer in the keyring; None for no offer


@dataclass(frozen=True)
class Answer:
    text: str = field(repr=False)
    keep: bool = False


class Observer:
    """Whoever started the job. Its methods may be called on any thread, and its questions come one at a time."""

    leaving = False  # once this is set, the job is submitted and left to itself
    wants_timeline = False

    def notice(self, text: str) -> None:
        """A sentence on why nothing happens."""

    def following(self, run: RunFolder, ranks: int) -> None:
        """The run folder that the job is about to fill."""

    def timeline(self, trace: Trace) -> None:
        """The run so far."""

    def deadlock(self, finding: Finding | None) -> bool:
        """Whether to stop the job for this. None says that the ranks have moved after all."""
        return finding is not None

    def output(self, stream: Stream, data: bytes) -> None:
        """The next bytes that the program wrote. They may end in the middle of a line or a character."""

    def confirm(self, question: str) -> bool:
        """Whether to trust a host key that is not known yet."""
        return False

    def ask_secret(self, prompt: str) -> str | None:
        """A password or passphrase, or None to give up."""
        return None

    def answer(self, question: Question) -> Answer | None:
        """As `ask_secret`, for those who can show what is typed, or offer to keep it."""
        text = self.ask_secret(question.prompt)
        return None if text is None else Answer(text, bool(question.keep))
