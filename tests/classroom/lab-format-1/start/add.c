#include <mpi.h>

int main(int argc, char **argv) {
    int count = 0;
    MPI_Init(&argc, &argv);
    MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
