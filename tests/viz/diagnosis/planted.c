/* planted NAME [mended]: a small program with one planted fault, or its twin without.
 * The comment "here: NAME" marks the line that the first finding must name. */
#include "rankloom.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define LARGE 200000
#define DELAY 300

static int rank, size, faulty, ints[LARGE], more[LARGE];
static double reals[8];

static void work(int milliseconds)
{
    usleep(1000 * milliseconds);
}

/* The faulty program delays one rank; its twin delays all. */
static void delay(int late)
{
    work(!faulty || rank == late ? DELAY : 0);
}

static void late_sender(void)
{
    delay(0);
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD); /* here: late_sender */
    else
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE);
}

static void late_for_a_poll(void)
{
    MPI_Request request;
    int done = 0;
    delay(1);
    if (rank == 1)
        MPI_Send(ints, 1, MPI_INT, 0, 0, WORLD); /* here: late_for_a_poll */
    else
        for (MPI_Irecv(ints, 1, MPI_INT, 1, 0, WORLD, &request); !done;)
            MPI_Test(&request, &done, IGNORE);
}

static void late_for_a_probe(void)
{
    delay(0);
    if (rank == 0) {
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD); /* here: late_for_a_probe */
    } else {
        MPI_Probe(0, MPI_ANY_TAG, WORLD, IGNORE);
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    }
}

