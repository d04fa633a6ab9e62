"""What mpi4py offers of patterns.c for objects. A message of tag t is the pickle of t bytes."""

import sys

from mpi4py import MPI

world, Request = MPI.COMM_WORLD, MPI.Request
rank = world.rank
following, previous = (rank + 1) % 3, (rank + 2) % 3


def giving(tag):
    return bytes([rank] * tag), following, tag


MPI.Attach_buffer(bytearray(16384))
requests = [world.irecv(source=previous, tag=tag) for tag in (1, 2, 3, 5, 6, 7)]
for tag, send in enumerate((world.send, world.ssend, world.bsend), 1):
    send(*giving(tag))
requests += [send(*giving(tag)) for tag, send in enumerate((world.isend, world.issend, world.ibsend), 5)]
got = Request.waitall(requests)

got.append(world.sendrecv(*giving(13), source=previous, recvtag=13))
for tag in range(15, 19):
    world.bsend(*giving(tag))
world.probe(tag=15)
got.append(world.recv(source=previous))
while not world.iprobe(previous, 16):
    pass
got += [world.recv(tag=16), world.mprobe(previous, 17).recv()]
while not (message := world.improbe(tag=18)):
    pass
got.append(message.irecv().wait())

for tag, name in enumerate(["wait", "test", "waitany", "testany", "waitall", "testall", "waitsome", "testsome"], 19):
    request = world.irecv(tag=tag)
    world.send(*giving(tag))
    while request:
        result = getattr(Request, name)(request if len(name) == 4 else [Request(), request])
    got.append(result)

part = world.Split(rank % 2, -rank)
if rank != 1:
    got.append(part.sendrecv(bytes(27), rank // 2, 27))
got += [world.bcast(bytes(5), 1), world.allgather(rank), world.reduce(bytes(30))]
sys.stdout.write(f"{rank} got {got}\n")
