/* Two ranks of three extra threads. Each thread swaps messages with its twin, on a communicator of their own. */
#include <mpi.h>
#include <pthread.h>

static MPI_Comm parents[3];
static int rank;

static void *swap(void *parent)
{
    int give[3] = {0}, get[3], length = 1 + (int)((MPI_Comm *)parent - parents);
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_dup(*(MPI_Comm *)parent, &comm);
    for (int round = 0; round < 200; round++) {
        MPI_Irecv(get, 3, MPI_INT, 1 - rank, 0, comm, &requests[0]);
        MPI_Isend(give, length, MPI_INT, 1 - rank, 0, comm, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Comm_free(&comm);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t threads[3];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int at = 0; at < 3; at++)
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[at]);
    for (int at = 0; at < 3; at++)
        pthread_create(&threads[at], NULL, swap, &parents[rank ? at : 2 - at]);
    for (int at = 0; at < 3; at++)
        pthread_join(threads[at], NULL);
    return MPI_Finalize();
}
