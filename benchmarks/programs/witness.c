/* Preloaded into a job of two ranks, it times a cache line's way between their cores just before and just after the
 * program, and appends both times to the file WITNESS. It sends no message for that, so every transport gives the same.
 *
 * A hypervisor moves virtual cores about, and messages are three times as fast while two share a cache.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 9, TRIPS = 500 };

static MPI_Win window;
static atomic_int *turn;
static int rank, taken;
static double before;

static double hop(void)
{
    double least = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = PMPI_Wtime();
        for (int trip = 0; trip < TRIPS; trip++, taken += 2) {
            while (atomic_load(turn) != taken + rank)
                continue;
            atomic_store(turn, taken + rank + 1);
        }
        double each = (PMPI_Wtime() - start) / (2 * TRIPS);
        least = each < least ? each : least;
    }
    return least;
}

int PMPI_Init(int *argc, char ***argv)
{
    int result = ((int (*)(int *, char ***))dlsym(RTLD_NEXT, "PMPI_Init"))(argc, argv), unit;
    MPI_Aint size;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Win_allocate_shared(sizeof *turn, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &turn, &window);
    atomic_init(turn, 0);
    PMPI_Win_shared_query(window, 0, &size, &unit, &turn);
    PMPI_Barrier(MPI_COMM_WORLD);
    before = hop();
    return result;
}

int PMPI_Finalize(void)
{
    double after = hop();
    FILE *file = rank ? NULL : fopen(getenv("WITNESS"), "a");
    if (file)
        fprintf(file, "%g %g\n", before, after), fclose(file);
    PMPI_Win_free(&window);
    return ((int (*)(void))dlsym(RTLD_NEXT, "PMPI_Finalize"))();
}
