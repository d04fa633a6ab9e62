// The heat lab as one would write it without a drawing, around the same kernel: heat N TOLERANCE
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double relax(const double *u, double *v, int w, int i0, int i1, int j0, int j1)
{
    long row = w + 2;
    double most = 0;
    for (int i = i0; i <= i1; i++)
        for (int j = j0; j <= j1; j++) {
            long k = i * row + j;
            v[k] = (u[k - row] + u[k + row] + u[k - 1] + u[k + 1]) / 4;
            if (fabs(v[k] - u[k]) > most)
                most = fabs(v[k] - u[k]);
        }
    return most;
}

int main(int argc, char **argv)
{
    int rank, size, dims[2] = {0, 0}, wraps[2] = {0, 0}, coords[2], north, south, west, east;
    MPI_Comm grid;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, wraps, 0, &grid);
    MPI_Comm_rank(grid, &rank);
    MPI_Cart_coords(grid, rank, 2, coords);
    MPI_Cart_shift(grid, 0, 1, &north, &south);
    MPI_Cart_shift(grid, 1, 1, &west, &east);

    const int n = atoi(argv[1]);
    const double tolerance = atof(argv[2]);
    const int h = n / dims[0] + (coords[0] < n % dims[0]), w = n / dims[1] + (coords[1] < n % dims[1]), row = w + 2;
    double *u = calloc((size_t)(h + 2) * row, sizeof *u), *v = calloc((size_t)(h + 2) * row, sizeof *v);
    MPI_Datatype column;
    MPI_Type_vector(h, 1, row, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);

    MPI_Barrier(grid);
    double started = MPI_Wtime(), change;
    if (coords[0] == 0)
        for (int j = 0; j < row; j++)
            u[j] = v[j] = 100;
    int sweeps = 0;
    do {
        MPI_Request halo[8];
        MPI_Irecv(&u[1], w, MPI_DOUBLE, north, 0, grid, &halo[0]);
        MPI_Irecv(&u[(h + 1) * row + 1], w, MPI_DOUBLE, south, 0, grid, &halo[1]);
        MPI_Irecv(&u[row], 1, column, west, 0, grid, &halo[2]);
        MPI_Irecv(&u[row + w + 1], 1, column, east, 0, grid, &halo[3]);
        MPI_Isend(&u[h * row + 1], w, MPI_DOUBLE, south, 0, grid, &halo[4]);
        MPI_Isend(&u[row + 1], w, MPI_DOUBLE, north, 0, grid, &halo[5]);
        MPI_Isend(&u[row + w], 1, column, east, 0, grid, &halo[6]);
        MPI_Isend(&u[row + 1], 1, column, west, 0, grid, &halo[7]);
        change = relax(u, v, w, 2, h - 1, 2, w - 1);
        MPI_Waitall(8, halo, MPI_STATUSES_IGNORE);
        change = fmax(change, fmax(relax(u, v, w, 1, 1, 1, w), relax(u, v, w, h, h, 1, w)));
        change = fmax(change, fmax(relax(u, v, w, 1, h, 1, 1), relax(u, v, w, 1, h, w, w)));
        double *old = u;
        u = v;
        v = old;
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, grid);
        sweeps++;
    } while (change > tolerance);

    double own = 0, warmth;
    for (int i = 1; i <= h; i++)
        for (int j = 1; j <= w; j++)
            own += u[i * row + j];
    MPI_Reduce(&own, &warmth, 1, MPI_DOUBLE, MPI_SUM, 0, grid);
    if (rank == 0)
        printf("%d sweeps, mean temperature %.6f\n%.6f s\n", sweeps, warmth / n / n, MPI_Wtime() - started);

    MPI_Type_free(&column);
    free(u);
    free(v);
    MPI_Finalize();
    return 0;
}
