"""What each lab computes, in plain Python on one rank and by another route where there is one."""

import heapq
import math
from collections import Counter


def primes_below(limit):
    sieve = [number >= 2 for number in range(limit)]
    for number in range(2, limit):
        for multiple in range(2 * number, limit, number):
            sieve[multiple] = False
    return [number for number in range(limit) if sieve[number]]


def pi(n):
    return math.fsum(4 / (1 + ((i + 0.5) / n) ** 2) for i in range(n)) / n


def mandelbrot(width, height):
    def iterations(c):
        z = 0
        for k in range(255):
            if abs(z) > 2:
                return k
            z = z * z + c
        return 255

    rows = (2.4 * i / height - 1.2 for i in range(height))
    return bytes(iterations(complex(3.0 * j / width - 2.1, b)) for b in rows for j in range(width))


def life(text, generations):
    height, width, *rows = text.split()
    height, width = int(height), int(width)
    alive = {(i, j) for i, row in enumerate(rows) for j, mark in enumerate(row) if mark == "#"}
    around = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
    for _ in range(generations):
        near = Counter(((i + y) % height, (j + x) % width) for i, j in alive for y, x in around)
        alive = {cell for cell, count in near.items() if count == 3 or (count == 2 and cell in alive)}
    return ["".join(".#"[(i, j) in alive] for j in range(width)) for i in range(height)]


def heat(n, tolerance):
    """The number of sweeps and the mean temperature."""
    cells = [(i, j) for i in range(n) for j in range(n)]
    edge = {(-1, j): 100 for j in range(n)}
    plate, sweeps, change = dict.fromkeys(cells, 0.0), 0, math.inf
    while change > tolerance:
        old = plate | edge
        plate = {
            (i, j): sum(old.get(near, 0) for near in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1))) / 4
            for i, j in cells
        }
        sweeps, change = sweeps + 1, max(abs(plate[cell] - old[cell]) for cell in cells)
    return sweeps, sum(plate.values()) / n**2


def product(n):
    return [[sum((i + 2 * k) % 7 * ((3 * k + j) % 5) for k in range(n)) for j in range(n)] for i in range(n)]


def sorted_checksum(n):
    return sum(place * key % 1009 for place, key in enumerate(sorted(k * (k + 7919) % 100003 for k in range(n))))


def kinetic_energy(n, ticks, dt):
    places = [[math.sin(k * d) for d in (1, 2, 3)] for k in range(n)]
    speeds = [[0.0] * 3 for _ in range(n)]
    for _ in range(ticks):
        for place, speed in zip(places, speeds, strict=True):
            for other in places:
                for d in range(3):
                    speed[d] += dt / n * (other[d] - place[d]) / (math.dist(place, other) ** 2 + 0.01) ** 1.5
        places = [[places[k][d] + dt * speeds[k][d] for d in range(3)] for k in range(n)]
    return sum(v * v for speed in speeds for v in speed) / n / 2


def all_shortest_paths(n):
    """Their total, by Dijkstra's method."""
    total = 0
    for start in range(n):
        settled, queue = {}, [(0, start)]
        while queue:
            distance, i = heapq.heappop(queue)
            if i not in settled:
                settled[i] = distance
                for j in range(n):
                    heapq.heappush(queue, (distance + (i * 37 + j * j) % 97 + 1, j))
        total += sum(settled.values())
    return total
