"""Each faulty drawing marks the line at fault with #!, or with /*!*/ in C."""

import pytest

from codegen.meaning.analysis import analyse
from codegen.meaning.site import Site
from groundwork.errors import UserError
from tests.codegen.meaning.sketching import sketch

SEND = "- send: k\n  channel: a\n  to: 0\n"
RECEIVE = "- receive: k\n  channel: a\n  from: any\n"

FAULTS = [
    ({"variables": "class: int #!"}, "'class' is a keyword of Python", "my_class"),
    ({"variables": "count: int #!"}, "built-in name", "my_count"),
    ({"variables": "größe: int #!"}, "cannot name a variable", "letters, digits"),
    ({"variables": "y: doubel #!", "steps": "- set: y = 1"}, "no type 'doubel'", "'double'"),
    ({"variables": "y: int[k] #!"}, "computed once", "resize"),
    ({"variables": "y: int[2][3] #!"}, "cannot be read", "double[h, w]"),
    ({"variables": "y: int[-1] #!"}, "cannot have the size -1", "from 0"),
    ({"variables": "y: int[100000, 100000] #!"}, "at most 2,147,483,647 elements", "its own part"),
    ({"process": "constants:\n  a: b\n  b: a #!"}, "defined through itself", "circle"),
    ({"process": "grid: {dims: [1, 1, 1], wrap: [true, true]} #!"}, "differ in length", "each dimension"),
    ({"count": "node.count #!"}, "'node' is not known", "processes above it"),
    ({"count": "REST #!"}, "'REST' is not a number of ranks", "Write 'rest'"),
    ({"count": "the rest #!"}, "not a number of ranks", "Write 'rest'"),
    ({"count": "others #!"}, "'others' is not", "Write 'rest'"),
    ({"count": "-1 #!"}, "cannot have -1 ranks", "Give it 0"),
    ({"top": "  T: {a: 'int[n]'} #!"}, "needs a fixed size", "plain numbers"),
    ({"top": "requires:\n  - size > 1\n  - me == 0 #!"}, "'me' is not known", "Only parameters"),
    ({"top": "files: [../secret] #!"}, "not a path within", "folder"),
    ({"top": "flags: -D'x #!"}, "never closed", "Close"),
    ({"top": "preamble:\n  c: |\n    int a;\n    void f() { /*!*/"}, "'{' is never closed", "Add a '}'"),
    ("- set: n = 1 #!", "'n' is a parameter", "Declare a variable"),
    ("- set: three = four #!", "differ in size", "Check the sizes"),
    ("- set: later = three #!", "copies int into double", "alike"),
    ("- swap: [k, x] #!", "differ in type", "alike"),
    ("- resize: three[4] #!", "fixed size", "[]"),
    ("- print: '{thre}' #!", "'thre' is not known", "'three'"),
    ("- require: k\n  message: '{three}' #!", "whole array", "one element"),
    ("- break #!", "in no loop", "for or a while"),
    ("- for: i in three #!\n  do:\n  - set: k = i", "cannot be read", "i in range(n)"),
    ("- for: k in range(3) #!", "has the name of a variable", "Rename"),
    ("- for: i in range(0, 3, 0) #!", "cannot be 0", "1 or -1"),
    ("- for: i in range(3)\n  do:\n  - set: i = 0 #!", "is a loop variable", "Declare"),
    ("- send: k #!", "has no channel", "draw a wire"),
    ("- send: k\n  channel: a #!", "No step receives", "Add a receive"),
    (RECEIVE + "- send: k #!\n  channel: a", "must say which", "Give 'to'"),
    (RECEIVE + "- send: k\n  channel: a\n  to: any #!", "goes to one rank", "index"),
    (RECEIVE + "- send: x #!\n  channel: a\n  to: 0", "'x' holds double", "one type"),
    (RECEIVE + SEND + "  mode: synchronus #!", "not a mode", "'synchronous'"),
    (RECEIVE + SEND + "  request: halo\n- wait: hallo #!", "No step starts", "'halo'"),
    (SEND + RECEIVE + "  sender: x #!", "one int", "int variable"),
    ({"boss": RECEIVE, "steps": "- send: k\n  channel: a\n  to: 1 #!"}, "boss has no rank 1", "from 0"),
    ({"boss": "- send: k\n  channel: a #!", "steps": SEND + RECEIVE}, "Both boss and node send", "of its own"),
    ("- select: #!", "nothing to choose", "receive steps"),
    ("- select:\n  - print: hi #!", "only receive steps", "Move"),
    ("- allreduce: k\n  op: plus #!", "not an operation", "sum, prod"),
    ("- allreduce: k\n  op: minloc #!", "record of a number and an int", "Declare"),
    ("- allreduce: k\n  into: x #!", "holds int and 'x' holds double", "one type"),
    ("- allreduce: k + 1 #!", "where a place for data is needed", "Name a variable"),
    ("- barrier:\n  over: row #!", "no group 'row'", "groups:"),
    ("- scatter: k #!", "must be an array", "int[count]"),
    ("- broadcast: k\n  root: -1 #!", "no rank to be the root -1", "from 0"),
    ("- alltoall: three #!\n  into: four\n  into_counts: 1", "counts are incomplete", "Give 'counts'"),
    ("- code: a #!\n  python: k = 1", "no C code", "another language"),
    ("- code: a\n  c: k = 1;\n  changes: [n] #!", "is a parameter", "Declare"),
    ("- code: a\n  c: |\n    k = 1;\n    if (k) return; /*!*/", "'return' cannot leave", "break step"),
    ("- code: a\n  c: |\n    k = 1;\n    f(k, n++); /*!*/", "'n' is read-only", "Declare"),
    ("- code: a\n  c: |\n    /*!*/ /* and so on", "never ends", "*/"),
    ('- code: a\n  c: "k = 1;\\n\\n}" #!', "closes nothing", "Remove"),
]
PYTHON_FAULTS = [
    ("- code: a\n  python: |\n    k = 1\n    if k #!", "not valid Python", "Mend"),
    ("- code: a\n  python: |\n    k = 1\n    break #!", "cannot stand in a code step", "break step"),
    ("- code: a\n  python: n += 1 #!", "'n' is read-only", "Declare"),
    ("- code: a\n  python: count = 0 #!", "'count' is read-only", "Declare"),
    ("- code: a\n  python: from math import * #!", "global names", "preamble"),
]
CASES = [("c", *fault) for fault in FAULTS] + [("python", *fault) for fault in PYTHON_FAULTS]


