/* Nothing but MPI calls. Usage: calls self|ping-pong ROUNDS. Rank 0 prints the seconds for one of its calls. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, out = 0, in = 0, to_self = !strcmp(argv[1], "self");
    long rounds = atol(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long round = 0; round < rounds; round++) {
        if (to_self) {
            MPI_Request request;
            MPI_Irecv(&in, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
            MPI_Send(&out, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else if (rank % 2 == 0) {
            MPI_Send(&out, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
            MPI_Recv(&in, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(&in, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&out, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD);
        }
    }
    if (rank == 0)
        printf("%g\n", (MPI_Wtime() - start) / rounds / (to_self ? 3 : 2));
    MPI_Finalize();
    return 0;
}
