"""What a step holds when it is new."""

from codegen.edits.steps import with_new_id
from codegen.edits.wires import NEXT, PREVIOUS, new_channel_name
from codegen.model.drawing import Drawing, Step

_SUBJECTS = {"code": "compute", "print": "rank {rank}", "for": "i in range(10)", "while": "true", "if": "me == 0"}
_SUBJECTS["parallel"] = _SUBJECTS["for"]


def new_step(drawing: Drawing, kind: str) -> Step:
    fields = {"channel": new_channel_name(drawing), "to": NEXT, "from": PREVIOUS} if kind == "exchange" else {}
    return with_new_id(drawing, Step("", kind, _SUBJECTS.get(kind, ""), fields))
