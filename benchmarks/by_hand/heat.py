"""The heat lab as one would write it without a drawing, around the same kernel: heat.py N TOLERANCE"""

import sys

import numpy as np
from mpi4py import MPI


def relax(u, v, i0, i1, j0, j1):
    i, j = slice(i0, i1 + 1), slice(j0, j1 + 1)
    v[i, j] = (u[i0 - 1 : i1, j] + u[i0 + 1 : i1 + 2, j] + u[i, j0 - 1 : j1] + u[i, j0 + 1 : j1 + 2]) / 4
    return abs(v[i, j] - u[i, j]).max(initial=0)


def main(n, tolerance):
    grid = MPI.COMM_WORLD.Create_cart(MPI.Compute_dims(MPI.COMM_WORLD.size, 2))
    (north, south), (west, east) = grid.Shift(0, 1), grid.Shift(1, 1)
    h, w = (n // parts + (own < n % parts) for parts, own in zip(grid.dims, grid.coords, strict=True))
    u, v, change, row = np.zeros((h + 2, w + 2)), np.zeros((h + 2, w + 2)), np.full(1, np.inf), w + 2
    column = MPI.DOUBLE.Create_vector(h, 1, row).Commit()

    grid.Barrier()
    started, sweeps = MPI.Wtime(), 0
    if grid.coords[0] == 0:
        u[0] = v[0] = 100
    while change[0] > tolerance:
        flat = u.ravel()
        halo = [
            grid.Irecv([u[0, 1:-1], MPI.DOUBLE], north),
            grid.Irecv([u[-1, 1:-1], MPI.DOUBLE], south),
            grid.Irecv([flat[row:], 1, column], west),
            grid.Irecv([flat[row + w + 1 :], 1, column], east),
            grid.Isend([u[h, 1:-1], MPI.DOUBLE], south),
            grid.Isend([u[1, 1:-1], MPI.DOUBLE], north),
            grid.Isend([flat[row + w :], 1, column], east),
            grid.Isend([flat[row + 1 :], 1, column], west),
        ]
        inside = relax(u, v, 2, h - 1, 2, w - 1)
        MPI.Request.Waitall(halo)
        change[0] = max(
            inside, relax(u, v, 1, 1, 1, w), relax(u, v, h, h, 1, w), relax(u, v, 1, h, 1, 1), relax(u, v, 1, h, w, w)
        )
        u, v = v, u
        grid.Allreduce(MPI.IN_PLACE, [change, MPI.DOUBLE], MPI.MAX)
        sweeps += 1

    warmth = np.zeros(1)
    grid.Reduce(np.array([u[1:-1, 1:-1].sum()]), warmth)
    if grid.rank == 0:
        print(f"{sweeps} sweeps, mean temperature {warmth[0] / n / n:.6f}\n{MPI.Wtime() - started:.6f} s")
    column.Free()


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
