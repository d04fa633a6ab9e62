/* One rank is slow, somewhere deep in its calls: let 'rankloom search' find where. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* A real program's functions are large enough for the compiler to leave them whole. */
#define WHOLE __attribute__((noinline))
#define CELLS 20000

static double heat[CELLS], fuel[CELLS];
static int rank, ranks;

/* Tiny, and called millions of times a second: timing it would cost more than it does. */
WHOLE static double blend(double left, double middle, double right)
{
    return 0.25 * left + 0.5 * middle + 0.25 * right;
}

WHOLE static void diffuse(void)
{
    for (int sweep = 0; sweep < 4; sweep++)
        for (int cell = 1; cell < CELLS - 1; cell++)
            heat[cell] = blend(heat[cell - 1], heat[cell], heat[cell + 1]);
}

/* The flame lies in rank 1's part, and there the iteration takes far longer. */
WHOLE static double equilibrium(double temperature)
{
    int rounds = rank == 1 % ranks ? 40000 : 400;
    double rate = 1;
    for (int round = 0; round < rounds; round++)
        rate = sqrt(rate + temperature) / (1 + 0.1 * rate);
    return rate;
}

WHOLE static void react(void)
{
    for (int cell = 0; cell < CELLS; cell += 500)
        fuel[cell] -= 1e-6 * equilibrium(heat[cell]);
}

WHOLE static void advance(void)
{
    diffuse();
    react();
}

/* Rank 0 keeps the time, so that all stop together. */
WHOLE static int is_over(double end)
{
    int mine = rank == 0 && MPI_Wtime() > end, any;
    MPI_Allreduce(&mine, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return any;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double seconds = argc > 1 ? atof(argv[1]) : 20, end = MPI_Wtime() + seconds;
    for (int cell = 0; cell < CELLS; cell++)
        heat[cell] = 1 + cell % 7, fuel[cell] = 1;
    int steps = 0;
    do {
        advance();
        steps++;
    } while (!is_over(end));
    if (rank == 0)
        printf("%d steps in %g s, and %.6f of the fuel is left\n", steps, seconds, fuel[0]);
    MPI_Finalize();
    return 0;
}
