/* Python's probes are put in place by probe_agent.py, on a thread of its own, since it must wait for the
 * interpreter's lock. It calls back the functions here. */
#include "probe_agent.h"

static struct {
    volatile int is_wanted, has_ended, lists; /* `lists` counts the requests for the functions */
    volatile long pause_ns;
    volatile uint32_t cpu_us, cost_ns;
    int saw_sleep; /* of the main thread, before the agent asked for the interpreter's lock */
} rl_agent;

/* This thread waits with a time limit, but never calls MPI, so it must not hide a deadlock. */
RL_SELDOM void rl_disown_this_thread(void)
{
    rl_tasks *ignored = &rl_strangers.of_mpi;
    if (ignored->count < RL_MOST_TASKS) {
        ignored->ids[ignored->count] = rl_own_task();
        __atomic_fetch_add(&ignored->count, 1, __ATOMIC_RELEASE);
    }
}

static int rl_agent_enter(int index)
{
    rl_switched_enter(index, 0, 0);
    return rl_probes[index].tripped;
}

static void rl_agent_leave(int index)
{
    rl_switched_leave(index, 0);
}

/* Without the interpreter's lock. Gives the requests for the functions so far. An idle agent rests here. */
RL_SELDOM int rl_agent_pause(int is_idle)
{
    do {
        struct timespec pause = {0, rl_agent.is_wanted ? rl_agent.pause_ns : 200000000};
        nanosleep(&pause, NULL);
        rl_agent.cpu_us = (uint32_t)(rl_clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000);
    } while (rl_agent.has_ended || (is_idle && !rl_agent.is_wanted));
    rl_agent.saw_sleep = rl_sampler.is_on && rl_look_at_main().why == RL_ASLEEP;
    return rl_agent.lists;
}

/* A line for each probe: its index, generation and function. */
RL_SELDOM const char *rl_agent_wishes(void)
{
    static char text[48 * RL_MOST_PROBES];
    int length = text[0] = 0;
    for (int index = 0; index < RL_MOST_PROBES; index++)
        if (rl_probes[index].id && !rl_probes[index].tripped)
            length += sprintf(text + length, "%d %u %llu\n", index, rl_probes[index].generation, rl_probes[index].id);
    return text;
}

RL_SELDOM void rl_agent_placed(int index, unsigned generation, int found, unsigned cost_ns)
{
    rl_agent.cost_ns = cost_ns;
    if (rl_probes[index].generation == generation)
        rl_probes[index].ready = found ? 1 : -1;
}

/* A main thread that has only just fallen asleep waits for the interpreter's lock, which the agent has taken. */
RL_SELDOM int rl_agent_look(void)
{
    if (!rl_sampler.is_on)
        return -1;
    rl_spot spot = rl_look_at_main();
    return (int)(spot.call << 2 | (spot.why == RL_ASLEEP && !rl_agent.saw_sleep ? RL_COMPUTING : spot.why));
}

RL_SELDOM void rl_agent_say(const char *line)
{
    rl_say("%s", line);
}

RL_SELDOM void *rl_run_agent(void *unused)
{
    int (*run)(const char *, void *);
    char *code;
    rl_disown_this_thread();
    if (!rl_find_in_python(&run, "PyRun_SimpleStringFlags") || !rl_python.is_running() ||
        asprintf(&code, "exec(compile(%s + '\\nserve(%lu, %d, %p, %p, %p, %p, %p, %p, %p)', '<rankloom>', 'exec'), {})",
                 rl_agent_source, (unsigned long)rl_sampler.thread, RL_REHEARSAL, (void *)rl_agent_enter,
                 (void *)rl_agent_leave, (void *)rl_agent_pause, (void *)rl_agent_wishes, (void *)rl_agent_placed,
                 (void *)rl_agent_look, (void *)rl_agent_say) < 0)
        return unused;
    int held = rl_python.lock();
    run(code, NULL);
    rl_python.unlock(held);
    free(code);
    return unused;
}

/* It is never joined: the interpreter may end it, or hold it for ever, while it shuts down. */
RL_SELDOM void rl_start_agent(void)
{
    pthread_t thread;
    if (!pthread_create(&thread, NULL, rl_run_agent, NULL))
        pthread_detach(thread);
}
