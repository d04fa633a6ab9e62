/* The probe thread: it follows the control file, keeps the budget, and reports. The helper thread starts it when that
 * file is first written to, so a job that nobody probes has none. */

#define RL_MOST_LISTENERS 16
#define RL_LONGEST_ORDER (1 << 20)
#define RL_REPORT_NS (250 * RL_MILLISECOND)
#define RL_SECOND (1000 * RL_MILLISECOND)
#define RL_SIGNAL_NS 10000 /* what a signal is taken to cost; it cannot time its own delivery */
#define RL_SPENT_SHARE 0.7 /* of the budget: a probe costs more in a real program than in the rehearsal */

typedef struct {
    unsigned long long name;
    uint64_t until_ns;
    double budget;
    int watches, samples, has_list, count;
    struct {
        unsigned long long id;
        int timed, refused;
    } wishes[RL_MOST_PROBES];
} rl_listener;

static struct {
    char path[RL_PATH];
    off_t read;
    pid_t owner;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    int has_ended, has_listed, next_probe;
    rl_listener listeners[RL_MOST_LISTENERS];
    double budget;             /* 0 while nobody listens to this rank */
    double savings, spent;     /* nanoseconds: what may still be spent, and what has been since the last report */
    double costs[2][2];        /* of a call: by switch or by patch; counted or timed */
    uint64_t cpu_ns, looked_ns, reported_ns, pause_ns;
    uint32_t signals, agent_us, told[RL_SAMPLE_KINDS];
} rl_control = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

RL_SELDOM void rl_set_key(int index, uintptr_t key)
{
    for (int at = 0; at < 256; at++)
        rl_buckets[at] &= ~(UINT64_C(1) << index);
    if ((rl_probes[index].key = key))
        RL_BUCKET(key) |= UINT64_C(1) << index;
}

RL_SELDOM double rl_rehearse(int patched, int timed)
{
    enum { CALLS = 200 };
    void *function = (void *)rl_rehearse;
    uint64_t least = UINT64_MAX;
#if RL_X86
    function = patched ? (char *)rl_rehearsed + 5 : function;
#endif
    rl_probes[RL_REHEARSAL].timed = timed, rl_probes[RL_REHEARSAL].grant = UINT32_MAX;
    rl_set_key(RL_REHEARSAL, (uintptr_t)function);
    for (int round = 0; round < 5; round++) {
        uint64_t start = rl_clock_ns(CLOCK_MONOTONIC);
        for (int call = 0; call < CALLS; call++) {
#if RL_X86
            if (patched)
                rl_rehearsed();
#endif
            if (!patched)
                __cyg_profile_func_enter(function, NULL), __cyg_profile_func_exit(function, NULL);
        }
        uint64_t taken = rl_clock_ns(CLOCK_MONOTONIC) - start;
        least = taken < least ? taken : least;
    }
    rl_set_key(RL_REHEARSAL, 0);
    return 1 + (double)least / CALLS;
}

RL_SELDOM double rl_cost_of(const rl_probe *probe)
{
    if (rl_python.length)
        return rl_agent.cost_ns ? rl_agent.cost_ns : 1000;
    return rl_control.costs[probe->site != NULL][probe->timed];
}

