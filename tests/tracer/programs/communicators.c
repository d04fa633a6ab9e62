/* Four ranks. Each communicator carries a message with a tag of its own from its rank 0 to its rank 1, and a Bcast. */
#include <mpi.h>

static int data[8];

static void use(MPI_Comm comm, int tag)
{
    int rank;
    MPI_Request request = MPI_REQUEST_NULL;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_rank(comm, &rank);
    if (rank == 1)
        MPI_Irecv(data + 1, 1, MPI_INT, MPI_ANY_SOURCE, tag, comm, &request);
    MPI_Bcast(data, 1, MPI_INT, 1, comm);
    if (rank == 0)
        MPI_Ssend(data, 1, MPI_INT, 1, tag, comm);
    MPI_Comm_free(&comm); /* before the receive is complete */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, members[] = {3, 0}, dims[] = {2, 2}, periods[] = {0, 0}, remain[] = {1, 0};
    MPI_Comm world = MPI_COMM_WORLD, made, other, inter;
    MPI_Group everyone, two;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_group(world, &everyone);
    MPI_Group_incl(everyone, 2, members, &two);
    MPI_Comm_split(world, rank % 2, -rank, &made), use(made, 1);
    MPI_Comm_create(world, two, &made), use(made, 2);
    if (rank == 0 || rank == 3)
        MPI_Comm_create_group(world, two, 0, &made), use(made, 3);
    MPI_Cart_create(world, 2, dims, periods, 0, &other);
    MPI_Cart_sub(other, remain, &made), use(made, 4), use(other, 5);
    MPI_Comm_idup(world, &made, &request), MPI_Wait(&request, MPI_STATUS_IGNORE), use(made, 6);

    /* The same members, peers and tag, received in the other order. */
    MPI_Comm_dup(world, &made), MPI_Comm_dup(world, &other);
    if (rank == 0) {
        MPI_Isend(data, 1, MPI_INT, 1, 7, made, &request), MPI_Send(data, 2, MPI_INT, 1, 7, other);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Recv(data, 8, MPI_INT, 0, 7, other, MPI_STATUS_IGNORE);
        MPI_Irecv(data, 8, MPI_INT, 0, 7, made, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    }

    MPI_Comm_split(world, rank / 2, rank, &made);
    MPI_Intercomm_create(made, 0, world, rank < 2 ? 2 : 0, 99, &inter);
    MPI_Sendrecv_replace(data, 1, MPI_INT, rank % 2, 8, rank % 2, 8, inter, MPI_STATUS_IGNORE);
    MPI_Bcast(data, 1, MPI_INT, rank < 2 ? 1 : rank == 3 ? MPI_ROOT : MPI_PROC_NULL, inter);
    MPI_Intercomm_merge(inter, rank < 2, &made), use(made, 9);
    MPI_Sendrecv_replace(data, 1, MPI_INT, 0, 10, 0, 10, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
