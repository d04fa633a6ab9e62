/* Halve an even number, and turn an odd one into 3x + 1. How many steps does it take to reach 1? */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static long followed;

static long chain(long x) {
    long steps = 0;
    for (followed++; x != 1; steps++)
        x = x % 2 ? 3 * x + 1 : x / 2;
    return steps;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long n = argc > 1 ? atol(argv[1]) : 1000000;

    /* The steps of all chains from 1 to n. */
    long total = 0;
    if (rank == 0)
        for (long x = 1; x <= n; x++)
            total += chain(x);
    MPI_Bcast(&total, 1, MPI_LONG, 0, MPI_COMM_WORLD);

    /* Of a sample, every fifth number: how many have a chain longer than the mean? */
    long sample = (n + 4) / 5, mine = 0, longer = 0;
    for (long k = sample * rank / size; k < sample * (rank + 1) / size; k++)
        mine += chain(5 * k + 1) * n > total;
    MPI_Reduce(&mine, &longer, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);

    if (rank == 0) {
        printf("the chains have %ld steps\n", total);
        printf("%ld of the sample are longer than the mean\n", longer);
        printf("rank 0 followed %ld chains\n", followed);
    }
    MPI_Finalize();
    return 0;
}
