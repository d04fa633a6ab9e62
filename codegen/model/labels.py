"""How a step reads: on the drawing, in the generated comments, in the trace and in messages."""

from codegen.model.drawing import NO_DATA, Process, Step
from groundwork.findings import Place

_PHRASES = (
    ("into", "into {}"),
    ("to", "to {}"),
    ("from", "from {}"),
    ("sender", "as {}"),
    ("channel", "on {}"),
    ("op", "by {}"),
    ("root", "root {}"),
    ("over", "over {}"),
    ("hub", "on hub {}"),
    ("mode", "({})"),
    ("request", "(request {})"),
    ("reduction", "with {}"),
)


def label(step: Step) -> str:
    """The step in one line, such as "receive answer from any as w on result"."""
    subject = " ".join(step.subject.split())
    if step.kind in ("code", "set") and subject:
        return subject
    if step.kind == "while" and subject == "true":
        return "loop"
    words = [step.kind, "" if subject == NO_DATA else subject]
    words += [phrase.format(" ".join(step.fields[key].split())) for key, phrase in _PHRASES if key in step.fields]
    return " ".join(filter(None, words))


def place_of(process: Process, step: Step, key: str | None = None) -> Place:
    return Place(process=process.name, step=step.id, label=label(step), key=key)
