/* Two threads of OpenMP or pthreads, with the fault that the argument names. Sleeping stands for work. */
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "rankloom.h"

static void work(const char *name, int milliseconds)
{
    rankloom_begin(name);
    usleep(1000 * milliseconds);
    rankloom_end();
}

static void *tile(void *milliseconds)
{
    work("tile", (int)(intptr_t)milliseconds);
    return NULL;
}

static void spin(void)
{
    struct timespec used;
    rankloom_begin("spin");
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    while (used.tv_nsec < 100000000 && !used.tv_sec);
    rankloom_end();
}

int main(int argc, char **argv)
{
    int level, never;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    if (!strcmp(argv[1], "pthreads")) {
        for (int round = 0; round < 2; round++) {
            pthread_t threads[2];
            for (intptr_t at = 0; at < 2; at++)
                pthread_create(&threads[at], NULL, tile, (void *)(at ? 200 : 20));
            for (int at = 0; at < 2; at++)
                pthread_join(threads[at], NULL);
        }
    } else if (!strcmp(argv[1], "spin")) {
#pragma omp parallel
        spin();
    } else {
        if (!strcmp(argv[1], "serial"))
            work("read input", 300);
#pragma omp parallel for schedule(static)
        for (int row = 0; row < 4; row++)
            work("row", !strcmp(argv[1], "uneven") && row < 2 ? 10 : 150);
    }
    if (!strcmp(argv[1], "deadlock"))
        MPI_Recv(&never, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
