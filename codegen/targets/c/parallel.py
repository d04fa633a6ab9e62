"""Parallel loops: OpenMP in C, and oneTBB in C++. Both cut the range into the same chunks."""

from collections.abc import Callable

from codegen.expressions import build
from codegen.expressions.tree import Literal, Symbol
from codegen.meaning.c_code import CText
from codegen.meaning.program import Assign, Block, Copy, ParallelFor, statements_in
from codegen.targets.c.expressions import CExpressions
from codegen.targets.c.spelling import type_name
from codegen.targets.context import Context
from codegen.targets.lines import Lines
from tracer.pools import CHUNK

_OPERATORS = {"sum": "+", "prod": "*", "and": "&&", "or": "||"}
_NEUTRAL = {"sum": "0", "prod": "1", "and": "1", "or": "0"}  # min and max start from the variable's own value


class ParallelLoop:
    def __init__(self, context: Context, expressions: CExpressions, lines: Lines, loop: ParallelFor) -> None:
        self._context, self._text, self._lines, self._loop = context, expressions.text, lines, loop
        self._chunks, self._chunk = map(context.namer.local, ("chunks", "chunk"))
        self.hiding: list[tuple[range, list[str]]] = []  # rows in which these names are not the function's

    def write(self, write_block: Callable[[Block], None]) -> None:
        lines, loop, text = self._lines, self._loop, self._text
        limits = ", ".join(map(text, (loop.start, loop.stop, loop.step)))
        size = text(loop.chunk) if loop.chunk else "$ANY_SIZE"
        lines.add("{")
        with lines.indented():
            lines.call(f"const $Chunks {self._chunks} = $cut_range", [limits, size, text(loop.dynamic)], ";")
            (self._with_tbb if self._context.language == "cpp" else self._with_openmp)(write_block)
        lines.add("}")

    def _with_openmp(self, write_block: Callable[[Block], None]) -> None:
        lines, loop, chunks, chunk = self._lines, self._loop, self._chunks, self._chunk
        if isinstance(loop.dynamic, Literal):
            schedule = "dynamic" if loop.dynamic.value else "static, 1"
        else:
            schedule = "runtime"
            lines.add(f"omp_set_schedule({chunks}.dynamic ? omp_sched_dynamic : omp_sched_static, 1);")
        clauses = (f" reduction({_OPERATORS.get(op, op)} : {symbol.name})" for symbol, op in loop.reductions.items())
        self.hiding.append((range(len(lines.rows), len(lines.rows) + 1), ["schedule", "dynamic", "runtime"]))
        lines.add(f"#pragma omp parallel for schedule({schedule}){''.join(clauses)}")
        lines.add(f"for (long {chunk} = 0; {chunk} < {chunks}.count; {chunk}++) {{")
        with lines.indented():
            self._turns(write_block)
        lines.add("}")

    def _with_tbb(self, write_block: Callable[[Block], None]) -> None:
        lines, namer = self._lines, self._context.namer
        reductions = [
            (symbol.name, type_name(symbol.element), namer.beside(symbol, "shares"), op)
            for symbol, op in self._loop.reductions.items()
        ]
        for name, kind, shares, op in reductions:
            lines.add(f"tbb::combinable<{kind}> {shares}([&] {{ return {_NEUTRAL.get(op, name)}; }});")
        lines.add(f"$for_each_chunk({self._chunks}, [&](long {self._chunk}) {{")
        top = len(lines.rows)
        with lines.indented():
            lines.add(*(f"{kind} {name} = {shares}.local();" for name, kind, shares, _ in reductions))
            self._turns(write_block)
            lines.add(*(f"{shares}.local() = {name};" for name, _, shares, _ in reductions))
        self.hiding.append((range(top, len(lines.rows)), [name for name, *_ in reductions]))
        lines.add("});")
        share = namer.local("share")
        for name, kind, shares, op in reductions:
            value = f"{name} {_OPERATORS[op]} {share}" if op in _OPERATORS else f"std::{op}({name}, {share})"
            lines.add(f"{shares}.combine_each([&]({kind} {share}) {{ {name} = {value}; }});")

    def _turns(self, write_block: Callable[[Block], None]) -> None:
        lines, loop, namer = self._lines, self._loop, self._context.namer
        name, kind, end = loop.variable.name, type_name(loop.variable.element), namer.beside(loop.variable, "end")
        if not self._context.plain:
            lines.add(f'rankloom_begin("{CHUNK}");')
        lines.add(f"const long {end} = $chunk_start({self._chunks}, {self._chunk} + 1);")
        test = "<" if loop.step.bounds[0] > 0 else ">" if loop.step.bounds[1] < 0 else "!="
        step = self._text(loop.step) if isinstance(loop.step, Literal) else f"{self._chunks}.step"
        advance = f"{name}++" if loop.step == build.ONE else f"{name} += {step}"
        lines.add(
            f"for ({kind} {name} = $chunk_start({self._chunks}, {self._chunk}); {name} {test} {end}; {advance}) {{"
        )
        with lines.indented():
            top = len(lines.rows)
            write_block(loop.body)
            body, lines.rows[top:] = lines.rows[top:], []
            own = self._declare_own(CText("\n".join(row.text for row in body)))
            lines.rows += body
            self.hiding.append((range(top, len(lines.rows)), own))
        lines.add("}")
        if not self._context.plain:
            lines.add("rankloom_end();")

    def _declare_own(self, body: CText) -> list[str]:
        """Each turn has its own private variables, and its own scratch space for swap and the like."""
        written = (each.target.symbol for each in statements_in(self._loop.body) if isinstance(each, Assign | Copy))
        own: list[Symbol] = [*self._loop.private, *(symbol for symbol in written if symbol.role == "temporary")]
        read = {name for index, name in body.uses() if not body.is_assigned(index)} - body.declared()
        names = {symbol: self._context.namer.of(symbol) for symbol in own}
        for symbol, name in names.items():
            self._lines.add(f"{type_name(symbol.element)} {name}{' = 0' * (symbol.role == 'variable')};")
            if name not in read:
                self._lines.add(f"(void){name};")
        return list(names.values())
