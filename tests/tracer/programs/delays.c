/* delays ROUNDS [die]: in each round one rank is late by 10 ms, and passes a message round the ranks.
 * Each rank marks the end of a round, and prints the true times between which it did. */
#define _GNU_SOURCE
#include "rankloom.h"

#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Time namespaces leave the real-time clock alone, and libc's own function is not the one of libfaketime. */
static long long true_time(void)
{
    static int (*read_clock)(clockid_t, struct timespec *);
    struct timespec now;
    if (!read_clock)
        read_clock = (int (*)(clockid_t, struct timespec *))dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime");
    read_clock(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
    int rank, size, token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < atoi(argv[1]); round++) {
        if (round % size == rank)
            usleep(10000);
        MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        long long before = true_time();
        rankloom_mark("now");
        printf("%d %d %lld %lld\n", rank, round, before, true_time());
    }
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2) {
        usleep(100000);
        raise(SIGKILL);
    }
    MPI_Finalize();
    return 0;
}