/* Pays for what has been done since the last look, and shares the savings out. Threads pay side by side. */
RL_SELDOM void rl_keep_budget(uint64_t now)
{
    uint64_t cpu = rl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint32_t signals = rl_sampler.signalled, agent = rl_agent.cpu_us;
    double dearest = 0, rate = rl_control.budget * RL_SPENT_SHARE;
    int active = 0;
    for (rl_prober *prober = rl_probers; prober < rl_probers + rl_prober_count; prober++) {
        double cost = 0;
        for (int index = 0; index < RL_MOST_PROBES; index++) {
            volatile rl_timer *timer = &prober->timers[index];
            uint64_t calls = timer->calls;
            if (calls != timer->looked)
                cost += (double)(calls - timer->looked) * rl_cost_of(&rl_probes[index]), timer->looked = calls;
        }
        dearest = cost > dearest ? cost : dearest;
    }
    double cost = dearest + (double)(cpu - rl_control.cpu_ns) + (signals - rl_control.signals) * (double)RL_SIGNAL_NS +
                  (agent - rl_control.agent_us) * 1e3;
    rl_control.spent += cost;
    rl_control.savings += rate * (double)(now - rl_control.looked_ns) - cost;
    rl_control.savings = rl_control.savings < rate * RL_SECOND ? rl_control.savings : rate * RL_SECOND;
    rl_control.cpu_ns = cpu, rl_control.signals = signals, rl_control.agent_us = agent, rl_control.looked_ns = now;
    for (int index = 0; index < RL_MOST_PROBES; index++)
        active += rl_probes[index].id && !rl_probes[index].tripped;
    for (rl_probe *probe = rl_probes; probe < rl_probes + RL_MOST_PROBES; probe++) {
        double calls = probe->id ? rl_control.savings / (active ? active : 1) / rl_cost_of(probe) : 0;
        probe->grant = rl_control.budget >= 1 || calls > 4e9 ? UINT32_MAX : calls > 16 ? (uint32_t)calls : 16;
    }
}

/* It is not tried again until a listener has stopped asking for it. */
RL_SELDOM void rl_refuse(unsigned long long id, const char *reason, double rate)
{
    rl_say("off\t%llu\t%s\t%.0f", id, reason, rate);
    for (rl_listener *listener = rl_control.listeners; listener < rl_control.listeners + RL_MOST_LISTENERS; listener++)
        for (int at = 0; at < listener->count; at++)
            listener->wishes[at].refused |= listener->wishes[at].id == id;
}

RL_SELDOM void rl_take_off(int index)
{
    rl_probe *probe = &rl_probes[index];
    if (probe->site)
        *probe->site = RL_DORMANT;
    rl_set_key(index, 0);
    probe->id = 0, probe->generation++;
}

/* The code stays writable from then on, since a probe may take itself off at any time. */
RL_SELDOM void rl_put_on(unsigned long long id, int timed)
{
    rl_image *image = rl_python.length ? NULL : rl_image_of(id);
    rl_function *function = image ? rl_function_at(image, image->base + (uint32_t)id) : NULL;
    int index = rl_control.next_probe, tries = 0, patched = function && function->site && rl_protect(image, 1);
    while (rl_probes[index].id && tries++ < RL_MOST_PROBES)
        index = (index + 1) % RL_MOST_PROBES;
    if (rl_probes[index].id || !(rl_python.length || patched || (function && image->has_switches))) {
        rl_refuse(id, rl_probes[index].id ? "full" : "impossible", 0);
        return;
    }
    rl_probe *probe = &rl_probes[index];
    rl_control.next_probe = (index + 1) % RL_MOST_PROBES;
    probe->site = patched ? function->site : NULL, probe->timed = timed, probe->generation++;
    probe->tripped = probe->reported = probe->votes = probe->ready = 0, probe->caller = 0, probe->ticks = 0;
    probe->since_ns = rl_clock_ns(CLOCK_MONOTONIC);
    rl_report_probe(index, 0);
    probe->reported = function != NULL;
    __sync_synchronize();
    probe->id = id;
    rl_keep_budget(probe->since_ns);
    if (!function)
        return;
    char *name = rl_plain_name(function);
    rl_say("on\t%llu\t%.*s", id, RL_LONGEST_FUNCTION, name ? name : "");
    free(name);
    rl_set_key(index, patched ? (uintptr_t)function->site + 5 : function->start);
    probe->ready = 1;
    if (patched)
        *probe->site = RL_ARMED;
}

