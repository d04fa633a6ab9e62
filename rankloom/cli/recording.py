"""The options that say what a run records."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwork.errors import UserError, did_you_mean
from rankloom.cli.streams import tell_notes

if TYPE_CHECKING:
    from remote.job import Recording

CLASSES = "point-to-point, collective, synchronisation, one-sided, io, management, user"
_SIZE = re.compile(r"(\d{1,15}(?:\.\d{1,9})?) *([kmgt]?)(?:i?b)?")

RecordOption = Annotated[
    list[str] | None, typer.Option("--record", metavar="CLASS,...", help=f"Record only some of: {CLASSES}.")
]
LimitOption = Annotated[
    str | None,
    typer.Option("--trace-limit", metavar="SIZE", help="Stop tracing at this size over all ranks; 512M by default."),
]
StrictOption = Annotated[
    bool, typer.Option("--strict", help="Let each standard send wait for its receive, as MPI is allowed to.")
]
ReplayOption = Annotated[
    Path | None,
    typer.Option("--replay", metavar="RUN", help="Let receives from any rank take the messages that they took there."),
]


class ProbesChoice(StrEnum):
    AUTO = "auto"
    ON = "on"
    SWITCHES = "switches"
    OFF = "off"


ProbesOption = Annotated[
    ProbesChoice,
    typer.Option(
        "--probes", case_sensitive=False,
        help="Build for probes: where they cost next to nothing; in any case; as compiled-in switches; or not.",
    ),
]  # fmt: skip


def chosen_recording(
    record: list[str] | None,
    limit: str | None,
    strict: bool,
    replay: Path | None,
    probes: ProbesChoice = ProbesChoice.AUTO,
) -> "Recording":
    from ide.workflows.jobs.steering import load_replay
    from remote.job import Recording
    from tracer.trace import EventClass

    known = {each.value: each for each in EventClass}
    names = ",".join(record or known).lower().replace("synchroniz", "synchronis").replace(",", " ").split()
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known, f"Choose from: {', '.join(known)}.")
            raise UserError(f"'{name}' is not a class of events.", advice)
    size, replayed = None if limit is None else _size(limit), load_replay(replay) if replay else None
    if replayed and not replayed.files:
        tell_notes(["The run to replay received nothing from any rank, so the replay changes nothing."])
    return Recording(frozenset(known[name] for name in names), size, strict, replayed, probes.value)


def _size(text: str) -> int:
    found = _SIZE.fullmatch(text.strip().lower())
    size = int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else 0
    if not 1 << 10 <= size <= 1 << 50:
        raise UserError(f"'{text}' is not a size for a trace.", "Give one from 1K to 1024T, such as 200M or 2G.")
    return size
