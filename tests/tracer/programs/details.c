/* details PART, on 2 ranks: what a trace tells beyond who sent what. Tests find lines by the words in their comments. */
#include "rankloom.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, ints[1000];
static double reals[1000];

static void pass(int tag, int count, MPI_Datatype sent, int room, MPI_Datatype received)
{
    if (rank == 0)
        MPI_Send(reals, count, sent, 1, tag, WORLD); /* the send */
    else
        MPI_Recv(reals, room, received, 0, tag, WORLD, IGNORE); /* the receive */
}

static void datatypes(void)
{
    MPI_Datatype column, body, bodies, types[] = {MPI_DOUBLE, MPI_INT};
    pass(1, 3, MPI_INT, 5, MPI_INT);
    MPI_Type_vector(4, 2, 3, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    pass(2, 1, column, 8, MPI_DOUBLE);
    MPI_Type_free(&column);
    MPI_Type_contiguous(3, MPI_CHAR, &column); /* likely with the same handle */
    MPI_Type_commit(&column);
    pass(3, 2, column, 2, column);
    MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){0, 24}, types, &body);
    MPI_Type_contiguous(2, body, &bodies);
    MPI_Type_commit(&body), MPI_Type_commit(&bodies);
    pass(4, 1, bodies, 2, body);
    pass(5, 2, MPI_FLOAT, 2, MPI_INT);
    MPI_Type_free(&column), MPI_Type_free(&body), MPI_Type_free(&bodies);
    MPI_Allreduce(MPI_IN_PLACE, reals, 2, MPI_DOUBLE, MPI_MAX, WORLD);
}

static void requests(void)
{
    MPI_Request r[3], nobody, lost;
    MPI_Message message;
    MPI_Status status;
    if (rank == 0) {
        MPI_Isend(ints, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &nobody);
        for (int tag = 0; tag < 3; tag++)
            MPI_Isend(ints, 1, MPI_INT, 1, tag, WORLD, &r[tag]);
        MPI_Isend(ints, 1, MPI_INT, 1, 3, WORLD, &lost);
        MPI_Waitall(1, &nobody, MPI_STATUSES_IGNORE);
        MPI_Waitall(1, &r[2], MPI_STATUSES_IGNORE);
        MPI_Request_free(&r[1]);
        MPI_Wait(&r[0], IGNORE);
        MPI_Ssend(ints, 1, MPI_INT, 1, 4, WORLD);
    } else {
        MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, &status);
        MPI_Recv(ints, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD, IGNORE);
        MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, IGNORE);
        MPI_Mrecv(ints, 7, MPI_INT, &message, IGNORE);
        MPI_Irecv(ints + 9, 1, MPI_INT, 0, 2, WORLD, &lost);
        MPI_Recv(ints, 1, MPI_INT, 0, 3, WORLD, IGNORE);
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    }
    MPI_Ibcast(ints, 2, MPI_INT, 1, WORLD, &r[0]);
    MPI_Ibarrier(WORLD, &r[1]);
    MPI_Wait(&r[1], IGNORE);
    MPI_Waitall(1, &r[0], MPI_STATUSES_IGNORE);
}

static void polls(void)
{
    MPI_Request request;
    int flag = 0;
    if (rank == 0)
        MPI_Irecv(ints, 1, MPI_INT, 1, 0, WORLD, &request);
    for (int poll = 0; rank == 0 && poll < 25000; poll++) {
        MPI_Test(&request, &flag, IGNORE);
        MPI_Iprobe(1, 5, WORLD, &flag, IGNORE);
    }
    MPI_Barrier(WORLD);
    for (int poll = 0; rank == 0 && poll < 3; poll++) {
        MPI_Test(&request, &flag, IGNORE);
        usleep(1000);
    }
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Send(ints, 1, MPI_INT, 0, 0, WORLD);
    while (rank == 0 && !flag)
        MPI_Test(&request, &flag, IGNORE);
}

static void neighbours(void)
{
    MPI_Comm line, arrow;
    MPI_Request request;
    int other = 1 - rank;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){1}, 0, &line);
    MPI_Neighbor_allgather(ints, 3, MPI_INT, ints + 10, 3, MPI_INT, line);
    MPI_Dist_graph_create_adjacent(WORLD, rank, &other, ints, other, &other, ints, MPI_INFO_NULL, 0, &arrow);
    MPI_Ineighbor_alltoall(ints, 2, MPI_INT, ints + 10, 2, MPI_INT, arrow, &request);
    MPI_Wait(&request, IGNORE);
}

