// A TBB program that marks its work only if it is given an argument.
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#include <oneapi/tbb/parallel_for.h>
#include <unistd.h>

#include "rankloom.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    tbb::parallel_for(0, 20, [&](int) {
        if (argc > 1)
            rankloom_begin("task");
        usleep(10000);
        if (argc > 1)
            rankloom_end();
    });
    usleep(100000);
    return MPI_Finalize();
}
