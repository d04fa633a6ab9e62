/* A call-heavy program: the cheapest way through a grid, found again and again with a binary heap.
 * Its functions take from a few nanoseconds to a few dozen. `callers ROUNDS` prints the CPU and wall seconds.
 * With -DMARKED every function is a region of the trace, which is what tracing in full means. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef MARKED
#include "rankloom.h"
static void leave(int *unused) { (void)unused; rankloom_end(); }
#define FUNCTION __attribute__((cleanup(leave))) int region = (rankloom_begin(__func__), 0)
#else
#define FUNCTION (void)0
#endif
#ifndef WHOLE
#define WHOLE __attribute__((noinline))
#endif
#define SIDE 64

typedef struct { int cost, cell; } Entry;
static Entry heap[4 * SIDE * SIDE];
static int size, best[SIDE * SIDE];

WHOLE static int toll(unsigned cell, unsigned round)
{
    FUNCTION;
    unsigned mixed = (cell + 7919 * round) * 2654435761u;
    return 1 + (int)((mixed ^ mixed >> 15) * 2246822519u >> 26);
}

WHOLE static void push(Entry entry)
{
    FUNCTION;
    int at = size++;
    for (; at && heap[(at - 1) / 2].cost > entry.cost; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

WHOLE static Entry pop(void)
{
    FUNCTION;
    Entry top = heap[0], last = heap[--size];
    int at = 0;
    for (int child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1].cost < heap[child].cost;
        if (heap[child].cost >= last.cost)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

WHOLE static void relax(int cost, int x, int y, int round)
{
    FUNCTION;
    int cell = y * SIDE + x;
    if (x >= 0 && x < SIDE && y >= 0 && y < SIDE && (cost += toll(cell, round)) < best[cell])
        push((Entry){best[cell] = cost, cell});
}

WHOLE static int cheapest(int round)
{
    FUNCTION;
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        best[cell] = 1 << 30;
    for (push((Entry){best[0] = 0, 0}); size;) {
        Entry next = pop();
        int x = next.cell % SIDE, y = next.cell / SIDE;
        relax(next.cost, x - 1, y, round), relax(next.cost, x + 1, y, round);
        relax(next.cost, x, y - 1, round), relax(next.cost, x, y + 1, round);
    }
    return best[SIDE * SIDE - 1];
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    long sum = 0;
    double cpu = seconds(CLOCK_PROCESS_CPUTIME_ID), wall = seconds(CLOCK_MONOTONIC);
    for (int round = argc > 1 ? atoi(argv[1]) : 0; round--;)
        sum += cheapest(round);
    printf("%.9f %.9f %ld\n", seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu, seconds(CLOCK_MONOTONIC) - wall, sum);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
