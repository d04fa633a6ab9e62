"""Step ids. A step without one in the file gets an id made from its words, so most files need none written."""

import re
from collections.abc import Container

from codegen.model.drawing import Step


def new_id(step: Step, taken: Container[str]) -> str:
    words = re.findall(r"[a-z0-9]+", f"{step.kind} {step.fields.get('channel') or step.subject}".lower())
    return unused_name("-".join(words[:4])[:40], taken, "-")


def unused_name(wanted: str, taken: Container[str], joint: str = "") -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}{joint}{number}"
    return name
