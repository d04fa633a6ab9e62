"""Probes for Python. This text is compiled into the monitoring library, and runs in a rank once somebody listens.

It must work on a cluster's Python, from 3.8, and import nothing of ours. c/probe_python.c is its other half.
"""

from __future__ import annotations

import ctypes
import dis
import gc
import os
import sys
import time
import zlib
from collections import Counter
from types import CodeType, FrameType, FunctionType, SimpleNamespace
from typing import Any, Callable  # noqa: UP035

_IS_FUNCTION, _VARARGS, _VARKEYWORDS, _SUSPENDS = 0x2, 0x4, 0x8, 0x20 | 0x80 | 0x200  # flags of code objects
_FOREIGN = (os.path.dirname(os.__file__) + os.sep, "<")  # noqa: PTH120
_WRAPPER = """
def outer({free}):
    def wrapper({parameters}):
        if False: ({free})
        rankloom_ = "the probe"
        if rankloom_.enter(rankloom_.index): rankloom_.remove()
        try: return rankloom_.original({arguments})
        finally: rankloom_.leave(rankloom_.index)
    return wrapper
"""


def _is_own(code: CodeType) -> bool:
    file = code.co_filename
    return not (file.startswith(_FOREIGN) or "-packages" + os.sep in file or file.endswith("rankloom_trace.py"))


def _name(code: CodeType) -> str:
    return str(getattr(code, "co_qualname", code.co_name)).replace(".<locals>", "")


def _id(code: CodeType) -> int:
    """The same on every rank, whatever each has imported."""
    return 1 << 48 | zlib.crc32(ascii((code.co_filename, code.co_firstlineno, code.co_name)).encode())


def _within(code: CodeType) -> list[CodeType]:
    return [each for each in code.co_consts if isinstance(each, CodeType)]


def _is_listed(code: CodeType) -> bool:
    """Lambdas and comprehensions count as part of the function that holds them."""
    return code.co_name == "<module>" or (bool(code.co_flags & _IS_FUNCTION) and not code.co_name.startswith("<"))


def _is_lookup(operation: str) -> bool:
    return operation in ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD")


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in _within(code) if not _is_listed(each) and each.co_flags & _IS_FUNCTION)
    if code.co_name == "<module>":  # it defines every function, but calls few
        return {each.argval for each in dis.get_instructions(code) if _is_lookup(each.opname)}.union(*inner)
    return {*code.co_names, *code.co_freevars, *code.co_varnames, *code.co_cellvars}.union(*inner)


class _Wrapped:
    """Before Python 3.12. The function keeps its identity, and for a while its code is a call of a copy of it."""

    def __init__(self, function: FunctionType, index: int, calls: SimpleNamespace) -> None:
        self.function, self.code, self.index = function, function.__code__, index
        self.enter, self.leave = calls.enter, calls.leave
        self.original = FunctionType(self.code, function.__globals__, function.__name__, None, function.__closure__)
        self.wrapper = function.__code__ = self._wrapper()

    def remove(self) -> None:
        if self.function.__code__ is self.wrapper:
            self.function.__code__ = self.code

    def _wrapper(self) -> CodeType:
        code, names = self.code, iter(self.code.co_varnames)
        plain = [next(names) for _ in range(code.co_argcount)]
        named = [next(names) for _ in range(code.co_kwonlyargcount)]
        rest = ["*" + next(names)] if code.co_flags & _VARARGS else []
        more = ["**" + next(names)] if code.co_flags & _VARKEYWORDS else []
        only = code.co_posonlyargcount
        parameters = [*plain[:only], *["/"] * bool(only), *plain[only:], *(rest or ["*"] * bool(named)), *named, *more]
        arguments = [*plain, *rest, *(f"{name}={name}" for name in named), *more]
        free = "".join(f"rankloom_{number}," for number in range(len(code.co_freevars)))
        text = _WRAPPER.format(free=free, parameters=", ".join(parameters), arguments=", ".join(arguments))
        wrapper = _within(_within(compile(text, "<rankloom probe>", "exec"))[0])[0]
        constants = tuple(self if each == "the probe" else each for each in wrapper.co_consts)
        return wrapper.replace(co_consts=constants, co_name=code.co_name)


