"""Finds, for each instruction, what can still steer the program. States that differ only in the rest are equal."""

from collections.abc import Hashable, Sequence

from codegen.checker.state import Code, Instruction


def find_what_steers(codes: Sequence[Code]) -> set[Hashable]:
    """Fills in each code's `live`. Returns the channels and collectives whose data steers."""
    steering: set[Hashable] = set()
    for code in codes:
        code.live = [0] * len(code.instructions)
    changed = True
    while changed:
        changed, known = False, len(steering)
        for code in codes:
            for pc in reversed(range(len(code.instructions))):
                before = _live_before(code.instructions[pc], pc, code.live, steering)
                changed |= before != code.live[pc]
                code.live[pc] = before
        changed |= len(steering) > known
    return steering


def _live_before(instruction: Instruction, pc: int, live: Sequence[int], steering: set[Hashable]) -> int:
    after = live[pc + 1] if instruction.falls_through else 0
    for target in (instruction.target, *instruction.also_to):
        if target is not None:
            after |= live[target]
    if instruction.unloads & after:
        steering.add(instruction.cargo)
    before = after & ~instruction.kills | instruction.steers
    for writes, reads in instruction.flows:
        if writes & after:
            before |= reads
    return before | instruction.loads if instruction.cargo in steering else before
