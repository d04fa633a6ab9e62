"""Rank 1 is slow in `hot`, until the file argv[1] exists. Calls of every shape are checked on the way."""

import sys
import time
from pathlib import Path

from mpi4py import MPI

world = MPI.COMM_WORLD


def hot(rounds):
    total = 0
    for number in range(rounds):
        total += number * number % 7
    return total


class Solver:
    def relax(self):
        return hot(300_000 if world.rank == 1 else 10)


def step(solver):
    solver.relax()


def shaped(a, /, b=2, *rest, c, d=4, **more):
    return a, b, rest, c, d, more


def adder(amount):
    def add(number):
        return number + amount

    return add


def deep(depth):
    return deep(depth - 1) + 1 if depth else 0


def fails():
    raise KeyError("out")


def tiny(number):
    return number + 1


def checks(add):
    assert shaped(1, c=3, a=5) == (1, 2, (), 3, 4, {"a": 5}) and shaped(1, 7, 8, c=3)[1:3] == (7, (8,))
    assert add(1) == 4 and deep(700) == 700
    try:
        fails()
    except KeyError:
        return
    raise AssertionError


def main():
    solver, add, end = Solver(), adder(3), time.monotonic() + 170
    while not world.allreduce(Path(sys.argv[1]).exists() or time.monotonic() > end):
        step(solver)
        if world.rank == 0:
            checks(add)
            for number in range(5000):
                tiny(number)
            time.sleep(0.005)
    print("survived")


main()