static void late_receiver(void)
{
    delay(1);
    if (rank == 0)
        MPI_Send(ints, LARGE, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(ints, LARGE, MPI_INT, 0, 0, WORLD, IGNORE); /* here: late_receiver */
}

static void late_for_an_issend(void)
{
    MPI_Request request;
    delay(0);
    if (rank == 1) {
        MPI_Issend(ints, 1, MPI_INT, 0, 0, WORLD, &request);
        MPI_Wait(&request, IGNORE);
    } else {
        MPI_Recv(ints, 1, MPI_INT, 1, 0, WORLD, IGNORE); /* here: late_for_an_issend */
    }
}

static void late_through_a_chain(void)
{
    delay(3);
    if (rank < size - 1)
        MPI_Recv(ints, 1, MPI_INT, rank + 1, 0, WORLD, IGNORE);
    if (rank > 0)
        MPI_Send(ints, 1, MPI_INT, rank - 1, 0, WORLD); /* here: late_through_a_chain */
}

static void late_at_a_barrier(void)
{
    delay(2);
    MPI_Barrier(WORLD); /* here: late_at_a_barrier */
}

static void late_broadcast(void)
{
    delay(0);
    MPI_Bcast(ints, 1, MPI_INT, 0, WORLD); /* here: late_broadcast */
}

static void early_reduce(void)
{
    delay(1);
    MPI_Reduce(ints, more, 1, MPI_INT, MPI_SUM, 0, WORLD); /* here: early_reduce */
}

static void uneven_work(void)
{
    for (int round = 0; round < 3; round++) {
        work(faulty && rank == 1 ? 30 + DELAY / 3 : 30);
        MPI_Allreduce(ints, more, 1, MPI_INT, MPI_SUM, WORLD); /* here: uneven_work */
    }
}

/* The delay lies in the first of two regions, and reaches most ranks only through their neighbours. */
static void uneven_halo(void)
{
    for (int round = 0; round < 6; round++) {
        MPI_Request requests[4];
        rankloom_begin("forces");
        work(faulty && rank == 0 ? 10 + DELAY / 6 : 10);
        rankloom_end();
        rankloom_begin("motion");
        work(30);
        rankloom_end();
        for (int side = 0; side < 2; side++) {
            int peer = rank + 2 * side - 1;
            peer = peer < 0 || peer == size ? MPI_PROC_NULL : peer;
            MPI_Irecv(more + side, 1, MPI_INT, peer, 0, WORLD, &requests[side]);
            MPI_Isend(ints, 1, MPI_INT, peer, 0, WORLD, &requests[2 + side]); /* here: uneven_halo */
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
}

static void uneven_end(void)
{
    MPI_Barrier(WORLD);
    delay(1);
}

static void saturated_master(void)
{
    MPI_Status status;
    for (int task = 0; rank == 0 && task < 10 * (size - 1); task++) {
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        work(faulty ? DELAY / 30 : 0);
        MPI_Send(ints, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD); /* here: saturated_master */
    }
    for (int task = 0; rank > 0 && task < 10; task++) {
        MPI_Sendrecv(ints, 1, MPI_INT, 0, 0, more, 1, MPI_INT, 0, 0, WORLD, IGNORE);
        work(faulty ? 1 : 30);
    }
}

static void serialised_chain(void)
{
    work(faulty ? 0 : 100);
    if (rank > 0)
        MPI_Recv(ints, 1, MPI_INT, rank - 1, 0, WORLD, IGNORE); /* here: serialised_chain */
    work(faulty ? 100 : 0);
    if (rank < size - 1)
        MPI_Send(ints, 1, MPI_INT, rank + 1, 0, WORLD);
}

static void tiny_messages(void)
{
    int each = faulty ? 1 : 100000;
    for (int at = 0; at < 100000; at += each)
        if (rank == 0)
            MPI_Send(ints + at, each, MPI_INT, 1, 0, WORLD); /* here: tiny_messages */
        else
            MPI_Recv(ints + at, each, MPI_INT, 0, 0, WORLD, IGNORE);
}

static void hand_made_broadcast(void)
{
    for (int round = 0; round < 200; round++) {
        for (int peer = 1; faulty && rank == 0 && peer < size; peer++)
            MPI_Send(ints, LARGE, MPI_INT, peer, 0, WORLD); /* here: hand_made_broadcast */
        if (faulty && rank > 0)
            MPI_Recv(ints, LARGE, MPI_INT, 0, 0, WORLD, IGNORE);
        if (!faulty)
            MPI_Bcast(ints, LARGE, MPI_INT, 0, WORLD);
    }
}

static void both_receive(void)
{
    if (!faulty && rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD);
    MPI_Recv(ints, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE); /* here: both_receive */
    if (faulty || rank == 1)
        MPI_Send(ints, 1, MPI_INT, 1 - rank, 0, WORLD);
}

static void all_send(void)
{
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    if (faulty) {
        MPI_Send(ints, LARGE, MPI_INT, right, 0, WORLD); /* here: all_send */
        MPI_Recv(more, LARGE, MPI_INT, left, 0, WORLD, IGNORE);
    } else {
        MPI_Sendrecv(ints, LARGE, MPI_INT, right, 0, more, LARGE, MPI_INT, left, 0, WORLD, IGNORE);
    }
}

static void wrong_tag(void)
{
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(ints, 1, MPI_INT, 0, faulty, WORLD, IGNORE); /* here: wrong_tag */
}

static void wrong_communicator(void)
{
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &copy);
    if (rank == 0) {
        MPI_Send(ints, 1, MPI_INT, 1, 0, copy);
    } else {
        MPI_Irecv(ints, 1, MPI_INT, 0, 0, faulty ? WORLD : copy, &request);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE); /* here: wrong_communicator */
    }
}

static void one_receive_too_many(void)
{
    for (int turn = 0; rank == 0 && turn < size - 1 + faulty; turn++)
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE); /* here: one_receive_too_many */
    if (rank > 0)
        MPI_Send(ints, 1, MPI_INT, 0, 0, WORLD);
}

