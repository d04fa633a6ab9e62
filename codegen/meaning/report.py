"""Collects the faults of a drawing, so that one does not hide the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from groundwork.errors import UserError
from groundwork.findings import Finding, Place


class AlreadyReported(Exception):
    """This cannot be understood because of a fault elsewhere, which has its own finding."""


class Report:
    def __init__(self) -> None:
        self.findings: dict[Finding, None] = {}  # in order, each once

    def add(self, finding: Finding) -> None:
        self.findings[finding] = None

    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """A UserError in the block ends it, and becomes a finding at this place."""
        try:
            yield
        except AlreadyReported:
            pass
        except UserError as error:
            for fault in error.findings:
                where = replace(place, key=fault.where.key or place.key, step_line=fault.where.step_line)
                self.add(replace(fault, kind="invalid" if fault.kind == "bad_input" else fault.kind, where=where))


@contextmanager
def in_field(key: str | None) -> Iterator[None]:
    """Name the field that a UserError in the block is about."""
    try:
        yield
    except UserError as error:
        error.findings = tuple(replace(f, where=replace(f.where, key=f.where.key or key)) for f in error.findings)
        raise
