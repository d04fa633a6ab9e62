"""What a job asks of a cluster. These are settings of a host, and one run may change them."""

import math
import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from groundwork.errors import UserError

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LONGEST = 366 * 86400


def seconds_in(time: str) -> int:
    """Schedulers disagree about "30" and "1:30", so neither is taken."""
    seconds = 0
    if clock := re.fullmatch(r"(?:(\d{1,3})-)?(\d{1,4}):([0-5]\d):([0-5]\d)", time):
        seconds = sum(int(count or 0) * unit for count, unit in zip(clock.groups(), _SECONDS.values(), strict=True))
    elif re.fullmatch(r"(\d{1,8} ?(d|h|min|m|s) ?){1,4}", time):
        seconds = sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+) ?([dhms])", time))
    if not 0 < seconds <= _LONGEST:
        raise ValueError(time)
    return seconds


def mebibytes_in(memory: str) -> int:
    found = re.fullmatch(r"(\d{1,8}(?:\.\d{1,3})?) ?([MGT])(?:I?B)?", memory.upper())
    if not found or not float(found[1]):
        raise ValueError(memory)
    return math.ceil(float(found[1]) * (1 << 10 * "MGT".index(found[2])))


def _a_time(text: str) -> str:
    seconds_in(text)
    return text


def _a_size(text: str) -> str:
    mebibytes_in(text)
    return text


def _words(value: object) -> object:
    if isinstance(value, str):
        return tuple(value.replace(",", " ").split())
    return tuple(value) if isinstance(value, list) else value


def _lines(value: object) -> object:
    if isinstance(value, str):
        return tuple(line for line in value.splitlines() if line.strip())
    return tuple(value) if isinstance(value, list) else value


Line = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\r\n\x00]+$")]
# Each scheduler reads its directives with quoting rules of its own, so names hold nothing that would need them.
Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\w@*][\w.,:+=@/*-]*$", max_length=200)]
Machine = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=253)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Text = Annotated[str, StringConstraints(strip_whitespace=True)]


class Resources(BaseModel):
    """What is left out is left to the scheduler."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    partition: Name | None = None
    account: Name | None = None
    nodes: Count | None = None
    ranks_per_node: Count | None = None
    threads: Count | None = None
    time: Annotated[Text, AfterValidator(_a_time)] | None = None
    memory: Annotated[Text, AfterValidator(_a_size)] | None = None  # of one rank
    modules: Annotated[tuple[Name, ...], BeforeValidator(_words)] = ()
    extra: Annotated[tuple[Line, ...], BeforeValidator(_lines)] = ()  # options of the scheduler, or shell commands
    machines: Annotated[tuple[Machine, ...], BeforeValidator(_words)] = ()  # where there is no scheduler
    parallel_environment: Name | None = None  # Grid Engine's
    launcher: Line | None = None


_NAME = "a name in quotes, of letters, digits and . , : + = @ / * - _"
_COUNT = "a whole number from 1"
EXPECTED = {
    "partition": _NAME,
    "account": _NAME,
    "nodes": _COUNT,
    "ranks_per_node": _COUNT,
    "threads": _COUNT,
    "time": 'a time with its unit, such as "90s", "30m", "2h" or "1:30:00", of up to a year',
    "memory": 'the memory of one rank with its unit, such as "500M" or "2G"',
    "modules": 'names of modules, such as "gcc openmpi/4.1"',
    "extra": 'lines for the job script, such as "--qos=debug"',
    "machines": 'host names, such as "node1 node2"',
    "parallel_environment": _NAME,
    "launcher": '"srun", or a command in quotes that takes -n and a program',
}


@dataclass(frozen=True)
class Layout:
    """How a job's ranks lie on nodes. Both numbers are None where that is left to the scheduler."""

    ranks: int
    nodes: int | None = None
    per_node: int | None = None  # at most

    @classmethod
    def of(cls, ranks: int, nodes: int | None, most_per_node: int | None) -> "Layout":
        if nodes and most_per_node and nodes * most_per_node < ranks:
            message = f"{ranks:,} ranks do not fit on {nodes:,} × {most_per_node:,} (nodes × ranks per node)."  # noqa: RUF001
            raise UserError(message, "Ask for fewer ranks, or raise 'nodes' or 'ranks_per_node'.")
        if nodes:
            return cls(ranks, min(nodes, ranks), math.ceil(ranks / nodes))
        if most_per_node:
            return cls(ranks, math.ceil(ranks / most_per_node), min(ranks, most_per_node))
        return cls(ranks)

    def shares(self) -> list[int]:
        """The ranks of each node, as even as they can be."""
        nodes = self.nodes or 1
        return [self.ranks // nodes + (node < self.ranks % nodes) for node in range(nodes)]