class _Wrapping:
    method = "wrappers"

    def __init__(self, calls: SimpleNamespace) -> None:
        self._calls, self._has_room = calls, False
        self._placed: dict[int, list[_Wrapped]] = {}

    def can_probe(self, code: CodeType) -> bool:
        return bool(code.co_flags & _IS_FUNCTION) and not code.co_flags & _SUSPENDS

    def put_on(self, index: int, code: CodeType, functions: list[FunctionType]) -> None:
        if not self._has_room:  # a probed recursion takes twice the frames
            self._has_room = True
            sys.setrecursionlimit(min(2 * sys.getrecursionlimit(), 2**31 - 1))
        self._placed[index] = [_Wrapped(each, index, self._calls) for each in functions if each.__code__ is code]

    def take_off(self, index: int) -> None:
        for wrapped in self._placed.pop(index, ()):
            wrapped.remove()

    def holders(self, codes: list[CodeType]) -> list[FunctionType]:
        return [each for each in gc.get_referrers(*codes) if type(each) is FunctionType]


class _Monitoring:
    method = "monitoring"

    def __init__(self, calls: SimpleNamespace, monitoring: Any, tool: int) -> None:
        self._monitoring, self._tool, self._events = monitoring, tool, monitoring.events
        self._codes: dict[int, CodeType] = {}
        self._indices: dict[int, int] = {}  # by the code's identity, since hashing one is slow
        indices, enter, leave, events = self._indices, calls.enter, calls.leave, self._events

        def entered(code: CodeType, *_: object) -> None:
            index = indices.get(id(code))
            if index is not None and enter(index):
                monitoring.set_local_events(tool, code, 0)

        def left(code: CodeType, *_: object) -> None:
            index = indices.get(id(code))
            if index is not None:
                leave(index)

        monitoring.use_tool_id(tool, "rankloom")
        for event in (events.PY_START, events.PY_RESUME, events.PY_THROW):
            monitoring.register_callback(tool, event, entered)
        for event in (events.PY_RETURN, events.PY_YIELD, events.PY_UNWIND):
            monitoring.register_callback(tool, event, left)

    def can_probe(self, code: CodeType) -> bool:
        return bool(code.co_flags & _IS_FUNCTION)

    def put_on(self, index: int, code: CodeType, _: list[FunctionType]) -> None:
        events = self._events
        self._codes[index], self._indices[id(code)] = code, index
        self._monitoring.set_events(self._tool, events.PY_UNWIND | events.PY_THROW)  # these cannot be had for one code
        local = events.PY_START | events.PY_RESUME | events.PY_RETURN | events.PY_YIELD
        self._monitoring.set_local_events(self._tool, code, local)

    def take_off(self, index: int) -> None:
        code = self._codes.pop(index, None)
        if code:
            self._monitoring.set_local_events(self._tool, code, 0)
            self._indices.pop(id(code), None)
        if not self._codes:
            self._monitoring.set_events(self._tool, 0)

    def holders(self, _: list[CodeType]) -> list[FunctionType]:
        return []