static void windows(void)
{
    MPI_Win window;
    MPI_Request request;
    int *base;
    MPI_Win_allocate(400, 4, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(ints, 3, MPI_INT, 1, 0, 3, MPI_INT, window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
        MPI_Rget(ints, 5, MPI_INT, 1, 0, 5, MPI_INT, window, &request);
        MPI_Wait(&request, IGNORE);
        MPI_Fetch_and_op(ints, ints + 1, MPI_INT, 1, 9, MPI_SUM, window);
        MPI_Win_unlock(1, window);
    }
    MPI_Win_free(&window);
}

static void files(const char *name)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 40 * rank, ints, 10, MPI_INT, IGNORE);
    if (rank == 1) {
        MPI_File_iread_at(file, 40, ints, 4, MPI_INT, &request);
        MPI_Wait(&request, IGNORE);
    }
    MPI_File_close(&file);
}

static void marks(void)
{
    char name[] = "inner 0";
    rankloom_end();
    rankloom_begin("outer\té");
    for (int round = 0; round < 2; round++, name[6]++) {
        rankloom_begin(name);
        MPI_Barrier(WORLD);
        rankloom_counter("residual", 0.5 + round + 10 * rank, "K");
        rankloom_end();
    }
    rankloom_mark("half\nway");
    rankloom_step(0);
    rankloom_begin("left open");
}

static void usage(void)
{
    size_t size = 64 << 20;
    volatile char *memory = rank ? malloc(size) : NULL;
    for (size_t at = 0; memory && at < size; at += 1024)
        memory[at] = 1;
    usleep(100000);
}

static void stuck(void)
{
    MPI_Request r[3];
    int flag = 0;
    if (rank == 0) {
        MPI_Irecv(ints, 2, MPI_INT, 1, 1, WORLD, &r[0]);
        MPI_Irecv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &r[1]);
        MPI_Issend(ints, 1, MPI_INT, 1, 3, WORLD, &r[2]);
        MPI_Waitall(2, r + 1, MPI_STATUSES_IGNORE); /* the wait */
    }
    alarm(1);
    while (!flag)
        MPI_Iprobe(0, 9, WORLD, &flag, IGNORE); /* the poll */
}

static void both_send(void)
{
    MPI_Request request;
    alarm(1);
    MPI_Isend(ints, 1, MPI_INT, 1 - rank, 1, WORLD, &request);
    MPI_Send(ints, 1, MPI_INT, 1 - rank, 0, WORLD);
    for (int tag = 0; tag < 2; tag++)
        MPI_Recv(ints + 1, 1, MPI_INT, 1 - rank, tag, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    alarm(0);
}

/* On 3 ranks, numbered backwards. Rank `slow` sends last. */
static void racing(int slow)
{
    MPI_Comm backwards;
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    MPI_Comm_split(WORLD, 0, -rank, &backwards);
    usleep(rank == slow ? 200000 : 0);
    for (int tag = 0; rank > 0 && tag < 5; tag++)
        MPI_Send(&rank, 1, MPI_INT, 2, tag, backwards);
    for (int turn = 0; rank == 0 && turn < 2; turn++) {
        int flag = 0;
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 0, backwards, IGNORE);
        MPI_Irecv(ints + 1, 1, MPI_INT, MPI_ANY_SOURCE, 1, backwards, &request);
        MPI_Wait(&request, IGNORE);
        while (!flag)
            MPI_Iprobe(MPI_ANY_SOURCE, 2, backwards, &flag, &status);
        MPI_Recv(ints + 2, 1, MPI_INT, status.MPI_SOURCE, 2, backwards, IGNORE);
        MPI_Mprobe(MPI_ANY_SOURCE, 3, backwards, &message, IGNORE);
        MPI_Mrecv(ints + 3, 1, MPI_INT, &message, IGNORE);
        MPI_Probe(MPI_ANY_SOURCE, 4, backwards, &status);
        MPI_Recv(ints + 4, 1, MPI_INT, MPI_ANY_SOURCE, 4, backwards, IGNORE);
        printf("%d%d%d%d%d\n", ints[0], ints[1], ints[2], ints[3], ints[4]);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
#define PART(name, ...) if (strstr(argv[1], #name)) name(__VA_ARGS__)
    PART(datatypes,);
    PART(requests,);
    PART(polls,);
    PART(neighbours,);
    PART(windows,);
    PART(files, argv[2]);
    PART(marks,);
    PART(usage,);
    PART(stuck,);
    PART(both_send,);
    PART(racing, atoi(argv[2]));
    MPI_Finalize();
    return 0;
}
