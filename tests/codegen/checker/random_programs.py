"""Random small programs, each as steps of a drawing and as plain operations for a brute-force search."""

import json
import random
from dataclasses import dataclass, field

RANKS = {"a": [0], "b": [1, 2], "c": [3]}
SIZE = 4


@dataclass
class Piece:
    """One step. `operations` gives what it does on a rank, from that rank's index in its process."""

    step: dict
    operations: object


@dataclass
class RandomProgram:
    seed: int
    pieces: dict = field(default_factory=lambda: {process: [] for process in RANKS})

    def __post_init__(self):
        self.chance = random.Random(self.seed)
        self.waiting = set()
        motifs = [self.single] * 4 + [self.collect] * 2 + [self.collective, self.guarded, self.select, self.turn]
        for _ in range(self.chance.randint(2, 5)):
            self.chance.choice(motifs)()
        for process in sorted(self.waiting):
            self.pieces[process].append(Piece({"wait": f"r{self.seed}"}, lambda me: [("wait", "r")]))

    def operations(self):
        return [
            [operation for piece in self.pieces[process] for operation in piece.operations(me)]
            for process, ranks in RANKS.items()
            for me in range(len(ranks))
        ]

    def add(self, process, piece, only=None):
        if only is not None and len(RANKS[process]) > 1:
            inner = piece
            piece = Piece({"if": f"me == {only}", "then": [inner.step]}, lambda me: inner.operations(me) * (me == only))
        pieces = self.pieces[process]
        pieces.insert(len(pieces) - (bool(pieces) and self.chance.random() < 0.2), piece)

    def channel(self, sender, receiver):
        return f"{sender}{receiver}{self.chance.choice('xxy')}{self.seed}"

    def request(self, process, step):
        if self.chance.random() > 0.25:
            return ""
        self.waiting.add(process)
        step["request"] = f"r{self.seed}"
        return "r"

    def send(self, process, channel, index):
        """`index` is a number, or w for whoever sent last."""
        mode = self.chance.choice(["standard"] * 6 + ["synchronous", "buffered"])
        step = {"send": "null", "channel": channel, "to": str(index), "mode": "how" if mode == "standard" else mode}
        request, first = self.request(process, step), RANKS[channel[1]][0]
        return Piece(step, lambda me: [("send", channel, first, index, mode, request), ("wait", "")])

    def receive(self, process, channel, index, keeps=False):
        step = {"receive": "null", "channel": channel, "from": str(index), **({"sender": "w"} if keeps else {})}
        request = "" if keeps else self.request(process, step)
        source = None if index == "any" else RANKS[channel[0]][index]
        return Piece(step, lambda me: [("receive", (channel,), source, request, keeps), ("wait", "")])

    def single(self):
        sender, receiver = self.chance.choice(["ab", "ba", "ba", "bc", "cb", "ac", "ca", "bb"])
        source, target = (self.chance.randrange(len(RANKS[process])) for process in (sender, receiver))
        target = 1 - source if sender == receiver else target
        channel = self.channel(sender, receiver)
        self.add(sender, self.send(sender, channel, target), source)
        self.add(receiver, self.receive(receiver, channel, self.chance.choice([source, "any"])), target)

    def collect(self):
        channel, answer = self.channel("b", "a"), self.channel("a", "b")
        answers = self.chance.random() < 0.5
        self.add("b", self.send("b", channel, 0))
        for _ in RANKS["b"]:
            self.add("a", self.receive("a", channel, "any", keeps=True))
            if answers:
                self.add("a", self.send("a", answer, "w"))
        if answers:
            self.add("b", self.receive("b", answer, 0))

    def guarded(self):
        channel = self.channel("a", "c")
        inner = self.send("a", channel, 0)
        self.add("a", Piece({"if": "w == 0", "then": [inner.step]}, lambda me: [("unless w",), *inner.operations(me)]))
        self.add("c", self.receive("c", channel, 0))

    def select(self):
        channels = (f"baq{self.seed}", f"caq{self.seed}")
        self.add("b", self.send("b", channels[0], 0), self.chance.randrange(2))
        self.add("c", self.send("c", channels[1], 0))
        step = {"select": [{"receive": "null", "channel": channel} for channel in channels]}
        for _ in channels:
            self.add("a", Piece(step, lambda me: [("receive", channels, None, "", False), ("wait", "")]))

    def turn(self):
        channel = self.channel("b", "b")
        step = {"exchange": "null", "channel": channel, "to": "1 - me", "from": "1 - me"}

        def operations(me):
            send = ("send", channel, 1, 1 - me, "standard", "")
            return [send, ("receive", (channel,), 2 - me, "", False), ("wait", "")]

        self.add("b", Piece(step, operations))

    def collective(self):
        kind, root = self.chance.choice(["barrier", "broadcast", "reduce"]), self.chance.choice("ac")
        step = {kind: None, "hub": "all"} if kind == "barrier" else {kind: "x", "hub": "all", "root": root}
        call = (kind, None if kind == "barrier" else RANKS[root][0])
        for process in RANKS:
            self.add(process, Piece(step, lambda me: [("enter", call), ("leave", call)]))


def drawing_of(programs, between=(), preamble=None):
    """The programs one after the other. `between` are steps to put before each of theirs."""
    processes = {}
    for process, ranks in RANKS.items():
        steps = []
        for program in programs:
            steps += [step for piece in program.pieces[process] for step in (*between, piece.step)]
            steps += [{"set": "w = 0"}, *[{"barrier": None, "hub": "apart"}] * (len(programs) > 1)]
        processes[process] = {"count": len(ranks), "variables": {"w": "int", "x": "int"}, "steps": steps}
    parameters = {"how": {"type": "string", "default": "standard"}, "seed": {"type": "int", "default": 0}}
    drawing = {"format": 1, "parameters": parameters, "preamble": preamble or {}, "processes": processes}
    return json.dumps(drawing)