class _Agent:
    def __init__(self, main: int, calls: SimpleNamespace) -> None:
        self._main, self._calls = main, calls
        monitoring = getattr(sys, "monitoring", None)
        free = [tool for tool in (4, 3, 2) if monitoring and monitoring.get_tool(tool) is None]
        self._way = _Monitoring(calls, monitoring, free[0]) if free else _Wrapping(calls)
        self._codes: dict[int, CodeType] = {}
        self._placed: dict[int, tuple[int, int]] = {}  # generation and function, by index
        self._spots: Counter[tuple[int, int, int]] = Counter()
        self._callers: Counter[tuple[int, int]] = Counter()

    def serve(self, rehearsal: int) -> None:
        cost, lists, told = self._rehearse(rehearsal), 0, time.monotonic()
        self._say("method", self._way.method, "")
        while True:
            asked = self._calls.pause(not self._placed)
            if asked != lists:
                lists = asked
                self._list()
            self._follow(cost)
            self._sample()
            if time.monotonic() - told > 0.2:
                for (state, function, line), count in self._spots.items():
                    self._say("spot", state & 3, count, function, line, state >> 2)
                for (callee, caller), count in self._callers.items():
                    self._say("caller", callee, caller, count)
                self._spots.clear()
                self._callers.clear()
                told = time.monotonic()

    def _say(self, *fields: object) -> None:
        self._calls.say("\t".join(str(field).replace("\t", " ") for field in fields).encode(errors="replace"))

    def _rehearse(self, index: int) -> int:
        """The nanoseconds that a probe adds to a call."""

        def nothing() -> None:
            pass

        def least() -> float:
            times = []
            for _ in range(4):
                start = time.perf_counter()
                for _ in range(100):
                    nothing()
                times.append(time.perf_counter() - start)
            return min(times) / 100

        bare = least()
        self._way.put_on(index, nothing.__code__, [nothing])  # type: ignore[list-item]
        probed = least()
        self._way.take_off(index)
        return max(1, round((probed - bare) * 1e9))

    def _stack(self) -> list[FrameType]:
        """The main thread's frames in the program's own code, the innermost first."""
        frames, frame = [], sys._current_frames().get(self._main)
        while frame:
            if _is_own(frame.f_code) and _is_listed(frame.f_code):
                frames.append(frame)
            frame = frame.f_back
        return frames

    def _discover(self) -> None:
        found = [each.__code__ for each in gc.get_objects() if type(each) is FunctionType]
        found = [code for code in found if _is_own(code)] + [frame.f_code for frame in self._stack()]
        while found:
            code = found.pop()
            found += _within(code)
            if _is_listed(code):
                self._codes.setdefault(_id(code), code)

    def _list(self) -> None:
        self._discover()
        by_name: dict[str, list[int]] = {}
        for number, code in self._codes.items():
            can = int(self._way.can_probe(code))
            self._say("function", number, 0, can, _name(code), code.co_firstlineno, code.co_filename)
            called_as = _name(code).split(".")[-2:][0] if code.co_name in ("__init__", "__call__") else code.co_name
            by_name.setdefault(called_as, []).append(number)
        for number, code in self._codes.items():
            for callee in {callee for name in _names_in(code) for callee in by_name.get(name, ())} - {number}:
                self._say("calls", number, callee)
        self._say("listed")

    def _follow(self, cost: int) -> None:
        rows = [tuple(map(int, line.split())) for line in self._calls.wishes().splitlines()]
        wanted = {index: (generation, number) for index, generation, number in rows}
        for index in [index for index, wish in self._placed.items() if wanted.get(index) != wish]:
            self._way.take_off(index)
            del self._placed[index]
        new = {index: wish for index, wish in wanted.items() if index not in self._placed}
        if any(number not in self._codes for _, number in new.values()):
            self._discover()
        codes = {number: self._codes[number] for _, number in new.values() if number in self._codes}
        holders = self._way.holders(list(codes.values())) if codes else []
        for index, (generation, number) in new.items():
            found = number in codes and self._way.can_probe(codes[number])
            self._placed[index] = generation, number
            if found:
                self._say("on", number, _name(codes[number]))
                self._way.put_on(index, codes[number], holders)
            self._calls.placed(index, generation, found, cost)

    def _sample(self) -> None:
        state = self._calls.look()
        stack = self._stack() if state >= 0 else []
        if stack:
            # A recursion counts once, so its depth costs little.
            codes = {id(frame.f_code): frame.f_code for frame in reversed(stack)}
            numbers = [_id(code) for code in codes.values()]
            self._callers.update(zip(numbers[1:], numbers))  # noqa: B905
            self._spots[state, _id(stack[0].f_code), stack[0].f_lineno or stack[0].f_code.co_firstlineno] += 1


def serve(main: int, rehearsal: int, *addresses: int) -> None:
    number, text, holding = ctypes.c_int, ctypes.c_char_p, ctypes.PYFUNCTYPE
    kinds: dict[str, Callable[[int], object]] = {
        "enter": holding(number, number),
        "leave": holding(None, number),
        "pause": ctypes.CFUNCTYPE(number, number),
        "wishes": holding(text),
        "placed": holding(None, number, number, number, number),
        "look": holding(number),
        "say": holding(None, text),
    }
    calls = SimpleNamespace(**{name: kind(addresses[at]) for at, (name, kind) in enumerate(kinds.items())})
    _Agent(main, calls).serve(rehearsal)
