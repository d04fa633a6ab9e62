import random
from dataclasses import replace

import pytest

from codegen.edits.completion import completions, declare, guess_declaration, line_completions, undeclared
from codegen.edits.slots import Slot
from codegen.edits.texts import all_texts
from codegen.edits.typing import insert_line, line_of
from codegen.meaning.analysis import analyse
from groundwork.findings import Place
from tests.codegen.edits.drawings import SKY, each_drawing


def offered(step, key, before, process="worker"):
    return [offer.text for offer in completions(SKY, Place(process=process, step=step, key=key), before)]


@pytest.mark.parametrize(
    ("step", "key", "before", "names"),
    [
        ("store", None, "x = i", ["i", "isqrt", "int"]),
        ("give", "to", "i", ["isqrt", "int"]),
        ("store", None, "", ["x", "bodies", "part", "k"]),
        ("store", None, "x = bodies[i + 1].", ["at_", "x"]),
        ("store", None, "x = (bodies[i].at_.", ["x", "y"]),
        ("store", None, "x = row.", ["me", "count"]),
        ("store", None, "x = boss.", ["count"]),
        ("say", None, "b", []),
        ("say", None, "a {bod", ["bodies"]),
        ("move", "c", "// bod", []),
        ("move", "python", "'bod", []),
        ("move", "c", "Body *b = bodies; b->a", ["at_"]),
        ("move", "python", "no", ["norm"]),
        ("give", "channel", "", ["up"]),
        ("give", "mode", "", ["standard", "synchronous", "buffered", "how"]),
        ("finish", None, "", ["out"]),
        ("add", "over", "", ["row"]),
        ("add", "op", "ma", ["max", "maxloc"]),
        ("add", "hub", "", ["team"]),
        ("get", "root", "", ["boss", "worker"]),
        ("get", "counts", "r", ["r", "rank", "row"]),
        ("take", "from", "an", ["any"]),
        (None, "variables.k", "P", ["Point"]),
        (None, "variables.k", "int[p", []),
        (None, "count", "r", ["rest"]),
        (None, "count", "bo", ["boss"]),
        (None, "constants.h", "h", ["how"]),
    ],
)
def test_a_field_offers_what_belongs_there(step, key, before, names):
    assert offered(step, key, before) == names


@pytest.mark.parametrize(
    ("before", "names"),
    [
        ("se", ["set", "send", "select"]),
        ("send bo", ["bodies", "boss"]),
        ("send x ", ["to", "on", "mode", "request"]),
        ("send x to me + 1 o", ["on"]),
        ("send x on ", ["up"]),
        ("receive x on ", []),
        ("receive x sender ", ["k"]),
        ("barrier ", ["over", "hub"]),
        ("bodies[i].", ["at_", "x"]),
        ("x = ep", ["eps"]),
        ("for j in ", ["range"]),
    ],
)
def test_a_line_offers_what_comes_next(before, names):
    assert [offer.text for offer in line_completions(SKY, Slot("worker", 0, "loop", "do"), before)] == names


@each_drawing
def test_every_half_typed_text_is_offered_names(drawing):
    chance = random.Random(drawing.name)
    for text in all_texts(drawing):
        before = text.text[: chance.randint(0, len(text.text))]
        assert all(offer.text.isidentifier() for offer in completions(drawing, text.place, before))
    for process, step in drawing.all_steps():
        assert undeclared(drawing, Place(process=process.name, step=step.id)) == []
        before = line_of(step)[: chance.randint(0, 40)]
        assert all(offer.text.isidentifier() for offer in line_completions(drawing, Slot(process.name, 0), before))


@pytest.mark.parametrize(
    ("line", "guesses"),
    [
        ("q = 3", ["variable q: int"]),
        ("q = x * 2", ["variable q: double"]),
        ("q = k / 2", ["variable q: double"]),
        ("q = bodies[0]", ["variable q: Body"]),
        ("q[1, k] = 0.5", ["variable q: double[,]"]),
        ("q.y = 1", ["variable q: Point"]),
        ("swap q, bodies", ["variable q: Body[h]"]),
        ("send q on up", ["variable q: double"]),
        ("gather x into q", ["variable q: double[]"]),
        ("for j in range(steps)", ["parameter steps: int"]),
        ("while x > tolerance", ["parameter tolerance: double"]),
        ("send x on up mode way", ["parameter way: string"]),
        ("barrier over pair", ["group pair: me % 2"]),
        ("print {q:.2f} {me} {min(k, n)}", ["variable q: double"]),
    ],
)
def test_a_guessed_declaration_makes_the_step_valid(line, guesses):
    drawing, step_id = insert_line(SKY, Slot("worker", 0), line)
    found = undeclared(drawing, Place(process="worker", step=step_id))
    assert list(map(str, found)) == guesses
    assert not analyse(declare(drawing, found[0])).findings


def test_a_receive_takes_its_types_from_the_other_end():
    boss = replace(SKY.processes[0], variables={})
    drawing, _ = insert_line(replace(SKY, processes=(boss, SKY.processes[1])), Slot("boss", 0), "receive x sender who")
    assert [guess_declaration(drawing, "boss", name).text for name in ("x", "who")] == ["double", "int"]
    assert guess_declaration(drawing, "boss", "while") is None
