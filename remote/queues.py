"""Asking a scheduler about its queue as seldom as will do.

One question covers all the user's jobs on the host. The answer is kept in a file, for all windows and commands.
"""

import hashlib
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from groundwork.errors import UserError
from groundwork.files import read_versioned_json, write_versioned_json
from groundwork.locks import try_lock
from remote.record import JobRecord, open_jobs, state_folder
from remote.schedulers import PollFailed, Scheduler, Standing
from remote.transports.base import Transport

_FORMAT = 1
_SHORTEST, _LONGEST, _LONGEST_AFTER_FAILURE, _SLOWING = 0.5, 60.0, 300.0, 1.5


@dataclass
class Answer:
    time: float = 0.0
    pause: float = 0.0  # until the next question; it grows while nothing changes
    standings: dict[str, Standing] = field(default_factory=dict)  # by the jobs' ids
    failure: str = ""  # why the last question got no answer


def ask_queue(scheduler: Scheduler, transport: Transport, record: JobRecord, eager: bool = False) -> Answer:
    """The latest that is known, which may not cover this job yet. `eager` keeps to the host's minimum only."""
    path = state_folder("queues") / hashlib.sha256(ascii((record.host, scheduler.name)).encode()).hexdigest()[:16]
    least = max(_SHORTEST, scheduler.poll_interval)
    with try_lock(path.with_suffix(".lock")) as held:
        last = _read(path)
        is_news = eager or (record.id not in last.standings and not last.failure)
        if not held or 0 <= time.time() - last.time < (least if is_news else max(least, last.pause)):
            return last
        # Of a job that is being submitted, the queue would say that it has ended.
        others = (job.record for job in open_jobs() if job.record.state == "submitted")
        same = {
            each.id: each for each in (*others, record) if (each.host, each.scheduler) == (record.host, scheduler.name)
        }
        try:
            standings = scheduler.poll(transport, [each.ticket for each in same.values()])
            pause = min(_LONGEST, max(least, last.pause) * _SLOWING) if standings == last.standings else least
            answer = Answer(time.time(), pause, standings)
        except PollFailed as error:
            pause = min(_LONGEST_AFTER_FAILURE, 2 * max(least, last.pause))
            answer = Answer(time.time(), pause, last.standings, error.findings[0].message)
        write_versioned_json(path, _FORMAT, asdict(answer))
        return answer


def _read(path: Path) -> Answer:
    with suppress(UserError, ValidationError):
        return _ANSWER.validate_python(read_versioned_json(path, _FORMAT, "answer"))
    return Answer()


_ANSWER = TypeAdapter(Answer)