/* 0 if nobody wants it, 1 if it is to count, 2 if it is to time. */
RL_SELDOM int rl_wish_for(unsigned long long id)
{
    int most = 0;
    for (rl_listener *listener = rl_control.listeners; listener < rl_control.listeners + RL_MOST_LISTENERS; listener++)
        for (int at = 0; at < listener->count; at++)
            if (listener->wishes[at].id == id && !listener->wishes[at].refused && listener->wishes[at].timed >= most)
                most = listener->wishes[at].timed + 1;
    return most;
}

RL_SELDOM void rl_follow_wishes(uint64_t now)
{
    double budget = 0;
    int samples = 0, expired = 0;
    for (rl_listener *listener = rl_control.listeners; listener < rl_control.listeners + RL_MOST_LISTENERS; listener++) {
        if (listener->name && (now > listener->until_ns || rl_report.is_full || rl_control.has_ended))
            expired |= now > listener->until_ns, memset(listener, 0, sizeof *listener);
        if (listener->watches && (!budget || listener->budget < budget))
            budget = listener->budget;
        samples |= listener->samples;
    }
    if (budget && !rl_control.budget) /* an advance, so that the first probes need not wait */
        rl_control.savings = budget * RL_SPENT_SHARE * RL_REPORT_NS, rl_control.looked_ns = rl_control.reported_ns = now;
    rl_control.budget = budget;
    /* Looking takes some 50 microseconds, and should take a tenth of the budget at most. */
    rl_control.pause_ns = budget >= 0.05 || !budget ? 10 * RL_MILLISECOND : (uint64_t)(500000 / budget);
    rl_control.pause_ns = rl_control.pause_ns < RL_REPORT_NS / 2 ? rl_control.pause_ns : RL_REPORT_NS / 2;
    rl_agent.pause_ns = 3 * (long)rl_control.pause_ns, rl_agent.is_wanted = budget > 0;
    if (samples != rl_sampler.is_on)
        rl_set_signals((rl_sampler.is_on = samples) ? (long)rl_control.pause_ns : 0);
    for (int index = 0; index < RL_MOST_PROBES; index++) {
        if (rl_probes[index].id && rl_wish_for(rl_probes[index].id) != rl_probes[index].timed + 1) {
            rl_say("off\t%llu\t%s\t0", rl_probes[index].id, expired ? "expired" : "removed");
            rl_take_off(index);
        }
    }
    for (rl_listener *listener = rl_control.listeners; listener < rl_control.listeners + RL_MOST_LISTENERS; listener++) {
        for (int at = 0; at < listener->count && rl_control.savings > 0.1 * budget * RL_REPORT_NS; at++) {
            unsigned long long id = listener->wishes[at].id;
            int index = 0;
            while (index < RL_MOST_PROBES && rl_probes[index].id != id)
                index++;
            if (index == RL_MOST_PROBES && !listener->wishes[at].refused)
                rl_put_on(id, rl_wish_for(id) == 2);
        }
    }
}

/* Of a list such as 0-3,8. */
RL_SELDOM int rl_is_among(const char *ranks)
{
    for (char *end; *ranks >= '0' && *ranks <= '9'; ranks = end + (*end == ',')) {
        unsigned long first = strtoul(ranks, &end, 10), last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        if (first <= rl_port.header.rank && rl_port.header.rank <= last)
            return 1;
    }
    return 0;
}

