"""Recognises the pattern in which ranks talk, from their traffic alone.

Patterns are proposed, and each is scored by the share of the traffic that it carries, less the share of its own links
that lie idle. So stray messages neither hide a pattern nor complete another.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from groundwork.words import counted
from tracer.table import Floats, Ints
from viz.analysis.index import Index
from viz.analysis.links import message_links

Kind = Literal["ring", "line", "grid", "torus", "cylinder", "star", "tree", "hypercube", "all-to-all", "none"]
Mask = NDArray[np.bool_]

_LEAST_SHARE, _MOST_IDLE = 0.8, 0.1
_TIMES = " \N{MULTIPLICATION SIGN} "
_FAINT = 0.1  # of the usual weight of a pattern's links: a lighter one counts as idle
_LINKS_PER_RANK = 16  # the heaviest are searched; a 27-point stencil has 13


@dataclass(frozen=True, eq=False)
class Pattern:
    kind: Kind
    ranks: Ints  # those that take part: along a ring or line, row by row in a grid, the root of a tree or star first
    links: Mask  # which of the links belong to it
    share: float = 0.0  # of the traffic, on those links
    dims: tuple[int, ...] = ()

    def describe(self, size: int) -> str:
        ranks, others = counted(len(self.ranks), "rank"), size - len(self.ranks)
        if self.kind == "none":
            return f"{counted(size, 'rank')} in no regular pattern" if len(self.links) else counted(size, "rank")
        if self.kind == "all-to-all":
            name = f"All to all among {ranks}"
        elif self.dims:
            name = f"{self.kind.capitalize()} of {_TIMES.join(map(str, self.dims))} ranks"
        else:
            name = f"{self.kind.capitalize()} of {ranks}" + f" around rank {self.ranks[0]}" * (self.kind == "star")
        return f"{name}, and {others:,} more" if others else name


@dataclass(frozen=True, eq=False)
class _Proposal:
    kind: Kind
    order: Ints
    links: Mask
    wanted: int  # the links that it would have if it were whole
    dims: tuple[int, ...] = ()


def pattern_of(index: Index) -> Pattern:
    """Of the whole run. Messages and bytes weigh the same."""
    links = index.shared(message_links)
    load = links.load(0, np.iinfo(np.int64).max)
    counts, sizes = load.counts.sum(axis=1), load.bytes.sum(axis=1)
    return recognise(links.ends, counts / max(counts.sum(), 1) + sizes / max(sizes.sum(), 1))


def recognise(ends: Ints, weights: Floats) -> Pattern:
    """`ends` are distinct pairs of ranks, the lower first."""
    apart = np.flatnonzero(ends[:, 0] != ends[:, 1])
    talkers, total = np.unique(ends[apart]), weights[apart].sum()
    best, best_score = Pattern("none", talkers, np.ones(len(ends), bool)), 0.0
    if not len(talkers):
        return best
    pairs = len(talkers) * (len(talkers) - 1) // 2
    if len(talkers) > 3 and (score := _score(weights[apart], pairs, total)):
        best, best_score = replace(best, kind="all-to-all", share=1.0), score
    heavy = apart[np.argsort(-weights[apart], kind="stable")[: _LINKS_PER_RANK * len(talkers)]]
    hub = np.bincount(ends[heavy].ravel()).argmax()
    for ranks in (talkers, talkers[talkers != hub]):  # a master may stand outside the pattern of its workers
        rows = heavy[np.isin(ends[heavy], ranks).all(axis=1)]
        for proposal in _proposals(len(ranks), np.searchsorted(ranks, ends[rows])) if len(rows) else ():
            own = weights[rows[proposal.links]]
            # A star's or tree's links are as uneven as its work, and that is no doubt of its shape.
            uneven = proposal.kind == "star" or (proposal.kind == "tree" and len(own) == len(apart))
            if (score := _score(own, proposal.wanted, total, uneven)) > best_score + 1e-9:
                links = np.zeros(len(ends), bool)
                links[rows[proposal.links]] = True
                share = float(own.sum() / total)
                best, best_score = Pattern(proposal.kind, ranks[proposal.order], links, share, proposal.dims), score
        if best_score > 0.95:
            break
    return best


def _score(own: Floats, wanted: int, total: float, uneven: bool = False) -> float:
    if not len(own):
        return 0.0
    busy = len(own) if uneven else np.count_nonzero(own >= _FAINT * own.mean())
    share, idle = float(own.sum() / total), 1 - min(int(busy) / wanted, 1)
    return share - idle if share >= _LEAST_SHARE and idle <= _MOST_IDLE else 0.0


def _proposals(size: int, ends: Ints) -> Iterator[_Proposal]:
    """The links come heaviest first. Of proposals that score the same, the first wins."""
    ranks = np.arange(size)
    yield from _chains(ranks, ends)
    if size >= 8 and size.bit_count() == 1:
        flipped = ends[:, 0] ^ ends[:, 1]
        yield _Proposal("hypercube", ranks, flipped & (flipped - 1) == 0, size * (size.bit_length() - 1) // 2)
    for dims in _shapes(size, ends):
        yield _grid(ranks, dims, ends)
    hub = int(np.bincount(ends.ravel()).argmax())
    yield _Proposal("star", np.roll(ranks, -hub), (ends == hub).any(axis=1), size - 1)
    tree = _heaviest_tree(size, ends)
    if np.count_nonzero(tree) == size - 1:
        degrees = np.bincount(ends[tree].ravel())
        if degrees.max() <= 2:
            yield from _chains(np.argsort(distances(neighbours_of(size, ends[tree]), int(degrees.argmin()))), ends)
        else:
            yield _Proposal("tree", ranks, tree, size - 1)
    yield from _shuffled_grid(size, ends)


def _chains(order: Ints, ends: Ints) -> Iterator[_Proposal]:
    apart = np.abs(np.diff(np.argsort(order)[ends], axis=1))[:, 0]
    yield _Proposal("line", order, apart == 1, len(order) - 1)
    if len(order) > 2:
        yield _Proposal("ring", order, (apart == 1) | (apart == len(order) - 1), len(order))


def _shapes(size: int, ends: Ints) -> Iterator[tuple[int, ...]]:
    """The grids of two to four axes whose strides are common distances between ranks that talk."""
    common = np.flatnonzero(np.bincount(ends[:, 1] - ends[:, 0]) >= size / 4).tolist()
    strides = [stride for stride in common if 1 < stride < size and size % stride == 0]
    for count in (1, 2, 3):
        for chosen in product(strides, repeat=count):
            steps = list(zip((size, *chosen), (*chosen, 1), strict=True))
            if all(outer > inner and outer % inner == 0 for outer, inner in steps):
                yield tuple(outer // inner for outer, inner in steps)


def _grid(order: Ints, dims: tuple[int, ...], ends: Ints) -> _Proposal:
    size, lengths = len(order), np.array(dims)
    coords = np.column_stack(np.unravel_index(np.argsort(order), dims))
    apart = np.abs(coords[ends[:, 0]] - coords[ends[:, 1]])
    straight = np.count_nonzero(apart, axis=1) == 1
    around = (apart == lengths - 1) & (lengths > 2)
    wraps = around[straight].sum(axis=0) > 0.7 * size / lengths
    near = ((apart <= 1) | (around & wraps)).all(axis=1)
    wanted = int((size // lengths * (lengths - 1 + wraps)).sum())
    if np.count_nonzero(near & ~straight) > wanted / 2:  # a stencil with corners
        straight = near
    kind: Kind = "grid" if not wraps.any() else "torus" if (wraps | (lengths == 2)).all() else "cylinder"
    return _Proposal(kind, order, near & straight, wanted, dims)


def _shuffled_grid(size: int, ends: Ints) -> Iterator[_Proposal]:
    """A flat grid in any order of ranks: the distances from two corners of one side give each rank's place."""
    corners = np.flatnonzero(np.bincount(ends.ravel(), minlength=size) == 2)
    if len(corners) != 4:
        return
    neighbours = neighbours_of(size, ends)
    first = distances(neighbours, int(corners[0]))
    beside = int(corners[np.argsort(first[corners])[1]])
    width = int(first[beside]) + 1
    if width > 1 and size % width == 0:
        second = distances(neighbours, beside)
        yield _grid(np.lexsort((first - second, first + second)), (size // width, width), ends)


def _heaviest_tree(size: int, ends: Ints) -> Mask:
    """Kruskal's algorithm."""
    leaders, chosen = list(range(size)), np.zeros(len(ends), bool)

    def leader(rank: int) -> int:
        while leaders[rank] != rank:
            leaders[rank] = leaders[leaders[rank]]
            rank = leaders[rank]
        return rank

    for row, (one, other) in enumerate(ends.tolist()):
        if (one := leader(one)) != (other := leader(other)):
            leaders[one], chosen[row] = other, True
    return chosen


def neighbours_of(size: int, ends: Ints) -> list[set[int]]:
    neighbours: list[set[int]] = [set() for _ in range(size)]
    for one, other in ends.tolist():
        if one != other:
            neighbours[one].add(other)
            neighbours[other].add(one)
    return neighbours


def distances(neighbours: list[set[int]], start: int) -> Ints:
    """In links. Ranks that cannot be reached lie one beyond the furthest that can."""
    found, level, depth = np.full(len(neighbours), -1), {start}, 0
    seen = set(level)
    while level:
        found[list(level)] = depth
        level = set().union(*(neighbours[rank] for rank in level)) - seen
        seen |= level
        depth += 1
    return np.where(found < 0, depth, found)
