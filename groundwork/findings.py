"""What we have to tell a user about their program, and where."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True)
class Place:
    """A spot in a file, in a drawing, or in both. Lines count from 1."""

    file: str | None = None
    line: int | None = None
    process: str | None = None
    step: str | None = None  # its id
    label: str | None = None  # how the step reads on the drawing
    key: str | None = None  # the field at fault, such as "to", "c" or "variables.u"
    step_line: int | None = None  # within the code of that field

    def __str__(self) -> str:
        parts = []
        if self.file:
            parts.append(f"{self.file}:{self.line}" if self.line else self.file)
        elif self.line:
            parts.append(f"line {self.line}")
        if self.process:
            parts.append(f"process {self.process}")
        if self.label or self.step:
            parts.append(f'step "{self.label or self.step}"')
        if self.step_line:
            parts.append(f"line {self.step_line} of {'its code' if self.step else 'the preamble'}")
        return ", ".join(parts)


@dataclass(frozen=True)
class Finding:
    """One sentence of cause (`message`) and one of cure (`advice`)."""

    kind: str
    message: str
    advice: str = ""
    where: Place = field(default_factory=Place)
    severity: Severity = "error"
    ranks: tuple[int, ...] = ()
    seconds: float | None = None

    def __str__(self) -> str:
        place = str(self.where)
        return " ".join(filter(None, [place and f"{place}:", self.message, self.advice]))

    def as_json(self) -> dict[str, Any]:
        return {
            **asdict(self),
            "ranks": list(self.ranks),
            "where": str(self.where) or None,
            "place": asdict(self.where),
        }


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]
