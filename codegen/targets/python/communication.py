"""The MPI calls of a process in Python. A plain number travels in an array of one element, its buffer."""

from collections.abc import Iterator
from contextlib import contextmanager

from codegen.expressions import build
from codegen.expressions.memory import first_offset, footprint, is_contiguous
from codegen.expressions.tree import Data, Expr, Symbol, Team
from codegen.expressions.types import Element, Record
from codegen.meaning.program import (
    AllToAll,
    Barrier,
    Broadcast,
    Channel,
    Distribute,
    Exchange,
    For,
    Receive,
    Reduce,
    Routine,
    Select,
    Send,
    Shares,
    Statement,
    Wait,
    While,
    statements_in,
)
from codegen.targets import datatypes
from codegen.targets.context import Context
from codegen.targets.lines import Lines
from codegen.targets.python.expressions import PythonExpressions, dtype, is_plain_number, zeros
from codegen.targets.python.loops import steady_messages, steady_peers


class PythonCommunication:
    def __init__(self, context: Context, routine: Routine, expressions: PythonExpressions, lines: Lines) -> None:
        self._context, self._expressions, self._lines = context, expressions, lines
        self._statements = list(statements_in(routine.body))
        self._afterwards: list[str] = []  # lines that follow the next call
        self._prepared: dict[str, str] = {}  # names for the messages and peers that were computed before this loop
        self.declarations: dict[str, str] = {}  # the first value of each name
        self.releases: dict[str, str] = {}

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
                self._collective(team, "Barrier", None)
            case Broadcast(team, data, root):
                self._collective(team, "Bcast", root, self._message(data, changed=True))
            case Reduce():
                self._reduce(statement)
            case Distribute():
                self._distribute(statement)
            case AllToAll(team, data, into, sent, received):
                source = self._whole(data, sent) if data else "MPI.IN_PLACE"
                function = f"Alltoall{'v' * isinstance(received, Shares)}"
                self._collective(team, function, None, source, self._whole(into, received))

    @contextmanager
    def prepared_for(self, loop: For | While) -> Iterator[None]:
        """Making a slice costs a tenth of a short message, so a loop that only communicates has its own made first."""
        namer = self._context.namer
        for data in steady_messages(loop):
            self._prepare(self._message(data), f"{namer.of(data.symbol)}_message")
        for index, process in steady_peers(loop):
            if self._context.is_surely_in(index, process) and process != self._context.program.routines[0].team:
                self._prepare(self._peer(index, process), f"{process.name}_rank")
        yield
        self._prepared.clear()

    def _prepare(self, value: str, wanted: str) -> None:
        if value not in self._prepared.values():
            self._prepared[value] = self._context.namer.name(("prepared", value), wanted)
            self._lines.add(f"{self._prepared[value]} = {value}")

    def communicator(self, team: Team) -> str:
        if team.kind == "process":
            return self._context.communicator(team) or "$world"
        return f"{self._expressions.team(team)}.comm"

    def probe_any_channel(self, select: Select) -> str:
        """Returns the name of the status."""
        channel = select.cases[0].receive.channel
        self._call(f"{self._lane(channel)}.Probe", self._source(select.source, channel), "MPI.ANY_TAG", self._status())
        return self._status()

    def receive(self, step: Receive, probed: bool = False) -> None:
        data, channel, lane = step.data, step.channel, self._lane(step.channel)
        source = f"{self._status()}.source" if probed else self._source(step.source, channel)
        tag = self._context.tag(channel)
        if data and step.resizes:
            if not probed:
                self._call(f"{lane}.Probe", source, tag, self._status())
            source = f"{self._status()}.source"
            self._resize_to_message(data)
        if step.request:
            requests = self._requests(step.request)
            if _needs_finishing(step):
                self._lines.add(f"{self._slot(step)} = len({requests})")
            self._call(f"{requests}.append({lane}.Irecv", self._message(data), source, tag, end=")")
            return
        comes = not step.source or self._context.is_surely_in(step.source, channel.sender)
        message = self._message(data, changed=True, surely=comes and self._context.always_fills_one(channel))
        self._call(f"{lane}.Recv", message, source, tag, *([self._status()] if step.sender else []))
        if step.sender:
            self._keep_sender(step, self._status())

    def _call(self, function: str, *arguments: str, end: str = "") -> None:
        self._lines.call(function, arguments, end)
        self._lines.add(*self._afterwards)
        self._afterwards.clear()

    def _collective(self, team: Team, function: str, root: Expr | None, *arguments: str) -> None:
        rooted = [f"root={self._expressions.text(root)}"] if root else []
        self._call(f"{self.communicator(team)}.{function}", *arguments, *rooted)

    def _send(self, step: Send) -> None:
        data, channel, lane = step.data, step.channel, self._lane(step.channel)
        calls = {mode: f"{lane}.{datatypes.send_call(mode, bool(step.request))}" for mode in datatypes.SEND_CALLS}
        if isinstance(step.mode, Symbol):
            choosing = f"$send_for({step.mode.name}, {', '.join(calls.values())})"
            function = self._context.namer.name(choosing, f"{step.mode.name}_{'i' * bool(step.request)}send")
            self.declarations[function] = choosing
        else:
            function = calls[step.mode]
        if step.request and data and is_plain_number(data):  # the request keeps this copy alive
            copy = f"np.array([{self._expressions.data(data)}], {dtype(data.element)})"
            message = f"[{copy}, {self._datatype(data.element)}]"
        else:
            message = self._message(data)
        if step.request:
            function = f"{self._requests(step.request)}.append({function}"
        peer = self._peer(step.to, channel.receiver)
        self._call(function, message, peer, self._context.tag(channel), end=")" * bool(step.request))

    def _exchange(self, step: Exchange) -> None:
        channel, tag = step.channel, self._context.tag(step.channel)
        in_place = bool(step.data) and not step.into
        outgoing = f"{self._message(step.data, changed=in_place)}, {self._peer(step.to, channel.receiver)}, {tag}"
        incoming = f"{self._source(step.source, channel)}, {tag}"
        if not in_place:
            incoming = f"{self._message(step.into, changed=True)}, {incoming}"
        self._call(f"{self._lane(channel)}.Sendrecv{'_replace' * in_place}", outgoing, incoming)

    def _wait(self, name: str) -> None:
        requests, lines, statuses = self._requests(name), self._lines, self._context.namer.local("statuses")
        started = (step for step in self._statements if isinstance(step, Receive) and step.request == name)
        finishing = {self._slot(step): step for step in started if _needs_finishing(step)}
        telling = any(step.sender for step in finishing.values())
        if telling:
            lines.add(f"{statuses} = []")
        self._call("MPI.Request.Waitall", requests, *[statuses] * telling)
        lines.add(f"{requests}.clear()")
        for slot, step in finishing.items():
            lines.add(f"if {slot} is not None:")
            with lines.indented():
                if step.data and is_plain_number(step.data):
                    lines.add(self._unpacking(step.data))
                if step.sender:
                    self._keep_sender(step, f"{statuses}[{slot}]")
                lines.add(f"{slot} = None")

    def _reduce(self, step: Reduce) -> None:
        def message(data: Data, changed: bool) -> str:
            surely = changed and bool(step.data) and step.kind in ("allreduce", "scan")
            if not step.op.endswith("loc"):
                return self._message(data, changed, surely)
            return f"[{self._memory(data)}, MPI.{datatypes.located_pair(data.element, python=True)}]"

        sent = message(step.data, False) if step.data else "MPI.IN_PLACE"
        result = message(step.into, True) if step.into else "None"
        op = f"op=MPI.{datatypes.operation(step.op)}"
        self._collective(step.team, datatypes.REDUCING_CALLS[step.kind], step.root, sent, result, op)

    def _distribute(self, step: Distribute) -> None:
        part = "MPI.IN_PLACE" if step.in_place else self._message(step.part, changed=step.kind == "scatter")
        whole = self._whole(step.whole, step.portion) if step.whole and step.portion else "None"
        buffers = (whole, part) if step.kind == "scatter" else (part, whole)
        self._collective(step.team, step.kind.capitalize() + "v" * step.varying, step.root, *buffers)

    def _whole(self, data: Data, portion: Expr | Shares) -> str:
        if isinstance(portion, Shares):
            sizes = f"({', '.join(map(self._context.namer.of, (portion.counts, portion.offsets)))})"
        else:
            sizes = self._expressions.text(portion)
        return f"[{self._memory(data)}, {sizes}, {self._datatype(data.element)}]"

    def _message(self, data: Data | None, changed: bool = False, surely: bool = False) -> str:
        """`surely` says that the call replaces the value, so that its buffer need not be filled first."""
        if not data:
            return "[None, MPI.BYTE]"
        if is_contiguous(data):
            message = f"[{self._memory(data, changed, surely)}, {self._datatype(data.element)}]"
            return self._prepared.get(message, message)
        start = self._expressions.text(first_offset(data))
        return f"[{self._expressions.data(Data(data.base))}.ravel()[{start}:], 1, {self._strided(data)}]"

    def _memory(self, data: Data, changed: bool = False, surely: bool = False) -> str:
        if not is_plain_number(data):
            return self._expressions.view(data)
        if not surely:
            self._lines.add(f"{self._buffer(data)}[0] = {self._expressions.data(data)}")
        if changed and data.symbol.writable:
            self._afterwards.append(self._unpacking(data))
        return self._buffer(data)

    def _buffer(self, data: Data) -> str:
        buffer = self._context.namer.beside(data.symbol, "buffer")
        self.declarations[buffer] = zeros(["1"], data.element)
        return buffer

    def _unpacking(self, data: Data) -> str:
        return f"{self._expressions.data(data)} = {self._buffer(data)}.item()"

    def _datatype(self, element: Element) -> str:
        return self._context.record_type(element) if isinstance(element, Record) else f"MPI.{datatypes.BASIC[element]}"

    def _strided(self, data: Data) -> str:
        shape, text, element = footprint(data), self._expressions.text, self._datatype(data.element)
        *outer, (blocks, stride) = shape.repeats
        making = f"$vector_type({text(blocks)}, {text(shape.block)}, {text(stride)}, {element})"
        for copies, apart in reversed(outer):
            distance = f"{self._expressions.written(apart).within(11)} * {element}.extent"
            making = f"$repeated_type({text(copies)}, {distance}, {making})"
        if datatypes.is_made_once(data):
            name = self._context.namer.name(making, datatypes.strided_name(data))
            self.declarations[name], self.releases[name] = making, f"{name}.Free()"
        else:
            name = self._context.namer.local("other_slice" if self._afterwards else "this_slice")
            self._lines.add(f"{name} = {making}")
            self._afterwards.append(f"{name}.Free()")
        return name

    def _resize_to_message(self, data: Data) -> None:
        text, row = self._expressions.text, data.shape[1:]
        rows = f"$incoming_rows({self._status()}, {self._datatype(data.element)}, {text(build.product(row))})"
        self._lines.add(f"{self._expressions.data(data)} = {zeros([rows, *map(text, row)], data.element)}")

    def _keep_sender(self, step: Receive, status: str) -> None:
        assert step.sender
        index = f"{self._context.ranks(step.channel.sender)}.index_of({status}.source)"
        self._lines.add(f"{self._expressions.target(step.sender)} = {index}")

    def _declared(self, key: object, wanted: str, value: str) -> str:
        name = self._context.namer.name(("declared", key), wanted)
        self.declarations[name] = value
        return name

    def _status(self) -> str:
        return self._declared("status", "status", "MPI.Status()")

    def _requests(self, name: str) -> str:
        return self._declared(("requests", name), f"{name}_requests", "[]")

    def _slot(self, step: Receive) -> str:
        """A variable that holds which request this receive has started."""
        key = (step.request, step.data, step.sender, step.channel.sender)
        return self._declared(key, f"{step.channel.name}_request", "None")

    def _lane(self, channel: Channel) -> str:
        return self._context.lane(channel.lane) if channel.lane else "$world"

    def _source(self, index: Expr | None, channel: Channel) -> str:
        return self._peer(index, channel.sender) if index else "MPI.ANY_SOURCE"

    def _peer(self, index: Expr, process: Team) -> str:
        context, text = self._context, self._expressions.text(index)
        if context.is_surely_in(index, process) and process == context.program.routines[0].team:
            return text
        rank = f"{context.ranks(process)}[{text}]"
        return self._prepared.get(rank, rank)


def _needs_finishing(receive: Receive) -> bool:
    return bool(receive.sender or (receive.data and is_plain_number(receive.data)))
