/* Threads of the program that have made no MPI call yet. While one of them can act, the rank is not deadlocked. */
#include <dirent.h>
#ifdef __linux__
#include <linux/futex.h>
#endif

#define RL_MOST_TASKS 1024

typedef struct {
    int count;
    long ids[RL_MOST_TASKS];
} rl_tasks;

static struct {
    int may_call;            /* whether MPI lets other threads than the main one call it */
    rl_tasks before, of_mpi; /* the threads before MPI_Init, and those that it made */
} rl_strangers;

static int rl_list_tasks(rl_tasks *tasks)
{
    DIR *folder = opendir("/proc/self/task");
    tasks->count = 0;
    if (!folder)
        return 0;
    for (struct dirent *entry; tasks->count < RL_MOST_TASKS && (entry = readdir(folder));)
        if (atol(entry->d_name) > 0)
            tasks->ids[tasks->count++] = atol(entry->d_name);
    closedir(folder);
    return tasks->count < RL_MOST_TASKS;
}

static int rl_has_task(const rl_tasks *tasks, long id)
{
    for (int at = 0; at < tasks->count; at++)
        if (tasks->ids[at] == id)
            return 1;
    return 0;
}

static void rl_find_threads_of_mpi(int may_call)
{
    rl_tasks *made = &rl_strangers.of_mpi;
    int kept = 0;
    rl_strangers.may_call = may_call;
    rl_list_tasks(made);
    for (int at = 0; at < made->count; at++)
        if (!rl_has_task(&rl_strangers.before, made->ids[at]))
            made->ids[kept++] = made->ids[at];
    made->count = kept;
}

/* Whether only another thread can wake it, as in an idle pool of OpenMP or BLAS: a futex with no time limit. */
static int rl_is_parked(long id)
{
#ifdef SYS_futex
    char text[256];
    long call;
    unsigned long address, operation, value, limit;
    snprintf(text, sizeof text, "/proc/self/task/%ld/syscall", id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = 0;
    if (sscanf(text, "%ld %lx %lx %lx %lx", &call, &address, &operation, &value, &limit) != 5 || call != SYS_futex)
        return 0;
    operation &= FUTEX_CMD_MASK;
    return !limit && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
#else
    return (void)id, 0;
#endif
}

/* For the helper thread, without the lock. What cannot be told counts as yes. */
static int rl_stranger_may_act(void)
{
    static rl_tasks all, traced;
    if (!rl_strangers.may_call)
        return 0;
    traced.count = 0;
    traced.ids[traced.count++] = rl_own_task();
    pthread_mutex_lock(&rl_port_lock);
    for (rl_thread *thread = rl_port.threads; thread && traced.count < RL_MOST_TASKS; thread = thread->next)
        if (!thread->stream.thread || thread->stream.operations) /* marking regions is no call */
            traced.ids[traced.count++] = thread->task;
    pthread_mutex_unlock(&rl_port_lock);
    if (!rl_list_tasks(&all))
        return 1;
    for (int at = 0; at < all.count; at++) {
        long id = all.ids[at];
        if (!rl_has_task(&traced, id) && !rl_has_task(&rl_strangers.of_mpi, id) && !rl_is_parked(id))
            return 1;
    }
    return 0;
}