static void barrier_before_the_send(void)
{
    if (rank == 0)
        MPI_Recv(ints, 1, MPI_INT, 1, 0, WORLD, IGNORE); /* here: barrier_before_the_send */
    if (rank == 1 && !faulty)
        MPI_Send(ints, 1, MPI_INT, 0, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void never_received(void)
{
    for (int turn = 0; rank == 1 && turn < 2 + faulty; turn++)
        MPI_Send(ints, 1, MPI_INT, 0, 0, WORLD); /* here: never_received */
    for (int turn = 0; rank == 0 && turn < 2; turn++)
        MPI_Recv(ints, 1, MPI_INT, 1, 0, WORLD, IGNORE);
}

static void wrong_type(void)
{
    if (rank == 0)
        MPI_Send(ints, 2, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(reals, 2, faulty ? MPI_FLOAT : MPI_INT32_T, 0, 0, WORLD, IGNORE); /* here: wrong_type */
}

static void truncated(void)
{
    if (rank == 0)
        MPI_Send(ints, 10, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(ints, faulty ? 5 : 20, MPI_INT, 0, 0, WORLD, IGNORE); /* here: truncated */
}

static void truncated_from_any(void)
{
    if (rank == 1)
        MPI_Send(ints, 10, MPI_INT, 0, 0, WORLD);
    else
        MPI_Recv(ints, faulty ? 5 : 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); /* here: truncated_from_any */
}

static void collectives_swapped(void)
{
    if (faulty && rank == 2)
        MPI_Barrier(WORLD); /* here: collectives_swapped */
    MPI_Allreduce(ints, more, 1, MPI_INT, MPI_SUM, WORLD);
    if (!faulty || rank != 2)
        MPI_Barrier(WORLD);
}

static void wrong_root(void)
{
    MPI_Bcast(ints, 1, MPI_INT, faulty && rank == 1 ? 1 : 0, WORLD); /* here: wrong_root */
}

static void wrong_operator(void)
{
    MPI_Allreduce(ints, more, 1, MPI_INT, faulty && rank == 2 ? MPI_MAX : MPI_SUM, WORLD); /* here: wrong_operator */
}

static void wrong_count(void)
{
    MPI_Bcast(ints, faulty && rank == 1 ? 8 : 4, MPI_INT, 0, WORLD); /* here: wrong_count */
}

static void gather_expects_the_total(void)
{
    MPI_Gather(ints, 2, MPI_INT, more, faulty ? 2 * size : 2, MPI_INT, 0, WORLD); /* here: gather_expects_the_total */
}

static void skipped_collective(void)
{
    if (!faulty || rank != 0)
        MPI_Allreduce(ints, more, 1, MPI_INT, MPI_SUM, WORLD); /* here: skipped_collective */
}

static void leaked_send(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Isend(ints, 1, MPI_INT, 1, 0, WORLD, &request); /* here: leaked_send */
    else
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    if (rank == 0 && !faulty)
        MPI_Wait(&request, IGNORE);
}

static void leaked_receive(void)
{
    MPI_Request request;
    if (rank == 1)
        MPI_Irecv(ints, 1, MPI_INT, 0, 0, WORLD, &request); /* here: leaked_receive */
    else
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1 && !faulty)
        MPI_Wait(&request, IGNORE);
}

static void race(void)
{
    for (int peer = 1; rank == 0 && peer < size; peer++)
        MPI_Recv(ints, 1, MPI_INT, faulty ? MPI_ANY_SOURCE : peer, 0, WORLD, IGNORE); /* here: race */
    if (rank > 0)
        MPI_Send(ints, 1, MPI_INT, 0, 0, WORLD);
}

/* No fault: the run is ended while rank 0 still computes. */
static void long_computation(void)
{
    work(rank == 0 ? 60000 : 0);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    faulty = argc < 3;
    alarm(getenv("HANGS") ? 1 : 0);
#define CASE(name) if (!strcmp(argv[1], #name)) name()
    CASE(late_sender);
    CASE(late_for_a_poll);
    CASE(late_for_a_probe);
    CASE(late_receiver);
    CASE(late_for_an_issend);
    CASE(late_through_a_chain);
    CASE(late_at_a_barrier);
    CASE(late_broadcast);
    CASE(early_reduce);
    CASE(uneven_work);
    CASE(uneven_halo);
    CASE(uneven_end);
    CASE(saturated_master);
    CASE(serialised_chain);
    CASE(tiny_messages);
    CASE(hand_made_broadcast);
    CASE(both_receive);
    CASE(all_send);
    CASE(wrong_tag);
    CASE(wrong_communicator);
    CASE(one_receive_too_many);
    CASE(barrier_before_the_send);
    CASE(never_received);
    CASE(wrong_type);
    CASE(truncated);
    CASE(truncated_from_any);
    CASE(collectives_swapped);
    CASE(wrong_root);
    CASE(wrong_operator);
    CASE(wrong_count);
    CASE(gather_expects_the_total);
    CASE(skipped_collective);
    CASE(leaked_send);
    CASE(leaked_receive);
    CASE(race);
    CASE(long_computation);
    MPI_Finalize();
    return 0;
}
