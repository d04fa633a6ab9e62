"""Setting what a program printed or wrote against what a check expects."""

import math
import re
from collections import Counter
from decimal import Decimal

from groundwork.words import counted, format_bytes
from ide.workflows.labs.lab import Span, Tolerance

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_IS_NUMBER = re.compile(_NUMBER).fullmatch
_WORD = re.compile(rf"{_NUMBER}|[^\W\d]+|\S")
_EXPECTED_WORD = re.compile(rf"<\*>|<(?:{_NUMBER})?\.\.(?:{_NUMBER})?>|{_WORD.pattern}")
_QUOTED = 100  # characters of a line


def parse_span(text: str) -> Span | None:
    if _IS_NUMBER(text):
        return Span(float(text), float(text))
    ends = re.fullmatch(rf"({_NUMBER})? ?\.\. ?({_NUMBER})?", text)
    span = Span(float(ends[1] or -math.inf), float(ends[2] or math.inf)) if ends else None
    return span if span and span.low <= span.high else None


def text_difference(found: str, expected: str, tolerance: Tolerance, any_order: bool = False) -> str:
    """The first thing that is wrong, or nothing. Spaces, empty lines and the spelling of numbers do not count."""
    have, want = ([line.strip() for line in text.splitlines() if line.strip()] for text in (found, expected))
    within = f" (within {tolerance})" if tolerance.amount else ""
    if any_order and len(have) > 2 * len(want) + 100:  # too many to set each against each
        return f"has {counted(len(have), 'line')}, and should have {len(want):,}"
    if any_order:
        same = Counter(have) & Counter(want)
        have, want = (list((Counter(lines) - same).elements()) for lines in (have, want))
        for wanted in sorted(want, key=lambda line: line.count("<")):  # a pattern might take another's line
            at = next((at for at, line in enumerate(have) if _fits(line, wanted, tolerance)), None)
            if at is None:
                return f"lacks the line {_quote(wanted)}{within}" + (f", and has {_quote(have[0])}" if have else "")
            del have[at]
        return f"has a line too many: {_quote(have[0])}" if have else ""
    for number, (line, wanted) in enumerate(zip(have, want, strict=False), 1):
        if not _fits(line, wanted, tolerance):
            where = f" in line {number}" * (len(want) > 1)
            return f"has {_quote(line)}{where}, and should have {_quote(wanted)}{within}"
    if len(have) < len(want):
        ends = f"ends after {counted(len(have), 'line')}" if have else "is empty"
        return f"{ends}, and should {'go on with' if have else 'have'} {_quote(want[len(have)])}"
    extra = have[len(want) :]
    return f"has {counted(len(extra), 'line')} too many, from {_quote(extra[0])} on" if extra else ""


def file_difference(found: bytes, expected: bytes, tolerance: Tolerance) -> str:
    """A text is compared as output is, and anything else byte by byte."""
    if found == expected:
        return ""
    try:
        if b"\0" not in expected:
            return text_difference(found.decode("utf-8-sig", "replace"), expected.decode("utf-8-sig"), tolerance)
    except UnicodeDecodeError:
        pass
    if len(found) != len(expected):
        return f"holds {format_bytes(len(found))}, and should hold {len(expected):,} bytes"
    return f"differs from byte {next(at for at, byte in enumerate(found) if byte != expected[at]):,} on"


def _fits(line: str, wanted: str, tolerance: Tolerance) -> bool:
    words, patterns = _WORD.findall(line), _EXPECTED_WORD.findall(wanted)
    return len(words) == len(patterns) and all(
        _word_fits(word, pattern, tolerance) for word, pattern in zip(words, patterns, strict=True)
    )


def _word_fits(word: str, pattern: str, tolerance: Tolerance) -> bool:
    if pattern in (word, "<*>"):
        return True
    if not _IS_NUMBER(word):
        return False
    if _IS_NUMBER(pattern):  # a double cannot tell large whole numbers apart
        return tolerance.allows(float(word), float(pattern)) if tolerance.amount else Decimal(word) == Decimal(pattern)
    span = parse_span(pattern[1:-1]) if pattern.startswith("<") else None
    return span is not None and float(word) in span


def _quote(line: str) -> str:
    return f"“{line[:_QUOTED]}{'…' * (len(line) > _QUOTED)}”"
