"""The trace of a program made of tasks, as it comes from a board: the file that its port wrote, or its buffer."""

from tracer.assemble.task_blocks import LARGEST, holds_tasks
from tracer.assemble.tasks import tasks_trace
from tracer.formats.source import Reader, Source
from tracer.trace import Trace


def _read(source: Source) -> Trace:
    content = bytearray()
    for piece in source.pieces():
        content += piece
        if len(content) > LARGEST:
            raise source.refused("This file is larger than any buffer of tasks.", "Copy only the buffer.")
    return tasks_trace(bytes(content), source.path, source.progress)


READER = Reader("Rankloom tasks", holds_tasks, _read)
