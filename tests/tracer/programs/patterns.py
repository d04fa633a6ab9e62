"""The calls of patterns.c, with buffers."""

import sys
from array import array

from mpi4py import MPI

world, Request = MPI.COMM_WORLD, MPI.Request
rank = world.rank
following, previous = (rank + 1) % 3, (rank + 2) % 3
out = memoryview(array("i", range(100 * rank, 100 * rank + 32)))
got = [memoryview(array("i", [0] * 32)) for _ in range(40)]
status = MPI.Status()


def giving(tag):
    return out[:tag], following, tag


def getting(tag):
    return got[tag][:tag], previous, tag


def modes():
    requests = [world.Irecv(*getting(tag)) for tag in range(1, 9)]
    world.Barrier()
    for tag, send in enumerate((world.Send, world.Ssend, world.Bsend, world.Rsend), 1):
        send(*giving(tag))
    for tag, send in enumerate((world.Isend, world.Issend, world.Ibsend, world.Irsend), 5):
        requests.append(send(*giving(tag)))
    Request.Waitall(requests)


def persistent():
    receives, statuses = [world.Recv_init(*getting(tag)) for tag in range(9, 13)], []
    makers = world.Send_init, world.Ssend_init, world.Bsend_init, world.Rsend_init
    sends = [make(*giving(tag)) for tag, make in enumerate(makers, 9)]
    for _ in range(2):
        MPI.Prequest.Startall(receives)
        world.Barrier()
        for send in sends:
            send.Start()
        Request.Waitall(receives + sends, statuses)
    got[0][0] = statuses[3].tag
    for request in receives + sends:
        request.Free()


def probes():
    world.Sendrecv(*giving(13), *getting(13))
    world.Sendrecv_replace(got[14][:14], following, 14, previous, 14)
    for tag in range(15, 19):
        world.Bsend(*giving(tag))
    world.Probe(MPI.ANY_SOURCE, 15, status)
    world.Recv(got[15], status.source)
    while not world.Iprobe(previous, 16):
        pass
    world.Recv(*getting(16))
    world.Mprobe(previous, 17).Recv(got[17])
    while not (message := world.Improbe(MPI.ANY_SOURCE, 18)):
        pass
    message.Irecv(got[18]).Wait()
    world.Send(out[:1], MPI.PROC_NULL)
    request = world.Irecv(*getting(31))
    request.Cancel()
    request.Wait()


def completions():
    results = {}
    for tag, name in enumerate(
        ["Wait", "Test", "Waitany", "Testany", "Waitall", "Testall", "Waitsome", "Testsome"], 19
    ):
        request = world.Irecv(got[tag], MPI.ANY_SOURCE, tag)
        world.Send(*giving(tag))
        while request:
            results[name] = getattr(Request, name)(request if len(name) == 4 else [Request(), request])
    got[0][1], got[0][2] = results["Testany"][0], results["Testsome"][0]


def communicators():
    part = world.Split(rank % 2, -rank)
    if rank != 1:
        part.Sendrecv(out[:27], rank // 2, 27, got[27][:27], rank // 2, 27)
    part.Free()
    ring = world.Create_cart([3], [True])
    ring.Sendrecv(*giving(28), *getting(28))
    ring.Neighbor_allgather(out[:2], got[29][:4])
    ring.Free()


def collectives():
    world.Bcast(got[1][:5], 1)
    world.Allreduce(MPI.IN_PLACE, got[2][:2])
    world.Gather(out[:3] if rank else MPI.IN_PLACE, got[30][:9])
    world.Scatter(out[:12], got[32][:4] if rank else MPI.IN_PLACE)
    world.Allgatherv(MPI.IN_PLACE, [got[6], [1, 2, 3]])
    world.Ialltoall(MPI.IN_PLACE, got[7][:6]).Wait()


def windows_and_files(path):
    window = MPI.Win.Create(got[33], 4, comm=world)
    window.Fence()
    window.Put(out[:3], following, 0)
    window.Get(got[34][:4], following, 8)
    window.Accumulate(out[:5], following, 16)
    window.Fence()
    window.Free()
    file = MPI.File.Open(world, path, MPI.MODE_CREATE | MPI.MODE_RDWR)
    file.Write_at_all(24 * rank, out[:6])
    file.Sync()
    world.Barrier()
    file.Sync()
    file.Read_at(24 * rank, got[35][:2])
    file.Close()


MPI.Attach_buffer(bytearray(16384))
for part in modes, persistent, probes, completions, communicators, collectives:
    part()
for path in sys.argv[1:]:
    windows_and_files(path)
sys.stdout.write(f"{rank} got {sum(weight * sum(row) for weight, row in enumerate(got, 1))}\n")
