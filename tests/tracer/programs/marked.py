import rankloom_trace
from mpi4py import MPI


@rankloom_trace.region("swap")
def swap():
    return MPI.COMM_WORLD.sendrecv("é", 1 - MPI.COMM_WORLD.rank)  # the exchange


with rankloom_trace.region("all"):
    for turn in range(2):
        swap()
        rankloom_trace.counter("turn", turn)
    rankloom_trace.mark("done")
MPI.COMM_WORLD.Barrier()  # the barrier
