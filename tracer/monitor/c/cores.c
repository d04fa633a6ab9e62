/* Starting each rank and thread on a core of its own, and noting how long each thread waited for one.
 * Nothing stays bound, so that the system can still even out several jobs. */
#ifdef __linux__
#include <sched.h>

static struct {
    int spreads;
    cpu_set_t taken; /* by any rank's main thread, or by a thread of this rank */
    cpu_set_t spare; /* this rank's share of the others */
} rl_cores;

/* Moves the calling thread, and then lets it run wherever it could before. */
static int rl_visit(int core)
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed) || !CPU_ISSET(core, &allowed))
        return 0;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    return !sched_setaffinity(0, sizeof one, &one) && !sched_setaffinity(0, sizeof allowed, &allowed);
}

static int rl_free_core(const cpu_set_t *among, const cpu_set_t *taken)
{
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, among) && !CPU_ISSET(core, taken))
            return core;
    return -1;
}

/* All ranks call this, and it may be done only if they are on one machine. A rank that is alone on its core stays:
 * the system chose that core knowing of the other jobs. */
static void rl_spread_ranks(int rank, int size)
{
    static int seen[CPU_SETSIZE];
    const char *wanted = getenv("RANKLOOM_SPREAD");
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    if (!sched_getaffinity(0, sizeof allowed, &allowed))
        rl_note("allowed\t%d", CPU_COUNT(&allowed));
    if (!wanted || !*wanted || size > CPU_SETSIZE)
        return;
    int own = sched_getcpu();
    PMPI_Allgather(&own, 1, MPI_INT, seen, 1, MPI_INT, MPI_COMM_WORLD);
    pthread_mutex_lock(&rl_port_lock);
    for (int other = 0; other < size; other++) {
        if (seen[other] < 0 || seen[other] >= CPU_SETSIZE || CPU_ISSET(seen[other], &rl_cores.taken))
            seen[other] = -1;
        else
            CPU_SET(seen[other], &rl_cores.taken);
    }
    for (int other = 0; other < size; other++)
        if (seen[other] < 0 && (seen[other] = rl_free_core(&allowed, &rl_cores.taken)) >= 0)
            CPU_SET(seen[other], &rl_cores.taken);
    for (int core = 0, dealt = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed) && !CPU_ISSET(core, &rl_cores.taken) && dealt++ % size == rank)
            CPU_SET(core, &rl_cores.spare);
    rl_cores.spreads = 1;
    pthread_mutex_unlock(&rl_port_lock);
    if (seen[rank] >= 0)
        rl_visit(seen[rank]);
}

/* For the calling thread, at its first record. */
static void rl_take_core_locked(rl_thread *thread)
{
    int core = rl_cores.spreads ? sched_getcpu() : -1;
    if (core >= 0 && core < CPU_SETSIZE && CPU_ISSET(core, &rl_cores.taken)) {
        core = rl_free_core(&rl_cores.spare, &rl_cores.taken);
        core = core >= 0 && rl_visit(core) ? core : -1;
    }
    if ((thread->core = core) >= 0)
        CPU_SET(core, &rl_cores.taken);
}

static void rl_leave_core_locked(rl_thread *thread)
{
    char text[128];
    long long queued;
    if (thread->core >= 0)
        CPU_CLR(thread->core, &rl_cores.taken);
    snprintf(text, sizeof text, "/proc/self/task/%ld/schedstat", thread->task);
    int file = thread->stream.thread ? open(text, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = 0;
    if (sscanf(text, "%*s %lld", &queued) == 1)
        rl_note_locked("queued\t%u\t%lld", thread->stream.thread, queued);
}
#else
static void rl_spread_ranks(int rank, int size) { (void)rank, (void)size; }
static void rl_take_core_locked(rl_thread *thread) { (void)thread; }
static void rl_leave_core_locked(rl_thread *thread) { (void)thread; }
#endif
