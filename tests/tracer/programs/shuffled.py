"""Random messages on three communicators, received with wildcards and waited for in a shuffled order.

No two messages have the same size. Each wait is a step of its own, and rank 0 prints what each really received.
"""

import json
import random
import sys

import numpy as np
import rankloom_trace
from mpi4py import MPI

world = MPI.COMM_WORLD
communicators = [world, world.Dup(), world.Split(0, -world.rank)]
shared, own = random.Random(sys.argv[1]), random.Random(f"{sys.argv[1]} {world.rank}")
received = {}
for phase in range(8):
    any_source, any_tag = phase & 1, phase & 2
    sends, receives = [], []
    for size in range(60 * phase + 1, 60 * phase + 61):
        comm, tag = shared.choice(communicators), shared.randrange(2)
        sender, receiver = shared.randrange(comm.size), shared.randrange(comm.size)
        if comm.rank == sender:
            sends.append(comm.Isend(np.zeros(size, "b"), receiver, tag))
        if comm.rank == receiver:
            receives.append((size, comm, MPI.ANY_SOURCE if any_source else sender, MPI.ANY_TAG if any_tag else tag))
    own.shuffle(receives)
    requests = [(step, comm.Irecv(np.zeros(500, "b"), source, tag)) for step, comm, source, tag in receives]
    own.shuffle(requests)
    for step, request in requests:
        rankloom_trace.step(step)
        request.Wait(status := MPI.Status())
        received[f"step {step}"] = status.Get_count()
    rankloom_trace.step(0)
    MPI.Request.Waitall(sends)
    world.Barrier()

if world.rank:
    world.send(received, 0, tag=9)
else:
    for _ in range(1, world.size):
        received |= world.recv(tag=9)
    print(json.dumps(received))
