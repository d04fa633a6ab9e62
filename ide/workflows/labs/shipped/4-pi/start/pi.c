/* Pi as the area under 4 / (1 + x * x) from 0 to 1, cut into n strips. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long n = argc > 1 ? atol(argv[1]) : 1000;

    /* To do: take only this rank's block of the strips. */
    long first = 0;
    long strips = n;

    double area = 0;
    for (long i = first; i < first + strips; i++) {
        double x = (i + 0.5) / n;
        area += 4 / (1 + x * x) / n;
    }

    /* To do: add up the areas of all ranks. */
    double total = area;

    if (rank == 0) {
        printf("rank 0 added %ld strips, with the area %.10f\n", strips, area);
        printf("pi is about %.10f\n", total);
    }
    MPI_Finalize();
    return 0;
}