/* A line holds all that one listener wants, and replaces its last. */
RL_SELDOM void rl_take_order(char *line, uint64_t now)
{
    rl_listener fresh = {0}, *known = NULL;
    unsigned lease_ms, millionths;
    int start = 0, lists = 0;
    if (sscanf(line, "want %llu %u %u%n", &fresh.name, &lease_ms, &millionths, &start) != 3 || !fresh.name || !millionths)
        return;
    for (rl_listener *each = rl_control.listeners; each < rl_control.listeners + RL_MOST_LISTENERS; each++)
        known = each->name == fresh.name || (!known && !each->name) ? each : known;
    if (!known)
        return;
    fresh.until_ns = now + lease_ms * RL_MILLISECOND, fresh.budget = millionths / 1e6, fresh.has_list = known->has_list;
    for (char *rest, *item = strtok_r(line + start, "\t", &rest); item; item = strtok_r(NULL, "\t", &rest)) {
        char kind[8];
        unsigned long long id;
        if (sscanf(item, "%7s %llu %n", kind, &id, &start) != 2 || !rl_is_among(item + start))
            continue;
        fresh.watches = 1, fresh.samples |= !strcmp(kind, "sample"), lists |= !strcmp(kind, "list");
        if ((strcmp(kind, "count") && strcmp(kind, "time")) || !id || fresh.count == RL_MOST_PROBES)
            continue;
        fresh.wishes[fresh.count].id = id, fresh.wishes[fresh.count].timed = *kind == 't';
        for (int at = 0; at < known->count && known->budget == fresh.budget; at++)
            if (known->wishes[at].id == id && known->wishes[at].timed == (*kind == 't'))
                fresh.wishes[fresh.count].refused = known->wishes[at].refused;
        fresh.count++;
    }
    if (lists && !fresh.has_list++ && rl_python.length) /* Python may have imported more since */
        rl_agent.lists++;
    else if (lists && !rl_python.length && !rl_control.has_listed++)
        rl_list_functions();
    *known = fresh.watches ? fresh : (rl_listener){0};
}

