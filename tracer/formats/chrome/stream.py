"""The events of a JSON trace one by one, however large the file."""

import codecs
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from groundwork.files import MEBIBYTE
from tracer.formats.source import Source

LARGEST_VALUE = 16 * MEBIBYTE  # an event, or whatever else comes before the events

_SIGN = re.compile(r"[^\s,]")  # writers leave out commas, and add them
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)  # a float cannot hold nanoseconds since 1970


class _Stop(Exception):
    pass


class Stream:
    def __init__(self, source: Source) -> None:
        self.about: dict[str, Any] = {}  # the otherData that came before the events
        self._source, self._pieces = source, source.text()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text, self._at, self._line, self._column = "", 0, 1, 0  # the last two: where the text starts

    def __iter__(self) -> Iterator[Any]:
        try:
            is_object = self._take() == "{"
            if is_object and not self._reach_events():
                return
            while (sign := self._peek()) == "{":
                yield self._value()
            # The format lets a bare array go without its end.
            if sign != "]" and (sign or is_object):
                raise _Stop("an event should start here" if sign else "the file ends too early")
        except _Stop as stop:
            line, column = self._place()
            self._source.broke(f"line {line:,}" + f", column {column + 1:,}" * (column > 200), str(stop))

    def _reach_events(self) -> bool:
        while self._peek() == '"':
            key = self._value()
            if self._take() != ":":
                break
            if key == "traceEvents":
                if self._take() != "[":
                    raise _Stop("traceEvents is not a list")
                return True
            self._peek()
            if isinstance(value := self._value(), dict) and key == "otherData":
                self.about = value
        if self._peek() != "}":
            raise _Stop("it is not valid JSON" if self._peek() else "the file ends too early")
        return False

    def _place(self) -> tuple[int, int]:
        lines = self._text.count("\n", 0, self._at)
        return self._line + lines, self._at - self._text.rfind("\n", 0, self._at) - 1 + self._column * (not lines)

    def _more(self) -> bool:
        if (piece := next(self._pieces, None)) is None:
            return False
        self._line, self._column = self._place()
        self._text, self._at = self._text[self._at :] + self._decoder.decode(piece), 0
        return True

    def _peek(self) -> str:
        while not (found := _SIGN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._more():
                return ""
        self._at = found.start()
        return found[0]

    def _take(self) -> str:
        sign = self._peek()
        self._at += len(sign)
        return sign

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end < len(self._text) or isinstance(value, dict) or not self._more():  # a number may go on
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Unterminated") and error.pos < len(self._text) - 16:
                    self._at = error.pos
                    raise _Stop("it is not valid JSON") from None
                if len(self._text) - self._at > LARGEST_VALUE:
                    raise _Stop(f"a value is longer than {LARGEST_VALUE // MEBIBYTE} MiB") from None
                if not self._more():
                    raise _Stop("the file ends too early") from None
            except RecursionError:
                raise _Stop("its values are nested too deeply") from None
            except (ValueError, ArithmeticError):
                raise _Stop("a number has too many digits") from None
