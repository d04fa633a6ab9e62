"""The numbers and layouts of OTF2's records.

A file is chunks of one size, each a header and records. A record is its kind, its length and its fields; later versions
only add fields at the end. In a layout, "b" is a byte, "n" a number (its count of bytes, and then these), "q" eight
bytes, "s" text that ends with a zero, and "N" and "B" a list of numbers after its length as a number or a byte.
"""

from enum import IntEnum

MAGIC = b"OTF2\0"
LITTLE_ENDIAN, BIG_ENDIAN = 0x42, 0x23
HEADER_SIZE = 18  # the mark, the byte order, and the numbers of the chunk's first and last event
LONG = 255  # as a record's length: eight bytes follow that hold it. As a number's: it is undefined
UNDEFINED = -1

CREATOR = "Rankloom"
IS_COMPLETE = "RANKLOOM::COMPLETE"  # a property of the archive
POLLS, MESSAGE = "Rankloom::polls", "Rankloom::message"  # attributes of events


class Mark(IntEnum):
    END_OF_CHUNK = 0
    END_OF_BUFFER = 1
    END_OF_FILE = 2
    CHUNK = 3
    TIME = 5  # in a file of events: eight bytes, which hold until the next
    ATTRIBUTES = 6  # in a file of events: those of the next one


class Local(IntEnum):
    MAPPING = 5
    CLOCK_OFFSET = 6


class Definition(IntEnum):
    CLOCK = 5
    PARADIGM = 6
    IO_PARADIGM = 8
    STRING = 10
    ATTRIBUTE = 11
    NODE = 12
    PROCESS = 13
    LOCATION = 14
    REGION = 15
    GROUP = 18
    METRIC = 19
    METRIC_CLASS = 20
    METRIC_INSTANCE = 21
    COMMUNICATOR = 22
    WINDOW = 24
    NODE_DOMAIN = 27
    SOURCE_PLACE = 33
    CALLING_CONTEXT = 34
    FILE = 38
    FILE_HANDLE = 40
    OPEN_HANDLE = 41
    INTERCOMMUNICATOR = 43


class Event(IntEnum):
    ENTER = 12
    LEAVE = 13
    SEND = 14
    ISEND = 15
    ISEND_COMPLETE = 16
    IRECV_REQUEST = 17
    RECV = 18
    IRECV = 19
    REQUEST_CANCELLED = 21
    COLLECTIVE_BEGIN = 22
    COLLECTIVE_END = 23
    METRIC = 31
    WINDOW_COLLECTIVE_END = 38
    PUT = 46
    GET = 47
    ATOMIC = 48
    TRANSFER_COMPLETE = 49
    TEAM_BEGIN = 55
    TEAM_END = 56
    THREAD_BEGIN = 63
    THREAD_END = 65
    CONTEXT_ENTER = 66
    CONTEXT_LEAVE = 67
    IO_BEGIN = 75
    IO_COMPLETE = 78
    PROGRAM_BEGIN = 83
    PROGRAM_END = 84
    COLLECTIVE_REQUEST = 85
    COLLECTIVE_COMPLETE = 86


WITHOUT_LENGTH = (12, 13, 16, 17, 20, 21, 24, 28, 29, 30)  # events that are one number, whose own length serves


def _layouts(text: str) -> dict[str, str]:
    """The form of each field, by its name. A name alone is a number."""
    return {name: form or "n" for name, _, form in (field.partition(":") for field in text.split())}


DEFINITIONS = {
    kind: _layouts(text)
    for kind, text in {
        Definition.CLOCK: "resolution offset length date",
        Definition.PARADIGM: "id:b name kind:b",
        Definition.IO_PARADIGM: "id:b identity name kind:b flags properties:b",
        Definition.STRING: "id text:s",
        Definition.ATTRIBUTE: "id name type:b description",
        Definition.NODE: "id name kind parent",
        Definition.PROCESS: "id name type:b node creator",
        Definition.LOCATION: "id name type:b events process",
        Definition.REGION: "id name description old_type:b file line last_line canonical role:b paradigm:b flags",
        Definition.GROUP: "id name old_type:b members:N type:b paradigm:b flags",
        Definition.METRIC: "id name description source:b mode:b type:b base:b exponent unit",
        Definition.METRIC_CLASS: "id members:B occurrence:b recorder:b",
        Definition.METRIC_INSTANCE: "id metric_class recorder scope_type:b scope",
        Definition.COMMUNICATOR: "id name group parent flags",
        Definition.WINDOW: "id name communicator flags",
        Definition.NODE_DOMAIN: "id domain:b",
        Definition.SOURCE_PLACE: "id file line",
        Definition.CALLING_CONTEXT: "id region place parent",
        Definition.FILE: "id name node",
        Definition.FILE_HANDLE: "id name file paradigm:b flags communicator parent",
        Definition.OPEN_HANDLE: "id mode:b flags",
        Definition.INTERCOMMUNICATOR: "id name group other_group parent flags",
    }.items()
}

