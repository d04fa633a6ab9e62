"""A step together with all that is needed to understand it."""

from dataclasses import dataclass

from codegen.expressions import build
from codegen.expressions.tree import Data, Expr, Read, Symbol
from codegen.expressions.types import Element, Record, Scalar
from codegen.meaning.program import Assign, Statement
from codegen.meaning.report import Report, in_field
from codegen.meaning.scopes import StepScope, stored_type
from codegen.model.drawing import NO_DATA, Step
from codegen.model.labels import place_of
from groundwork.errors import UserError
from groundwork.findings import Finding, Place

Payload = Data | Expr | None  # what a step hands over: data, a value that takes the receiver's type, or nothing


@dataclass(frozen=True)
class Site:
    step: Step
    scope: StepScope
    number: int
    report: Report

    @property
    def place(self) -> Place:
        return place_of(self.scope.home.process, self.step)

    def text(self, key: str | None) -> str:
        """A field, or with None the subject."""
        return (self.step.subject if key is None else self.step.fields.get(key, "")).strip()

    def whole(self, key: str, what: str) -> Expr:
        with in_field(key):
            return self.scope.whole(self.text(key), what)

    def payload(self) -> Payload:
        if self.text(None) == NO_DATA:
            return None
        operand = self.scope.operand(self.text(None))
        if isinstance(operand, Data) and operand.symbol.writable:
            return operand
        return build.as_number(build.read(operand) if isinstance(operand, Data) else operand)

    def target(self, key: str | None) -> Data | None:
        """The data that the step writes, or None where it names none."""
        if self.text(key) == NO_DATA or (key and not self.text(key)):
            return None
        with in_field(key):
            return writable(self.scope.data(self.text(key)))

    def temporary(self, name: str, element: Element, ndim: int = 0) -> Symbol:
        return self.scope.home.temporary(name, element, ndim)

    def in_memory(self, payload: Payload, element: Element | None, before: list[Statement]) -> Data | None:
        """MPI takes addresses, so a value is first stored as the type that its receiver expects."""
        if payload is None or isinstance(payload, Data):
            return payload
        element = element or stored_type(payload.type, payload.bounds)
        if isinstance(element, Record) or (payload.type is Scalar.DOUBLE and element.is_whole):
            message = f"This hands over a value of type {payload.type} where {element} is expected."
            raise UserError(message, "Use the same type on both sides.", kind="type_mismatch")
        if isinstance(payload, Read) and payload.data.element is element:
            return payload.data
        stored = Data(self.temporary("outgoing", element))
        before.append(Assign(stored, build.as_stored(payload, element)))
        return stored

    def warn(self, message: str, advice: str) -> None:
        self.report.add(Finding("doubtful", message, advice, self.place, "warning"))


def writable(data: Data) -> Data:
    if not data.symbol.writable:
        message = f"'{data.symbol.name}' is a {data.symbol.role}, which cannot be changed."
        raise UserError(message, "Declare a variable, and use that.")
    return data
