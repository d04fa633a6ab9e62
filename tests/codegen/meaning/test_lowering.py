import re
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from codegen.meaning.program import Collective, If, Marked, Shares, statements_in
from codegen.model.drawing import LANGUAGES, Step
from codegen.model.kinds import KINDS, OPERATIONS
from codegen.storage.files import load_drawing, parse_drawing
from groundwork.errors import UserError
from groundwork.findings import errors_in
from tests.codegen.meaning.sketching import sketch
from tests.codegen.storage.samples import SAMPLE, drawings, with_step
from tests.support import ROOT

EVERY_KEY = load_drawing(SAMPLE).drawing


def lowered(steps, **parts):
    body = analyse(sketch(steps, **parts).drawing).checked().routines[1].body
    return [statement for statement in statements_in(body) if not isinstance(statement, Marked)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_sample_of_format_1_is_sound(language):
    analysis = analyse(EVERY_KEY, language)
    assert analysis.findings == ()
    assert [place.step for place in analysis.program.steps] == [step.id for _, step in EVERY_KEY.all_steps()]
    assert [(c.name, c.tag, str(c.element), c.lane) for c in analysis.channels.values()] == [
        ("result", 1, "long", None),
        ("done", 2, "None", None),
        ("echo", 3, "long", None),
        ("shift", 4, "long", None),
    ]


@pytest.mark.parametrize(
    ("step", "statements"),
    [
        ("set: later = u[0]", "Resize Copy"),
        ("set: three = four[1:]", "Copy"),
        ("set: u[:, 0] = later", "Require Copy"),
        ("set: three = three[0] + 1", "Assign Assign"),
        ("swap: ['three[0]', k]", "Assign Assign Assign"),
        ("broadcast: later", "Resize If Assign Broadcast If Resize Broadcast"),
        ("allreduce: 'u[:, 0]'", "Resize Copy Reduce Require Copy"),
        ("{scan: k, exclusive: true}", "Reduce If Assign"),
        ("for: i in range(0, 9, k)", "Require For"),
    ],
)
def test_what_a_step_does_besides_is_spelled_out(step, statements):
    assert [type(statement).__name__ for statement in lowered(f"- {step}")] == statements.split()


def test_code_changes_all_that_it_names_unless_it_says_otherwise():
    guessed, told = lowered("- {code: a, c: x = k * n + boss.count;}\n- {code: b, c: x = k;, changes: []}")
    assert set(guessed.visible) == {"x", "k", "n", "boss"}
    assert ([symbol.name for symbol in guessed.changes], told.changes) == (["k", "x"], ())


def test_a_select_gets_a_communicator_where_other_channels_reach_its_process():
    sends = "- {send: k, channel: a, to: 0}\n- {send: k, channel: b, to: 0}"
    drawing = sketch("- select:\n  - {receive: k, channel: a}\n- {receive: k, channel: b}", boss=sends).drawing
    assert {name: channel.lane for name, channel in analyse(drawing).checked().channels.items()} == {
        "a": "a",
        "b": None,
    }


def test_constants_are_set_up_after_what_they_use():
    program = analyse(sketch(process="constants: {b: 'coords[0]', a: n}\ngrid: {dims: [a]}").drawing).checked()
    assert [place.key for place, _ in program.routines[1].set_up][:3] == ["constants.a", "grid", "constants.b"]


def assert_judged(drawing, language):
    analysis = analyse(drawing, language)
    assert (analysis.program is None) == bool(errors_in(analysis.findings))
    assert all(finding.advice for finding in analysis.findings)
    if analysis.program:
        bodies = (statements_in(routine.body) for routine in analysis.program.routines)
        assert all(statement.body for body in bodies for statement in body if isinstance(statement, Marked))
        with suppress(UserError):
            plan_launch(analysis.program, 4, {})


DATA = ["", "null", "k", "x", "best", "three", "u", "later", "whole", "n", "how", "1", "2.5", "me", "u[:, 0]", "u[1]"]
DATA += ["three[:0]", "best.value", "table", "table[1:]", "bests", "'text'"]
WORDS = {
    "op": OPERATIONS,
    "hub": ["h"],
    "over": ["g", "node"],
    "channel": ["a"],
    "request": ["q"],
    "exclusive": ["true"],
    "root": ["0", "k", "boss", "node", "node[k]"],
    "counts": ["1", "0", "r", "k", "three", "later", "block_size(n, count, r)"],
    "into_counts": ["r", "three"],
}
PARTNERS = sketch(process="groups: {g: me % 2}", variables="table: double[,]\nbests: Best[]").drawing


@settings(max_examples=1000)
@given(st.randoms(use_true_random=True))
def test_any_pair_of_steps_is_judged(random):
    kind = random.choice(list(KINDS))
    shared = {key for key in KINDS[kind].fields if key == "channel" or random.random() < 0.4}

    def step(step_id):
        subject = random.choice({"set": ["{} = {}"], "swap": ["{}, {}"], "resize": ["{}[{}]"]}.get(kind, ["{}"]))
        keys = [key for key in KINDS[kind].fields if (key in shared) != (random.random() < 0.1)]
        fields = {key: text for key in keys if (text := random.choice(WORDS.get(key, DATA)))}
        return Step(step_id, kind, subject.format(*random.choices(DATA, k=2)), fields)

    boss, node = PARTNERS.processes
    boss = replace(node, name="boss", count=random.choice("12"), steps=(step("a"),) if "hub" in shared else ())
    assert_judged(replace(PARTNERS, processes=(boss, replace(node, steps=(step("b"),)))), None)


def mpi_calls(block):
    """What a rank's partners must match. Both sides of a choice of role make the same calls."""
    calls = []
    for statement in block:
        if isinstance(statement, Marked):
            calls += mpi_calls(statement.body)
        elif isinstance(statement, If):
            assert mpi_calls(statement.then) == mpi_calls(statement.otherwise)
            calls += mpi_calls(statement.then)
        elif isinstance(statement, Collective):
            kind = getattr(statement, "kind", type(statement).__name__)
            varying = getattr(statement, "varying", isinstance(getattr(statement, "sent", None), Shares))
            in_place = kind in ("allreduce", "scan", "AllToAll") and statement.data is None
            calls.append((kind, varying, in_place))
    return calls


@pytest.mark.parametrize("kind", [kind for kind, spec in KINDS.items() if "hub" in spec.fields and spec.example])
def test_steps_that_are_let_through_on_a_hub_make_the_same_calls(kind):
    random, node, sound = Random(1), PARTNERS.processes[1], 0
    data = ["null", "x", "u", "later", "table", "u[:, 0]", "u[1]", "1"]
    choices = {"into": data, "counts": ["r", "three"], "root": ["boss", "node[k]"]}

    def process(name, count):
        keys = [key for key in choices if key in KINDS[kind].fields and random.random() < 0.5]
        fields = {"hub": "h", **{key: random.choice(choices[key]) for key in keys}}
        return replace(node, name=name, count=count, steps=(Step(name, kind, random.choice(data), fields),))

    for _ in range(300):
        drawing = replace(PARTNERS, processes=(process("boss", random.choice("12")), process("node", "rest")))
        if program := analyse(drawing).program:
            first, second = (mpi_calls(routine.body) for routine in program.routines)
            assert first == second, [step for _, step in drawing.all_steps()]
            sound += 1
    assert sound > 10


@settings(max_examples=200)
@given(st.randoms(use_true_random=True), st.sampled_from([None, *LANGUAGES]))
def test_any_mutation_of_a_sound_drawing_is_judged(random, language):
    steps = [step for _, step in EVERY_KEY.all_steps()]
    words = [text for step in steps for text in (step.subject, *step.fields.values())]

    def mutate(step):
        kind = random.choice([step.kind, random.choice(list(KINDS))])
        fields = {key: text for key, text in step.fields.items() if key in KINDS[kind].fields}
        fields |= {key: text for key in KINDS[kind].fields if random.random() < 0.3 and (text := random.choice(words))}
        blocks = {name: block for name, block in step.blocks.items() if name in KINDS[kind].blocks}
        mutant = Step(step.id, kind, random.choice([step.subject, random.choice(words)]), fields, blocks)
        return [mutant] if random.random() < 0.8 else []

    drawing = EVERY_KEY
    for step in random.sample(steps, random.randint(1, 3)):
        drawing = with_step(drawing, step.id, mutate)
    assert_judged(drawing, language)


@settings(max_examples=60)
@given(drawings, st.sampled_from(LANGUAGES))
def test_any_drawing_at_all_is_judged(drawing, language):
    assert_judged(drawing, language)


MANUAL = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_drawings_of_the_manual_are_sound(language):
    examples = re.findall(r"```yaml\n(format: .*?)```", MANUAL, re.DOTALL)
    assert len(examples) >= 3
    for text in examples:
        analysis = analyse(parse_drawing(text).drawing, language)
        assert analysis.findings == ()
        assert sum(plan_launch(analysis.program, 4, {}).counts.values()) == 4


def test_the_manual_names_every_kind_and_key():
    words = {word for kind, spec in KINDS.items() for word in (kind, *spec.fields)}
    assert [word for word in words if not re.search(f"`{word}[`:]", MANUAL)] == []