EVENTS = {
    kind: _layouts(text)
    for kind, text in {
        Event.ENTER: "region",
        Event.LEAVE: "region",
        Event.SEND: "peer communicator tag bytes",
        Event.ISEND: "peer communicator tag bytes request",
        Event.ISEND_COMPLETE: "request",
        Event.IRECV_REQUEST: "request",
        Event.RECV: "peer communicator tag bytes",
        Event.IRECV: "peer communicator tag bytes request",
        Event.REQUEST_CANCELLED: "request",
        Event.COLLECTIVE_BEGIN: "",
        Event.COLLECTIVE_END: "operation:b communicator root sent received",
        Event.METRIC: "metric count:b type:b value",  # and a type and a value for each further member of its class
        Event.WINDOW_COLLECTIVE_END: "operation:b level window root sent received",
        Event.PUT: "window peer bytes request",
        Event.GET: "window peer bytes request",
        Event.ATOMIC: "window peer type:b sent received request",
        Event.TRANSFER_COMPLETE: "window request",
        Event.TEAM_BEGIN: "team",
        Event.TEAM_END: "team",
        Event.THREAD_BEGIN: "contingent sequence",
        Event.THREAD_END: "contingent sequence",
        Event.CONTEXT_ENTER: "context distance",
        Event.CONTEXT_LEAVE: "context",
        Event.IO_BEGIN: "handle mode:b flags bytes request",
        Event.IO_COMPLETE: "handle bytes request",
        Event.PROGRAM_BEGIN: "name arguments",
        Event.PROGRAM_END: "status",
        Event.COLLECTIVE_REQUEST: "request",
        Event.COLLECTIVE_COMPLETE: "operation:b communicator root sent received request",
    }.items()
}

# By their numbers.
COLLECTIVES = (
    *("barrier", "bcast", "gather", "gatherv", "scatter", "scatterv", "allgather", "allgatherv", "alltoall"),
    *("alltoallv", "alltoallw", "allreduce", "reduce", "reduce_scatter", "scan", "exscan", "reduce_scatter_block"),
)
CREATE_HANDLE, DESTROY_HANDLE = 17, 18
WITH_ROOT = [COLLECTIVES.index(name) for name in ("bcast", "gather", "gatherv", "scatter", "scatterv", "reduce")]
ROOT_IS_SELF, ROOT_IS_ON_THIS_SIDE = 0xFFFFFFFE, 0xFFFFFFFD  # in an intercommunicator


class Mapped(IntEnum):
    """What a location's own numbers may stand for."""

    ATTRIBUTE = 1
    REGION = 3
    METRIC = 5
    COMMUNICATOR = 6
    WINDOW = 8
    SOURCE_PLACE = 9
    CONTEXT = 10


class Type(IntEnum):
    UINT8 = 1
    UINT16 = 2
    UINT64 = 4
    INT8 = 5
    INT16 = 6
    INT64 = 8
    FLOAT = 9
    DOUBLE = 10
    SOURCE_PLACE = 20


class Paradigm(IntEnum):
    USER = 1
    OPENMP = 3
    MPI = 4
    MEASUREMENT = 6
    PTHREAD = 7
    SHMEM = 13


class RegionRole(IntEnum):
    FUNCTION = 1
    CODE = 4
    BARRIER = 15
    IMPLICIT_BARRIER = 16
    TASK_WAIT = 22
    ONE_TO_ALL = 23
    ALL_TO_ONE = 24
    ALL_TO_ALL = 25
    OTHER_COLLECTIVE = 26
    FILE_IO = 27
    POINT_TO_POINT = 28
    ONE_SIDED = 29
    ARTIFICIAL = 31
    THREAD_WAIT = 33
    FILE_METADATA = 38


class GroupType(IntEnum):
    LOCATIONS = 4  # of a paradigm's ranks
    RANKS = 5  # places in that one
    SELF = 6


OLD_GROUP_TYPES = {GroupType.LOCATIONS: 6, GroupType.RANKS: 4, GroupType.SELF: 5}  # of MPI's, before OTF2 1.2
GLOBAL_MEMBERS = 1  # a group's flag: events name its members by their places among all ranks
CPU_THREAD, METRIC_LOCATION = 1, 3
SHARED_MEMORY = 1  # the domain of a node that is a host
