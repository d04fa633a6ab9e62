"""Why an edit is refused."""

from collections.abc import Container

from groundwork.errors import UserError


class EditRefused(UserError):
    """The edit would give a drawing that has no meaning, or no file."""


class BadName(EditRefused):
    """A name is malformed or already in use."""


class MisplacedStep(EditRefused):
    """The step cannot stand there."""


class IncompatibleEnds(EditRefused):
    """The two ends cannot share a channel or a hub."""


class BadLine(EditRefused):
    """A typed line is not a step."""


class BadClip(EditRefused):
    """The text cannot be pasted."""


def check_name(name: str, what: str, taken: Container[str] = (), refusal: type[EditRefused] = BadName) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise refusal(f"'{name[:70]}' cannot name a {what}.", "Use letters, digits and _, and start with a letter.")
    if name in taken:
        raise refusal(f"There is already a {what} named '{name}'.", "Choose another name.")
