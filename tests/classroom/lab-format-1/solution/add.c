#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, size, count = 0;
    double numbers[100] = {0}, sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) {
        FILE *in = fopen("numbers.txt", "r");
        while (count < 100 && fscanf(in, "%lf", &numbers[count]) == 1) count++;
        MPI_Send(numbers, count, MPI_DOUBLE, size - 1, 0, MPI_COMM_WORLD);
        printf("rank 0 read %d numbers\n", count);
    } else if (rank == size - 1) {
        MPI_Recv(numbers, 100, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int k = 0; k < 100; k++) sum += atof(argv[1]) * numbers[k];
        printf("rank %d has %g %s after %f s\n", rank, sum, argv[2], MPI_Wtick());
        fprintf(fopen("sum.txt", "w"), "%f\n", sum);
    }
    return MPI_Finalize();
}
