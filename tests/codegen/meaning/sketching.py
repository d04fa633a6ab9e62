"""Small drawings around a few steps."""

from textwrap import indent

from codegen.storage.files import parse_drawing

TEMPLATE = """\
format: 1
parameters:
  n: {{type: int, default: 8}}
  eps: {{type: double, default: 0.5}}
  how: {{type: string, default: standard}}
types:
  Best: {{value: double, where: int}}
{top}
processes:
  boss:
    count: {count}
    variables:
      k: int
      whole: double[n]
    steps:
{boss}
  node:
    count: rest
{process}
    variables:
      k: int
      x: double
      best: Best
      three: int[3]
      four: int[4]
      u: double[n, 4]
      later: double[]
{variables}
    steps:
{steps}
"""


def sketch(steps="", *, boss="", top="", process="", variables="", count="1"):
    parts = {"steps": (steps, 6), "boss": (boss, 6), "process": (process, 4), "variables": (variables, 6)}
    indented = {name: indent(text, " " * margin) for name, (text, margin) in parts.items()}
    return parse_drawing(TEMPLATE.format(top=top, count=count, **indented), "a.loom.yaml")
