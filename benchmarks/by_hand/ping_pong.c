// The ping-pong lab on two ranks, as one would write it without a drawing: ping_pong LARGEST ROUNDS
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int largest = atoi(argv[1]), rounds = atoi(argv[2]);
    char *ball = calloc(largest, 1);

    for (int length = 1; length <= largest; length *= 8) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        if (rank == 0) {
            for (int trip = 0; trip < rounds; trip++) {
                MPI_Send(ball, length, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
                MPI_Recv(ball, length, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            }
            printf("rank 1 %d B %.3f us\n", length, (MPI_Wtime() - start) / (2 * rounds) * 1e6);
        } else {
            for (int trip = 0; trip < rounds; trip++) {
                MPI_Recv(ball, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                MPI_Send(ball, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
            }
        }
    }

    free(ball);
    MPI_Finalize();
    return 0;
}
