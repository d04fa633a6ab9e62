"""What stays the same in every round of a loop that only communicates, and is safe to compute before it."""

from collections.abc import Iterator

from codegen.expressions.memory import is_contiguous
from codegen.expressions.tree import Data, Expr, Extent, Operation, Span, Team, parts
from codegen.meaning.program import Code, Exchange, For, Receive, Resize, Send, Statement, Swap, While, statements_in


def steady_messages(loop: For | While) -> Iterator[Data]:
    body = _tight_body(loop)
    swapped = {array for step in body if isinstance(step, Swap) for array in (step.first, step.second)}
    for step in body:
        if not isinstance(step, Send | Receive | Exchange):
            continue
        for data in (step.data, step.into if isinstance(step, Exchange) else None):
            if not data or not data.shape or not is_contiguous(data) or data.symbol in swapped or data.symbol.resizable:
                continue
            # An index may be out of range until a condition in the loop says otherwise, but a slice never fails.
            spans = [subscript for subscript in data.subscripts if isinstance(subscript, Span)]
            ends = (end for span in spans for end in (span.start, span.stop))
            if (
                data.base is data.symbol
                and len(spans) == len(data.subscripts)
                and all(_is_steady(e, loop) for e in ends)
            ):
                yield data


def steady_peers(loop: For | While) -> Iterator[tuple[Expr, Team]]:
    for step in _tight_body(loop):
        if isinstance(step, Send | Exchange) and _is_steady(step.to, loop):
            yield step.to, step.channel.receiver
        if isinstance(step, Receive | Exchange) and step.source and _is_steady(step.source, loop):
            yield step.source, step.channel.sender


def _tight_body(loop: For | While) -> list[Statement]:
    body = list(statements_in(loop.body))
    return [] if any(isinstance(step, Code | For | While | Resize) for step in body) else body


def _is_steady(expr: Expr, loop: For | While) -> bool:
    for part in parts(expr):
        match part:
            case Data() if part.symbol.writable or (isinstance(loop, For) and part.symbol is loop.variable):
                return False
            case Extent(symbol) if symbol.resizable:
                return False
            case Operation("<<", (_, bits)):
                if bits.bounds[0] < 0 or bits.bounds[1] > 63:
                    return False
            case Operation(name) if name not in ("+", "-", "*"):
                return False
    return True