@pytest.mark.parametrize(("language", "parts", "message", "cure"), CASES, ids=[case[2] for case in CASES])
def test_one_fault_gives_one_finding_at_its_line(language, parts, message, cure):
    file = sketch(parts) if isinstance(parts, str) else sketch(**parts)
    analysis = analyse(file.drawing, language)
    (finding,) = map(file.locate, analysis.findings)
    assert message in finding.message
    assert cure in finding.advice
    line = file.text.splitlines()[finding.where.line - 1]
    assert "#!" in line or "/*!*/" in line
    assert analysis.program is None


def test_a_fault_names_its_process_step_and_line_of_code():
    file = sketch("- code: relax\n  c: |\n    k = 1;\n    break;")
    (finding,) = map(file.locate, analyse(file.drawing, "cpp").findings)
    assert str(finding.where) == 'a.loom.yaml:33, process node, step "relax", line 2 of its code'
    assert (finding.kind, finding.where.step, finding.where.key) == ("compile_error", "code-relax", "c")


def test_faults_do_not_hide_each_other_and_come_before_warnings():
    analysis = analyse(sketch("- set: k = x\n- if: y\n  then:\n  - set: z = 1\n" + SEND + RECEIVE).drawing)
    assert [finding.severity for finding in analysis.findings] == ["error", "error", "warning"]
    assert list(analysis.channels) == ["a"]
    with pytest.raises(UserError, match=r"(?s)'z' is not known.*'y' is not known"):
        analysis.checked()


