/* Two ranks. Every way to send and to receive, each with a tag of its own; the message with tag t holds t ints. */
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
static int data[64][200], attached[4096];

static void send_all(void)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Datatype strided;
    MPI_Send(data[0], 1, MPI_INT, 1, 1, WORLD);
    MPI_Bsend(data[0], 2, MPI_INT, 1, 2, WORLD);
    MPI_Ssend(data[0], 3, MPI_INT, 1, 3, WORLD);
    MPI_Barrier(WORLD);
    MPI_Rsend(data[0], 4, MPI_INT, 1, 4, WORLD);
    MPI_Irsend(data[0], 5, MPI_INT, 1, 5, WORLD, &requests[0]);
    MPI_Isend(data[0], 6, MPI_INT, 1, 6, WORLD, &requests[1]);
    MPI_Ibsend(data[0], 7, MPI_INT, 1, 7, WORLD, &requests[2]);
    MPI_Issend(data[0], 8, MPI_INT, 1, 8, WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
    for (int tag = 9; tag <= 14; tag++)
        MPI_Send(data[0], tag, MPI_INT, 1, tag, WORLD);
    MPI_Type_vector(5, 3, 10, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Send(data[0], 1, strided, 1, 15, WORLD);
    MPI_Type_free(&strided);
    MPI_Send_init(data[0], 16, MPI_INT, 1, 16, WORLD, requests);
    for (int round = 0; round < 2; round++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);
    MPI_Send(data[0], 17, MPI_INT, 1, 17, WORLD);
    for (int tag = 20; tag < 60; tag++)
        MPI_Send(data[0], tag, MPI_INT, 1, tag, WORLD);
}

static void receive_all(void)
{
    MPI_Request requests[40];
    MPI_Status status, *volatile ignored = MPI_STATUSES_IGNORE;
    MPI_Message message;
    int flag = 0, index, done;
    MPI_Recv(data[0], 200, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Probe(0, 2, WORLD, &status);
    MPI_Iprobe(0, 2, WORLD, &flag, &status);
    MPI_Recv(data[0], 200, MPI_INT, 0, 2, WORLD, &status);
    MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data[0], 200, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int tag = 4; tag <= 11; tag++)
        MPI_Irecv(data[tag], 200, MPI_INT, 0, tag, WORLD, &requests[tag]);
    MPI_Barrier(WORLD);
    MPI_Wait(&requests[4], MPI_STATUS_IGNORE);
    MPI_Waitany(2, &requests[4], &index, MPI_STATUS_IGNORE);
    MPI_Waitsome(3, &requests[4], &done, &index, ignored);
    MPI_Waitall(4, &requests[4], ignored);
    do MPI_Test(&requests[8], &flag, MPI_STATUS_IGNORE); while (!flag);
    do MPI_Testany(2, &requests[8], &index, &flag, MPI_STATUS_IGNORE); while (!flag);
    do MPI_Testsome(3, &requests[8], &done, &index, ignored); while (!done);
    do MPI_Testall(4, &requests[8], &flag, ignored); while (!flag);
    MPI_Waitany(4, &requests[8], &index, MPI_STATUS_IGNORE);
    MPI_Waitsome(4, &requests[8], &done, &index, ignored);
    do MPI_Improbe(0, 12, WORLD, &flag, &message, &status); while (!flag);
    MPI_Imrecv(data[0], 200, MPI_INT, &message, requests);
    MPI_Wait(requests, &status);
    for (int tag = 13; tag <= 15; tag++)
        MPI_Recv(data[0], 200, MPI_INT, 0, tag, WORLD, &status);
    MPI_Recv_init(data[0], 200, MPI_INT, 0, 16, WORLD, requests);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(1, requests);
        MPI_Wait(requests, &status);
        MPI_Wait(requests, &status);
    }
    MPI_Request_free(requests);
    printf("truncated %d\n", MPI_Recv(data[0], 1, MPI_INT, 0, 17, WORLD, &status) != MPI_SUCCESS);
    for (int tag = 59; tag >= 20; tag--)
        MPI_Irecv(data[tag], 200, MPI_INT, 0, tag, WORLD, &requests[tag - 20]);
    MPI_Waitall(40, requests, ignored);
}

static void no_messages(int other)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Send(data[0], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(data[0], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(data[0], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data[0], 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Irecv(data[0], 1, MPI_INT, other, 1, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Send(data[0], 1, MPI_INT, 99, 0, WORLD);
    MPI_Send(data[0], -1, MPI_INT, other, 1, WORLD);
    MPI_Send(data[0], 1, MPI_DATATYPE_NULL, other, 1, WORLD);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Buffer_attach(attached, sizeof attached);
    no_messages(1 - rank);
    rank ? receive_all() : send_all();
    MPI_Sendrecv(data[0], 18, MPI_INT, rank ? MPI_PROC_NULL : 1, 18, data[1], 200, MPI_INT, rank ? 0 : MPI_PROC_NULL, 18,
                 WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(data[0], 19, MPI_INT, 1 - rank, 19, 1 - rank, 19, WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
