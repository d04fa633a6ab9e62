import random
from dataclasses import replace

import pytest

from codegen.edits.errors import BadLine, EditRefused
from codegen.edits.slots import Slot, locate
from codegen.edits.typing import insert_line, line_of, parse_line, retype_step
from codegen.model.drawing import LANGUAGES, Step
from codegen.model.kinds import KINDS
from tests.codegen.edits.drawings import SKY, each_drawing


@pytest.mark.parametrize(
    ("line", "kind", "subject", "fields"),
    [
        ("send x to me + 1 on pass", "send", "x", {"to": "me + 1", "channel": "pass"}),
        ("receive row from any sender who", "receive", "row", {"from": "any", "sender": "who"}),
        ("Recv u[0, 1:w] from any as w", "receive", "u[0, 1:w]", {"from": "any", "sender": "w"}),
        ("send to w on stop", "send", "null", {"to": "w", "channel": "stop"}),
        ("send to to to + on on on", "send", "to", {"to": "to + on", "channel": "on"}),
        ("exchange a into b to 0 if me else 1", "exchange", "a", {"into": "b", "to": "0 if me else 1"}),
        ("for i in range(n):", "for", "i in range(n)", {}),
        ("x = 3", "set", "x = 3", {}),
        ("wait[i] += x == 2;", "set", "wait[i] += x == 2", {}),
        ("a[i == 0] = 1", "set", "a[i == 0] = 1", {}),
        ("k++", "set", "k += 1", {}),
        ("allreduce change op max", "allreduce", "change", {"op": "max"}),
        ("scan x by or exclusive over row", "scan", "x", {"op": "or", "exclusive": "true", "over": "row"}),
        ("gather counts counts counts root root", "gather", "counts", {"counts": "counts", "root": "root"}),
        ("reduce x root sink on hub all", "reduce", "x", {"root": "sink", "hub": "all"}),
        ("barrier on all", "barrier", "", {"hub": "all"}),
        ("select from any:", "select", "", {"from": "any"}),
        ("print sent {x} to {y}:", "print", "sent {x} to {y}:", {}),
        ('print(f"x = {x}")', "print", "x = {x}", {}),
        ("require n > 0 message it's on {n}", "require", "n > 0", {"message": "it's on {n}"}),
        ("code z * z + c changes a,b cost 1e-9 * n", "code", "z * z + c", {"changes": "a, b", "cost": "1e-9 * n"}),
        ("code count up c: cost += 1;", "code", "count up", {"c": "cost += 1;"}),
        ("swap u and v", "swap", "u, v", {}),
        ("\ufeffloop\r\n", "while", "true", {}),
        ("send\xa0x\tto 1", "send", "x", {"to": "1"}),
        ("break;", "break", "", {}),
        ("send", "send", "", {}),
    ],
)
def test_a_line_is_read(line, kind, subject, fields):
    assert parse_line(line) == Step("", kind, subject, fields)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("", "The line is empty"),
        ("sned x", "Did you mean 'send'"),
        ("send x too 1", "Did you mean 'to'"),
        ("send x root 0", "any of: to, on, mode, request"),
        ("send x to", "Something must follow 'to'. An index"),
        ("send x to 1 to 2", "'to' is given twice"),
        ("send x on a-b", "cannot name a channel"),
        ("reduce x op mx", "Did you mean 'max'"),
        ("barrier now", "'now' has no meaning"),
        ("for (int i = 0; i < n; i++)", r"for i in range\(n\)"),
        ("int x = 3", "Assign, as in x = 3"),
        ("else:", "else part"),
        ("x" * 100_000, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_told_its_cure(line, told):
    with pytest.raises(BadLine, match=told):
        parse_line(line)


@each_drawing
def test_retyping_a_steps_own_line_changes_nothing(drawing):
    for _, step in drawing.all_steps():
        assert retype_step(drawing, step.id, line_of(step)) == drawing
        assert step.kind == "code" or "`" not in line_of(step)


WORDS = [*"x1=+[](),:`'\"{", "to", "on", "hub", "root", "if", "max", "true", "null", "c", "message", " ", " ", " "]


def test_any_step_survives_its_line():
    chance = random.Random(1)

    def text():
        return "".join(chance.choices(WORDS, k=chance.randint(0, 5)))

    for _ in range(3000):
        kind, spec = chance.choice(list(KINDS.items()))
        fields = {key: text() for key in spec.fields if key not in LANGUAGES and chance.random() < 0.4}
        step = Step("", kind, text() if spec.example else "", {k: v for k, v in fields.items() if v.strip()})
        assert parse_line(line_of(step)) == step, line_of(step)


def test_any_line_is_a_step_or_is_refused():
    chance = random.Random(2)
    for _ in range(3000):
        line = " ".join([chance.choice(list(KINDS)), *chance.choices(WORDS, k=chance.randint(0, 6))])
        try:
            step = parse_line(line)
        except BadLine as refusal:
            assert refusal.findings[0].advice
        else:
            assert step.fields.keys() <= set(KINDS[step.kind].fields)


def test_retyping_keeps_code_and_inner_steps():
    loop, move = locate(SKY, "loop").step, locate(SKY, "move").step
    assert locate(retype_step(SKY, "loop", "if k"), "loop").step == Step(
        "loop", "if", "k", {}, {"then": loop.blocks["do"]}
    )
    code = {key: move.fields[key] for key in ("c", "python")}
    assert locate(retype_step(SKY, "move", "code go"), "move").step == replace(move, subject="go", fields=code)
    for step_id in ("loop", "move"):
        with pytest.raises(EditRefused):
            retype_step(SKY, step_id, "x = 1")


def test_a_line_is_inserted():
    drawing, step_id = insert_line(SKY, Slot("boss", 1), "x = 3")
    assert drawing.processes[0].steps[1] == Step(step_id, "set", "x = 3")
