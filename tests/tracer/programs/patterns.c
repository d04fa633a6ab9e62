/* Every way to move data, on three ranks, as C and as C++. A message of tag t holds t integers and goes to the next rank.
 * patterns.F90 and patterns.py make the same calls. The argument, if any, names a file: windows and I/O then follow. */
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define OUT(tag) out, tag, MPI_INT, next, tag, WORLD
#define IN(tag) in[tag], tag, MPI_INT, previous, tag, WORLD

static int rank, next, previous, out[32], in[40][32], pool[4096];

static void modes(void)
{
    MPI_Request requests[12];
    for (int tag = 1; tag <= 8; tag++)
        MPI_Irecv(IN(tag), &requests[tag - 1]);
    MPI_Barrier(WORLD);
    MPI_Send(OUT(1));
    MPI_Ssend(OUT(2));
    MPI_Bsend(OUT(3));
    MPI_Rsend(OUT(4));
    MPI_Isend(OUT(5), &requests[8]);
    MPI_Issend(OUT(6), &requests[9]);
    MPI_Ibsend(OUT(7), &requests[10]);
    MPI_Irsend(OUT(8), &requests[11]);
    MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
}

static void persistent(void)
{
    MPI_Request requests[8];
    MPI_Status statuses[8];
    for (int tag = 9; tag <= 12; tag++)
        MPI_Recv_init(IN(tag), &requests[tag - 9]);
    MPI_Send_init(OUT(9), &requests[4]);
    MPI_Ssend_init(OUT(10), &requests[5]);
    MPI_Bsend_init(OUT(11), &requests[6]);
    MPI_Rsend_init(OUT(12), &requests[7]);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(4, requests);
        MPI_Barrier(WORLD);
        for (int at = 4; at < 8; at++)
            MPI_Start(&requests[at]);
        MPI_Waitall(8, requests, statuses);
    }
    in[0][0] = statuses[3].MPI_TAG;
    for (int at = 0; at < 8; at++)
        MPI_Request_free(&requests[at]);
}

static void probes(void)
{
    MPI_Status status;
    MPI_Message message;
    MPI_Request request;
    int found;
    MPI_Sendrecv(out, 13, MPI_INT, next, 13, IN(13), MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in[14], 14, MPI_INT, next, 14, previous, 14, WORLD, &status);
    for (int tag = 15; tag <= 18; tag++)
        MPI_Bsend(OUT(tag));
    MPI_Probe(MPI_ANY_SOURCE, 15, WORLD, &status);
    MPI_Recv(in[15], 32, MPI_INT, status.MPI_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    for (found = 0; !found;)
        MPI_Iprobe(previous, 16, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(IN(16), &status);
    MPI_Mprobe(previous, 17, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in[17], 32, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (found = 0; !found;)
        MPI_Improbe(MPI_ANY_SOURCE, 18, WORLD, &found, &message, &status);
    MPI_Imrecv(in[18], 32, MPI_INT, &message, &request);
    MPI_Wait(&request, &status);
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Irecv(IN(31), &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void completions(void)
{
    MPI_Status statuses[2];
    int index, indices[2];
    for (int tag = 19; tag <= 26; tag++) {
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Irecv(in[tag], 32, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[1]);
        MPI_Send(OUT(tag));
        for (int done; requests[1] != MPI_REQUEST_NULL;) {
            switch (tag) {
            case 19: MPI_Wait(&requests[1], MPI_STATUS_IGNORE); break;
            case 20: MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE); break;
            case 21: MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE); break;
            case 22: MPI_Testany(2, requests, &index, &done, statuses); break;
            case 23: MPI_Waitall(2, requests, statuses); break;
            case 24: MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE); break;
            case 25: MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE); break;
            case 26: MPI_Testsome(2, requests, &done, indices, statuses); break;
            }
        }
    }
    in[0][1] = index, in[0][2] = indices[0];
}

static void communicators(void)
{
    MPI_Comm part, ring;
    int size = 3, is_periodic = 1, other = rank == 2; /* ranks 2 and 0 of the world are 0 and 1 of their part */
    MPI_Comm_split(WORLD, rank % 2, -rank, &part);
    if (rank != 1)
        MPI_Sendrecv(out, 27, MPI_INT, other, 27, in[27], 27, MPI_INT, other, 27, part, MPI_STATUS_IGNORE);
    MPI_Comm_free(&part);
    MPI_Cart_create(WORLD, 1, &size, &is_periodic, 0, &ring);
    MPI_Sendrecv(out, 28, MPI_INT, next, 28, in[28], 28, MPI_INT, previous, 28, ring, MPI_STATUS_IGNORE);
    MPI_Neighbor_allgather(out, 2, MPI_INT, in[29], 2, MPI_INT, ring);
    MPI_Comm_free(&ring);
}

/* Where MPI_IN_PLACE stands, the count beside it is wrong on purpose. */
static void collectives(void)
{
    MPI_Request request;
    int counts[] = {1, 2, 3}, offsets[] = {0, 1, 3};
    MPI_Bcast(in[1], 5, MPI_INT, 1, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in[2], 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(rank ? out : MPI_IN_PLACE, rank ? 3 : 0, MPI_INT, in[30], 3, MPI_INT, 0, WORLD);
    MPI_Scatter(out, 4, MPI_INT, rank ? in[32] : MPI_IN_PLACE, rank ? 4 : 0, MPI_INT, 0, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_INT, in[6], counts, offsets, MPI_INT, WORLD);
    MPI_Ialltoall(MPI_IN_PLACE, 0, MPI_INT, in[7], 2, MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void windows_and_files(const char *path)
{
    MPI_Win window;
    MPI_File file;
    MPI_Win_create(in[33], sizeof in[33], sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, next, 0, 3, MPI_INT, window);
    MPI_Get(in[34], 4, MPI_INT, next, 8, 4, MPI_INT, window);
    MPI_Accumulate(out, 5, MPI_INT, next, 16, 5, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 24 * rank, out, 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);
    MPI_File_read_at(file, 24 * rank, in[35], 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    int sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Buffer_attach(pool, sizeof pool);
    next = (rank + 1) % 3, previous = (rank + 2) % 3;
    for (int at = 0; at < 32; at++)
        out[at] = 100 * rank + at;
    modes(), persistent(), probes(), completions(), communicators(), collectives();
    if (argc > 1)
        windows_and_files(argv[1]);
    for (int at = 0; at < 40 * 32; at++)
        sum += (at / 32 + 1) * in[at / 32][at % 32];
    printf("%d got %d\n", rank, sum);
    return MPI_Finalize();
}
