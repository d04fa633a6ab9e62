"""Errors that are shown to people as they are, without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from groundwork.findings import Finding, Place


class UserError(Exception):
    """Something the user can mend: bad input, a missing program, a host out of reach."""

    def __init__(self, message: str, advice: str = "", where: Place | None = None, *, kind: str = "bad_input") -> None:
        self.findings: tuple[Finding, ...] = (Finding(kind, message, advice, where or Place()),)

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


class FindingsError(UserError):
    """Several faults that were found together."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = tuple(findings)


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Advice that names the nearest known word, or `otherwise` when none is near."""
    near = get_close_matches(word, list(known), n=1, cutoff=0.7)
    return f"Did you mean '{near[0]}'?" if near else otherwise
