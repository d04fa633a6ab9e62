import pytest

from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from groundwork.errors import UserError
from tests.codegen.meaning.sketching import sketch


def launch(size, given, **parts):
    return plan_launch(analyse(sketch(**parts).drawing).checked(), size, given)


def test_ranks_are_dealt_in_order_and_parameters_take_their_types():
    plan = launch(7, {"n": " +3 ", "eps": "1e-2"}, count="min(n, size // 2)")
    assert [(team.name, count) for team, count in plan.counts.items()] == [("boss", 3), ("node", 4)]
    assert {symbol.name: value for symbol, value in plan.parameters.items()} == {"n": 3, "eps": 0.01, "how": "standard"}


def test_a_process_may_have_no_rank():
    assert list(launch(1, {}, count="size // 2").counts.values()) == [0, 1]


MODE = "- {send: k, channel: a, to: 0, mode: how}\n- {receive: k, channel: a, from: 0}"


@pytest.mark.parametrize(
    ("size", "given", "parts", "words"),
    [
        (0, {}, {}, "cannot run on 0 ranks"),
        (1, {}, {}, "need at least 2 ranks, not 1"),
        (2, {"epss": "1"}, {}, "no parameter 'epss'. Did you mean 'eps'"),
        (2, {"n": "1.5"}, {}, "takes a whole number, not '1.5'"),
        (2, {"n": "2147483648"}, {}, "up to 2147483647"),
        (2, {"eps": "0,5"}, {}, "Write it like 0.01"),
        (2, {"eps": "nan"}, {}, "takes a number"),
        (2, {"how": "fast"}, {"steps": MODE}, "is a send mode, and cannot be 'fast'"),
        (3, {}, {"top": "requires: [n % size == 0]"}, "requires n % size == 0, which is not so with 3 ranks, n = 8"),
        (3, {}, {"top": "requires: [node.count > 2]"}, "requires node.count > 2"),
        (2, {"n": "0"}, {"count": "size // n"}, "division by zero"),
        (2, {"n": "0"}, {"count": "size // n", "top": "requires: [n > 0]"}, "requires n > 0"),
        (2, {}, {"count": "size - n"}, "process boss: Its count is -6"),
    ],
)
def test_refusals(size, given, parts, words):
    with pytest.raises(UserError) as caught:
        launch(size, given, **parts)
    assert words in str(caught.value)
