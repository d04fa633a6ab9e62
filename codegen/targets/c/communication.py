"""The MPI calls of a process in C."""

from codegen.expressions import build
from codegen.expressions.memory import element_count, footprint, is_contiguous
from codegen.expressions.tree import Data, Expr, Symbol, Team
from codegen.expressions.types import Element, Record
from codegen.meaning.program import (
    AllToAll,
    Barrier,
    Broadcast,
    Channel,
    Distribute,
    Exchange,
    Receive,
    Reduce,
    Routine,
    Select,
    Send,
    Shares,
    Statement,
    Wait,
    statements_in,
)
from codegen.targets import datatypes
from codegen.targets.c.expressions import CExpressions
from codegen.targets.c.spelling import type_name
from codegen.targets.context import Context
from codegen.targets.lines import Lines

WORLD = "MPI_COMM_WORLD"


def datatype_of(context: Context, element: Element | None) -> str:
    if isinstance(element, Record):
        for field in element.fields:
            datatype_of(context, field.element)
        return context.record_type(element)
    return f"MPI_{datatypes.BASIC[element] if element else 'BYTE'}"


class CCommunication:
    def __init__(self, context: Context, routine: Routine, expressions: CExpressions, lines: Lines) -> None:
        self._context, self._expressions, self._lines = context, expressions, lines
        self._statements = list(statements_in(routine.body))
        self._passing_types: list[str] = []
        self.status = context.namer.local("status")
        self.declarations: dict[str, str] = {self.status: f"MPI_Status {self.status};"}  # by the name they declare
        self.releases: dict[str, list[str]] = {}

    def write(self, statement: Statement) -> None:
        match statement:
            case Send():
                self._send(statement)
            case Receive():
                self.receive(statement)
            case Exchange():
                self._exchange(statement)
            case Wait(name):
                self._wait(name)
            case Barrier(team):
                self._call("MPI_Barrier", self.communicator(team))
            case Broadcast(team, data, root):
                cast = "(void *)" if data and not data.symbol.writable else ""
                self._call("MPI_Bcast", cast + self._message(data), *self._among(team, root))
            case Reduce():
                self._reduce(statement)
            case Distribute():
                self._distribute(statement)
            case AllToAll(team, data, into, sent, received):
                varying = isinstance(received, Shares)
                source = self._whole(data, sent) if data else _nothing("MPI_IN_PLACE", varying)
                self._call(f"MPI_Alltoall{'v' * varying}", source, self._whole(into, received), self.communicator(team))

    def communicator(self, team: Team) -> str:
        return self._context.communicator(team) or WORLD

    def probe_any_channel(self, select: Select) -> None:
        channel = select.cases[0].receive.channel
        source = self._source(select.source, channel)
        self._call("MPI_Probe", source, "MPI_ANY_TAG", self._lane(channel), f"&{self.status}")

    def receive(self, step: Receive, probed: bool = False) -> None:
        channel, status = step.channel, self.status
        source = f"{status}.MPI_SOURCE" if probed else self._source(step.source, channel)
        envelope = f"{self._context.tag(channel)}, {self._lane(channel)}"
        if step.data and step.resizes:
            if not probed:
                self._call("MPI_Probe", source, envelope, f"&{status}")
            source = f"{status}.MPI_SOURCE"
            self._resize_to_message(step.data)
        message = self._message(step.data, channel.element)
        if step.request:
            requests = self._requests(step.request)
            if step.sender:
                self._lines.add(f"{self._slot(step)} = {requests}.count;")
            self._call("MPI_Irecv", message, source, envelope, f"$next_request(&{requests})")
            return
        self._call("MPI_Recv", message, source, envelope, f"&{status}" if step.sender else "MPI_STATUS_IGNORE")
        self._keep_sender(step, status)

    def _call(self, function: str, *groups: str) -> None:
        self._lines.call(function, groups, ";")
        self._lines.add(*(f"MPI_Type_free(&{name});" for name in self._passing_types))
        self._passing_types.clear()

    def _send(self, step: Send) -> None:
        data, channel, namer = step.data, step.channel, self._context.namer
        if isinstance(step.mode, Symbol):
            kind = "Isend" if step.request else "Send"
            function = namer.beside(step.mode, kind.lower())
            self.declarations[function] = f"${kind} *const {function} = ${kind.lower()}_for({step.mode.name});"
        else:
            function = f"MPI_{datatypes.send_call(step.mode, bool(step.request))}"
        message = self._message(data, channel.element)
        envelope = [self._peer(step.to, channel.receiver), f"{self._context.tag(channel)}, {self._lane(channel)}"]
        if step.request:
            requests = self._requests(step.request)
            if data and _takes_a_copy(step):
                value = self._expressions.element(data)
                message = f"$kept_copy(&{requests}, &{value}, sizeof {value}), 1, {self._datatype(data.element)}"
            envelope.append(f"$next_request(&{requests})")
        self._call(function, message, *envelope)

    def _exchange(self, step: Exchange) -> None:
        channel, tag = step.channel, self._context.tag(step.channel)
        outgoing = f"{self._message(step.data, channel.element)}, {self._peer(step.to, channel.receiver)}, {tag}"
        incoming = f"{self._source(step.source, channel)}, {tag}"
        in_place = step.data and not step.into
        if not in_place:
            incoming = f"{self._message(step.into, channel.element)}, {incoming}"
        function = "MPI_Sendrecv_replace" if in_place else "MPI_Sendrecv"
        self._call(function, outgoing, incoming, f"{self._lane(channel)}, MPI_STATUS_IGNORE")

    def _wait(self, name: str) -> None:
        requests, lines = self._requests(name), self._lines
        started = [step for step in self._statements if isinstance(step, Send | Receive) and step.request == name]
        keeping = {self._slot(step): step for step in started if isinstance(step, Receive) and step.sender}
        self._call("MPI_Waitall", f"{requests}.count", f"{requests}.list", f"{requests}.statuses")
        lines.add(f"{requests}.count = 0;")
        if any(isinstance(step, Send) and _takes_a_copy(step) for step in started):
            lines.add(f"$forget_copies(&{requests});")
        for slot, step in keeping.items():
            lines.add(f"if ({slot} >= 0)")
            with lines.indented():
                self._keep_sender(step, f"{requests}.statuses[{slot}]")
            lines.add(f"{slot} = -1;")

    def _reduce(self, step: Reduce) -> None:
        data = step.data or step.into
        assert data
        located = step.op.endswith("loc")
        datatype = f"MPI_{datatypes.located_pair(data.element)}" if located else self._datatype(data.element)
        self._call(
            f"MPI_{datatypes.REDUCING_CALLS[step.kind]}",
            self._expressions.address(step.data) if step.data else "MPI_IN_PLACE",
            self._expressions.address(step.into) if step.into else "NULL",
            f"{self._expressions.narrow(element_count(data))}, {datatype}, MPI_{datatypes.operation(step.op)}",
            *self._among(step.team, step.root),
        )

    def _distribute(self, step: Distribute) -> None:
        element = step.whole.element if step.whole else None
        part = _nothing("MPI_IN_PLACE", False) if step.in_place else self._message(step.part, element)
        whole = self._whole(step.whole, step.portion) if step.whole and step.portion else _nothing("NULL", step.varying)
        buffers = (whole, part) if step.kind == "scatter" else (part, whole)
        self._call(f"MPI_{step.kind.capitalize()}{'v' * step.varying}", *buffers, *self._among(step.team, step.root))

    def _whole(self, data: Data, portion: Expr | Shares) -> str:
        if isinstance(portion, Shares):
            sizes = ", ".join(map(self._expressions.arrays.pointer, (portion.counts, portion.offsets)))
        else:
            sizes = self._expressions.narrow(portion)
        return f"{self._expressions.address(data)}, {sizes}, {self._datatype(data.element)}"

    def _among(self, team: Team, root: Expr | None) -> list[str]:
        return [*([self._expressions.narrow(root)] if root else []), self.communicator(team)]

    def _message(self, data: Data | None, element: Element | None = None) -> str:
        """Address, count and datatype."""
        if not data:
            return f"NULL, 0, {self._datatype(element)}"
        if is_contiguous(data):
            return self._whole(data, element_count(data))
        return f"{self._expressions.address(data)}, 1, {self._strided(data)}"

    def _datatype(self, element: Element | None) -> str:
        return datatype_of(self._context, element)

    def _strided(self, data: Data) -> str:
        shape, narrow, namer = footprint(data), self._expressions.narrow, self._context.namer
        *outer, (blocks, stride) = shape.repeats
        making = (
            f"$vector_type({narrow(blocks)}, {narrow(shape.block)}, {narrow(stride)}, {self._datatype(data.element)})"
        )
        for copies, apart in reversed(outer):
            distance = f"{self._expressions.written(apart).within(13)} * sizeof({type_name(data.element)})"
            making = f"$repeated_type({narrow(copies)}, {distance}, {making})"
        if datatypes.is_made_once(data):
            name = namer.name(making, datatypes.strided_name(data))
            self.declarations[name] = f"MPI_Datatype {name} = {making};"
            self.releases[name] = [f"MPI_Type_free(&{name});"]
        else:
            name = namer.local("other_slice" if self._passing_types else "this_slice")
            self.declarations[name] = f"MPI_Datatype {name};"
            self._lines.add(f"{name} = {making};")
            self._passing_types.append(name)
        return name

    def _resize_to_message(self, data: Data) -> None:
        expressions, row = self._expressions, data.shape[1:]
        rows = (
            f"$incoming_rows(&{self.status}, {self._datatype(data.element)}, {expressions.narrow(build.product(row))})"
        )
        shape = [rows, *map(expressions.narrow, row)]
        self._lines.add(*expressions.arrays.resize(data.symbol, shape, [True] * len(shape)))

    def _keep_sender(self, step: Receive, status: str) -> None:
        if step.sender:
            index = f"$index_in({self._context.ranks(step.channel.sender)}, {status}.MPI_SOURCE)"
            self._lines.add(f"{self._expressions.element(step.sender)} = {index};")

    def _requests(self, name: str) -> str:
        requests = self._context.namer.name(("requests", name), f"{name}_requests")
        self.declarations[requests] = f"$Requests {requests} = {{0, 0, NULL, NULL, NULL}};"
        self.releases[requests] = [f"free({requests}.list);", f"free({requests}.statuses);"]
        return requests

    def _slot(self, step: Receive) -> str:
        """A variable that holds which request will tell the sender."""
        assert step.sender
        key = (step.request, step.sender, step.channel.sender)
        slot = self._context.namer.name(key, f"{step.sender.symbol.name}_request")
        self.declarations[slot] = f"int {slot} = -1;"
        return slot

    def _lane(self, channel: Channel) -> str:
        return self._context.lane(channel.lane) if channel.lane else WORLD

    def _source(self, index: Expr | None, channel: Channel) -> str:
        return self._peer(index, channel.sender) if index else "MPI_ANY_SOURCE"

    def _peer(self, index: Expr, process: Team) -> str:
        context = self._context
        if not context.is_surely_in(index, process):
            return f"$rank_of({context.ranks(process)}, {self._expressions.text(index)})"
        if process == context.program.routines[0].team:
            return self._expressions.text(index)
        return f"{context.ranks(process)}.first" + (
            "" if index == build.ZERO else f" + {self._expressions.text(index)}"
        )


def _takes_a_copy(send: Send) -> bool:
    return send.data is not None and send.data.symbol.role != "variable"


def _nothing(address: str, varying: bool) -> str:
    return f"{address}, {'NULL, NULL' if varying else '0'}, MPI_DATATYPE_NULL"
