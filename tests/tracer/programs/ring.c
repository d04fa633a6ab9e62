/* ring ROUNDS [ENDING]: passes an int round the ranks, in two steps. With an ending, rank 1 then fails in a third. */
#include "rankloom.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void fail(const char *how)
{
    if (!strcmp(how, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (!strcmp(how, "exit"))
        exit(3);
    if (!strcmp(how, "late"))
        usleep(1300000);
    raise(!strcmp(how, "segfault") ? SIGSEGV : SIGKILL);
}

int main(int argc, char **argv)
{
    int rank, size, token = 0;
    rankloom_step(0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = atoi(argv[1]); round > 0; round--) {
        rankloom_step(0);
        token++;
        rankloom_step(1);
        MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % size, 5, (rank + size - 1) % size, 5, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
    if (argc > 2 && !strcmp(argv[2], "fork")) {
        if (!fork()) {
            rankloom_step(2);
            _exit(0);
        }
        wait(NULL);
    } else if (argc > 2) {
        rankloom_step(2);
        if (rank == 1) {
            usleep(200000);
            fail(argv[2]);
        }
        MPI_Recv(&token, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        printf("token %d\n", token);
    MPI_Finalize();
    rankloom_step(0);
    return 0;
}
