"""Small drawings, and a machine with round numbers. Its times here are nanoseconds."""

from textwrap import dedent, indent

from codegen.examples import find_example
from codegen.meaning.analysis import analyse
from codegen.meaning.launch import plan_launch
from codegen.simulator import Assumptions, Timings, simulate
from codegen.storage.files import parse_drawing
from groundwork.progress import Progress
from ide.workflows.simulating.network import ModelNetwork
from tracer.consistency import check_trace
from viz.analysis.machines.model import Bsp, Link, Machine

L, OVERHEAD, GAP, G, EAGER = 5000, 1000, 1500, 2, 1024
EMPTY = L + 2 * OVERHEAD
BSP = Bsp(g=3e-9, l=EMPTY / 1e9, ranks=2)
LINK = Link(L=L / 1e9, o=OVERHEAD / 1e9, g=GAP / 1e9, G=G / 1e9, eager_limit=EAGER, bsp=BSP)
MACHINE = Machine(name="round", r=1e9, within=LINK)


def one_way(size):
    return EMPTY + (size - 1) * G + 2 * EMPTY * (size > EAGER)


def drawing(steps, variables="x: int"):
    head = f"format: 1\nname: small\nprocesses:\n  node:\n    count: rest\n    variables: {{{variables}}}\n    steps:\n"
    return head + indent(dedent(steps), " " * 6)


def example(name):
    return find_example(name).path.read_text("utf-8")


def simulated(text, ranks, assumed=None, machine=MACHINE, **parameters):
    program = analyse(parse_drawing(text).drawing).checked()
    launch = plan_launch(program, ranks, {name: str(value) for name, value in parameters.items()})
    found = simulate(program, launch, ModelNetwork(machine), Assumptions(assumed or {}), Timings(), Progress())
    check_trace(found.trace)
    return found.trace