/* Opening the file anew makes NFS look afresh. */
RL_SELDOM void rl_read_orders(uint64_t now)
{
    int file = open(rl_control.path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return;
    char *text = !fstat(file, &status) && status.st_size > rl_control.read ? malloc(RL_LONGEST_ORDER) : NULL;
    ssize_t length = text ? pread(file, text, RL_LONGEST_ORDER, rl_control.read) : 0;
    char *line = text;
    /* NFS may show zeros for a moment where another client is writing. */
    for (char *end; length > 0 && (end = memchr(line, '\n', (size_t)(text + length - line))) &&
                    !memchr(line, 0, (size_t)(end - line)); line = end + 1)
        *end = 0, rl_take_order(line, now);
    rl_control.read += line == text && length == RL_LONGEST_ORDER ? length : line - text;
    free(text);
    close(file);
}

RL_SELDOM void rl_report_all(uint64_t now)
{
    const rl_header *header = &rl_port.header;
    uint64_t ticks = rl_probe_ticks();
    double ns_a_tick = (double)(rl_clock_ns(CLOCK_MONOTONIC) - header->first_ns) / (double)(ticks - header->first_ticks);
    for (int index = 0; index < RL_MOST_PROBES; index++) {
        rl_probe *probe = &rl_probes[index];
        if (probe->id && (probe->tripped || probe->ready < 0)) {
            rl_refuse(probe->id, probe->tripped ? "costly" : "impossible", rl_cost_of(probe));
            rl_take_off(index);
        } else if (probe->id && probe->ready) {
            rl_report_probe(index, ns_a_tick);
        }
    }
    rl_report_spots();
    rl_say("report\t%llu\t%llu\t%llu\t%.0f\t%d%s", (unsigned long long)ticks, (unsigned long long)(now - header->start_ns),
           (unsigned long long)(now - rl_control.reported_ns), rl_control.spent, header->stopped != 0,
           rl_new_samples(rl_sampler.samples, rl_control.told));
    rl_control.spent = 0, rl_control.reported_ns = now;
    for (rl_prober *prober = rl_probers; prober < rl_probers + rl_prober_count; prober++)
        if (prober->task && syscall(SYS_tgkill, rl_control.owner, prober->task, 0) && errno == ESRCH)
            prober->open = 0, __sync_synchronize(), prober->task = 0;
}

RL_SELDOM int rl_begin_probing(void)
{
    char path[RL_PATH];
    const char *method = "none";
    rl_disown_this_thread();
    snprintf(path, sizeof path, "%s/%s.probes", rl_port.raw, rl_port.stem);
    if (!(rl_probers = calloc(RL_MOST_PROBED_THREADS, sizeof *rl_probers)) || (rl_report.file = rl_create(path)) < 0)
        return 0;
    snprintf(path, sizeof path, "/proc/self/task/%ld/syscall", rl_sampler.task);
    rl_sampler.system_call = open(path, O_RDONLY | O_CLOEXEC);
    rl_sampler.memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    for (int kind = 0; kind < 2 + 2 * RL_X86; kind++)
        rl_control.costs[kind / 2][kind % 2] = rl_rehearse(kind / 2, kind % 2);
    if (rl_python.length)
        return rl_start_agent(), 1;
    for (rl_image *image = rl_images; image < rl_images + rl_image_count; image++) {
        rl_read_functions(image);
        method = image->has_switches ? "switches" : image->has_entries && !*rl_why_unpatched ? "patches" : method;
    }
    rl_say("method\t%s\t%s\t%d", method, rl_image_count ? rl_why_unpatched : "stripped", !!dlsym(NULL, "_gfortran_set_args"));
    return 1;
}

RL_SELDOM void *rl_attend_probes(void *unused)
{
    int is_ready = rl_begin_probing();
    pthread_mutex_lock(&rl_control.lock);
    for (uint64_t due = 0, chance = 1; is_ready;) {
        uint64_t now = rl_clock_ns(CLOCK_MONOTONIC);
        if (rl_control.budget)
            rl_take_sample(), rl_keep_budget(now);
        else
            rl_control.cpu_ns = due ? rl_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
        if (now >= due || rl_control.has_ended) {
            if (rl_control.budget)
                rl_report_all(now);
            rl_read_orders(now);
            rl_follow_wishes(now);
            rl_send_report();
            due = now + RL_REPORT_NS;
        }
        if (rl_control.has_ended)
            break;
        /* Looks at even intervals could keep in step with the program. */
        chance = chance * 6364136223846793005u + 1442695040888963407u;
        uint64_t pause = rl_control.budget ? rl_control.pause_ns / 2 + (chance >> 33) % rl_control.pause_ns : RL_REPORT_NS;
        uint64_t wake = rl_clock_ns(CLOCK_REALTIME) + pause;
        struct timespec until = {(time_t)(wake / RL_SECOND), (long)(wake % RL_SECOND)};
        pthread_cond_timedwait(&rl_control.wake, &rl_control.lock, &until);
    }
    pthread_mutex_unlock(&rl_control.lock);
    return unused;
}

/* On the thread that called MPI_Init. */
static void rl_prepare_probes(void)
{
    rl_sampler.main = rl_this_thread, rl_sampler.task = rl_own_task(), rl_sampler.thread = pthread_self();
    snprintf(rl_control.path, sizeof rl_control.path, "%s/control", rl_port.raw);
}

/* On the helper thread. When the trace is full the helper ends, and leaves the file to the probe thread. */
static void rl_look_for_orders(void)
{
    char first;
    int file = rl_control.owner ? -1 : open(rl_control.path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    if (rl_port.header.stopped || read(file, &first, 1) == 1) {
        rl_control.owner = getpid();
        if (pthread_create(&rl_control.thread, NULL, rl_attend_probes, NULL))
            rl_control.owner = 0;
    }
    close(file);
}

/* After the helper thread has ended. */
static void rl_stop_probes(void)
{
    if (rl_control.owner != getpid())
        return;
    pthread_mutex_lock(&rl_control.lock);
    rl_control.has_ended = rl_agent.has_ended = 1;
    pthread_cond_signal(&rl_control.wake);
    pthread_mutex_unlock(&rl_control.lock);
    pthread_join(rl_control.thread, NULL);
    rl_control.owner = 0;
}
