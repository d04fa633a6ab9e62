"""The ping-pong lab on two ranks, as one would write it without a drawing: ping_pong.py LARGEST ROUNDS"""

import sys

import numpy as np
from mpi4py import MPI


def main(largest, rounds):
    comm = MPI.COMM_WORLD
    ball = np.zeros(largest, np.uint8)
    length = 1
    while length <= largest:
        message = [ball[:length], MPI.BYTE]
        comm.Barrier()
        start = MPI.Wtime()
        if comm.rank == 0:
            for _ in range(rounds):
                comm.Send(message, 1, 0)
                comm.Recv(message, 1, 0)
            print(f"rank 1 {length} B {(MPI.Wtime() - start) / (2 * rounds) * 1e6:.3f} us")
        else:
            for _ in range(rounds):
                comm.Recv(message, 0, 0)
                comm.Send(message, 0, 0)
        length *= 8


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
