from codegen.checker import check
from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from codegen.storage.files import parse_drawing


def planned(text, ranks, **parameters):
    program = analyse(parse_drawing(text).drawing).checked()
    return program, plan_launch(program, ranks, {name: str(value) for name, value in parameters.items()})


def verdict_of(text, ranks, budget=300_000, **parameters):
    return check(*planned(text, ranks, **parameters), budget=budget)