@pytest.mark.parametrize(
    ("boss", "node", "kind", "key"),
    [
        ("{barrier: , hub: h}", "{allreduce: k, hub: h}", "collective_mismatch", "hub"),
        ("{broadcast: k, hub: h, root: 0}", "{broadcast: k, hub: h}", "invalid", "root"),
        ("{broadcast: k, hub: h, root: 'boss[1]'}", "{broadcast: k, hub: h}", "peer_out_of_range", "root"),
    ],
)
def test_faults_on_hubs(boss, node, kind, key):
    finding = analyse(sketch(f"- {node}", boss=f"- {boss}").drawing).findings[0]
    assert (finding.kind, finding.where.process, finding.where.key) == (kind, "boss", key)


@pytest.mark.parametrize(
    ("boss", "node", "message"),
    [
        ("reduce: k", "reduce: x", "has data of type double, but that of boss has data of type int"),
        ("reduce: k, op: max", "reduce: k", "combines by sum, but that of boss combines by max"),
        ("reduce: k, root: node", "reduce: k", "has its root in boss, but that of boss has its root in node"),
        ("scan: k", "scan: k, exclusive: true", "is exclusive, but that of boss is inclusive"),
        ("broadcast: whole", "broadcast: null", "has no data, but that of boss has data of type double"),
        ("allgather: whole", "allgather: x, into: later", "has 'into', but that of boss works in place"),
    ],
)
def test_steps_that_meet_on_a_hub_must_agree(boss, node, message):
    (finding,) = analyse(sketch(f"- {{{node}, hub: h}}", boss=f"- {{{boss}, hub: h}}").drawing).findings
    assert (finding.kind, finding.message) == ("collective_mismatch", f"This step {message}.")


def test_the_work_on_a_hub_grows_as_its_steps_do(monkeypatch):
    calls, text = [], Site.text
    monkeypatch.setattr(Site, "text", lambda site, key: calls.append(key) or text(site, key))

    def work(repeats):
        steps = "- {reduce: k, hub: h}\n- {broadcast: k, hub: h}\n- {barrier: , hub: h}\n" * repeats
        calls.clear()
        assert not analyse(sketch(steps, boss=steps).drawing).findings
        return len(calls)

    assert work(40) < 4.5 * work(10)


def test_a_hub_may_carry_several_types_but_a_bare_value_cannot_choose_among_them():
    boss = "- {reduce: k, hub: h}\n- {reduce: 'whole[0]', hub: h, op: max}"
    assert not analyse(sketch(boss.replace("'whole[0]'", "x"), boss=boss).drawing).findings
    (finding,) = analyse(sketch(boss.replace("'whole[0]'", "me"), boss=boss).drawing).findings
    assert "type is open" in finding.message


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("c", "for (;;) { if (k) break; else continue; }"),
        ("c", "switch (k) { case 1: break; } /* return } */ puts(\"break)\"); k = '{';"),
        ("c", "for (int n = 0; n < 3; n++) k += n;"),
        ("c", "for (int i = f(1, 2), n = 0; i < 3; n++) k += n;"),
        ("c", "double a[2] = {1, 2}, eps = 0;"),
        ("cpp", "auto twice = [](int i) { return 2 * i; };"),
        ("python", "for n in range(3):\n  break\ndef f(eps):\n  eps = 1\n  return eps"),
        ("python", "pattern = '\\d'; k = k is 1"),
    ],
)
def test_sound_code_raises_no_alarm(language, code):
    text = code.replace("\n", "\n    ")
    assert analyse(sketch(f"- code: a\n  {language}: |\n    {text}").drawing, language).findings == ()
