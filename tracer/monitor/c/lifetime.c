/* The start and end of tracing, and the marks that a program sets. */
#include <stdarg.h>

#include "rankloom.h"

static void rl_mark_now(uint8_t kind, uint64_t value)
{
    rl_stream *stream = rl_port_stream();
    if (stream && !stream->in_call)
        rl_mark(stream, kind, value);
}

static void rl_start(void)
{
    int level;
    PMPI_Query_thread(&level);
    rl_threaded = level == MPI_THREAD_MULTIPLE;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rl_world.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &rl_world.size);
    rl_world.peers = rl_world.size;
    rl_port_start(rl_world.rank, rl_world.size);
    /* Ranks leave MPI_Init milliseconds apart. This gives them one start, which also aligns the clocks of their hosts.
     * A rank that could not open its files takes part too, or the others would wait for ever. */
    PMPI_Barrier(MPI_COMM_WORLD);
    rl_mark_now(RL_START, 0);
}

int MPI_Init(int *argc, char ***argv)
{
    int traced = rl_port_prepare(), result = PMPI_Init(argc, argv);
    if (traced && result == MPI_SUCCESS)
        rl_start();
    return result;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int traced = rl_port_prepare(), result = PMPI_Init_thread(argc, argv, required, provided);
    if (traced && result == MPI_SUCCESS)
        rl_start();
    return result;
}

int MPI_Finalize(void)
{
    rl_mark_now(RL_FINISH, 0);
    rl_port_finish();
    /* Open MPI 4.1's mpiexec may crash or hang when one rank aborts while another is within PMPI_Finalize. */
    if (rl_world.size)
        PMPI_Barrier(MPI_COMM_WORLD);
    return PMPI_Finalize();
}

void rankloom_mark_step(int step)
{
    rl_mark_now(RL_STEP, (uint32_t)step);
}

int MPI_Pcontrol(const int level, ...)
{
    va_list arguments;
    if (level != RANKLOOM_PCONTROL_STEP)
        return PMPI_Pcontrol(level);
    va_start(arguments, level);
    rankloom_mark_step(va_arg(arguments, int));
    va_end(arguments);
    return MPI_SUCCESS;
}
