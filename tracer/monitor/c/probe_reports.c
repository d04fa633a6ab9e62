/* The process's file *.probes: its functions, and what the probes have measured. */

#define RL_MOST_REPORTED ((uint64_t)64 << 20)
#define RL_LONGEST_FUNCTION 400

static struct {
    pthread_mutex_t lock;
    int file;
    volatile int is_full;
    uint64_t size;
    size_t length;
    char text[16384];
} rl_report = {.lock = PTHREAD_MUTEX_INITIALIZER, .file = -1};

RL_SELDOM void rl_send_locked(void)
{
    rl_report.size += rl_report.length;
    rl_report.is_full |= rl_report.size > RL_MOST_REPORTED || rl_report.size > rl_port.largest_file ||
                         !rl_write_all(rl_report.file, rl_report.text, rl_report.length);
    rl_report.length = 0;
}

RL_SELDOM void rl_send_report(void)
{
    struct stat unused;
    pthread_mutex_lock(&rl_report.lock);
    rl_send_locked();
    pthread_mutex_unlock(&rl_report.lock);
    fstat(rl_report.file, &unused); /* for NFS, as with the heartbeat */
}

RL_SELDOM __attribute__((format(printf, 1, 2))) void rl_say(const char *format, ...)
{
    enum { LONGEST = RL_PATH + 1024 };
    va_list values;
    va_start(values, format);
    pthread_mutex_lock(&rl_report.lock);
    if (rl_report.length + LONGEST > sizeof rl_report.text)
        rl_send_locked();
    char *line = rl_report.text + rl_report.length;
    int length = vsnprintf(line, LONGEST, format, values);
    length = length < 0 ? 0 : length < LONGEST ? length : LONGEST - 1;
    for (int at = 0; at < length; at++)
        line[at] = line[at] == '\n' ? ' ' : line[at];
    line[length] = '\n';
    rl_report.length += (size_t)length + 1;
    pthread_mutex_unlock(&rl_report.lock);
    va_end(values);
}

/* Calls, jumps and addresses that are taken. Bytes that only look like one hardly ever hit a function's start. */
RL_SELDOM void rl_list_callees(const rl_image *image, const rl_function *function)
{
    const unsigned char *code = (const void *)function->start;
    const rl_function *last = function;
    for (size_t at = 2; RL_X86 && at + 5 <= function->size; at++) {
        int32_t distance;
        if (code[at] != 0xe8 && code[at] != 0xe9 && !(code[at - 1] == 0x8d && (code[at] & 0xc7) == 5))
            continue;
        memcpy(&distance, code + at + 1, sizeof distance);
        const rl_function *callee = rl_function_at(image, function->start + at + 5 + (uintptr_t)(intptr_t)distance);
        if (callee && callee != last && callee != function)
            rl_say("calls\t%llu\t%llu", rl_id_of(function->start), rl_id_of((last = callee)->start));
    }
}

RL_SELDOM void rl_list_functions(void)
{
    for (rl_image *image = rl_images; image < rl_images + rl_image_count; image++) {
        rl_say("image\t%d\t%s", (int)(image - rl_images + 1), image->path);
        for (const rl_function *function = image->functions; function < image->functions + image->count; function++) {
            char *name = rl_plain_name(function);
            rl_say("function\t%llu\t%llu\t%d\t%.*s", rl_id_of(function->start), (unsigned long long)function->size,
                   function->site || (image->has_switches && !strstr(function->name, ".cold")), RL_LONGEST_FUNCTION, name ? name : "");
            free(name);
            rl_list_callees(image, function);
        }
    }
    rl_say("listed");
}

RL_SELDOM void rl_report_spots(void)
{
    const rl_spot *spots = rl_sampler.spots;
    char told[RL_SPOTS] = {0};
    for (uint32_t at = 0; at < rl_sampler.count; at++) {
        int count = 0;
        for (uint32_t other = at; other < rl_sampler.count && (other == at ? !told[at] : count); other++)
            if (!memcmp(&spots[at], &spots[other], sizeof *spots))
                told[other] = 1, count++;
        if (count)
            rl_say("spot\t%u\t%d\t%llu\t0\t%u", spots[at].why, count, rl_id_of(spots[at].address), spots[at].call);
    }
    rl_sampler.count = 0;
}

/* What has been added to the samples since they were last told, as fields. */
RL_SELDOM const char *rl_new_samples(const volatile uint32_t *samples, uint32_t *told)
{
    static char text[16 * RL_SAMPLE_KINDS];
    for (int kind = 0, length = 0; kind < RL_SAMPLE_KINDS; kind++) {
        uint32_t now = samples[kind];
        length += sprintf(text + length, "\t%u", now - told[kind]);
        told[kind] = now;
    }
    return text;
}

RL_SELDOM void rl_sum_timers(int index, uint64_t *calls, uint64_t *ticks, uintptr_t *caller)
{
    *calls = *ticks = 0;
    for (const rl_prober *prober = rl_probers; prober < rl_probers + rl_prober_count; prober++) {
        const volatile rl_timer *timer = &prober->timers[index];
        *calls += timer->calls, *ticks += timer->ticks;
        *ticks += rl_is_open(prober, index) ? rl_ticks_seen(timer) : 0;
        if (!*caller && timer->generation == rl_probes[index].generation)
            *caller = timer->caller;
    }
}

RL_SELDOM void rl_report_probe(int index, double ns_a_tick)
{
    rl_probe *probe = &rl_probes[index];
    uint64_t calls, ticks;
    rl_sum_timers(index, &calls, &ticks, &probe->caller);
    ticks = ticks > probe->ticks ? ticks : probe->ticks; /* a call may have ended while we added up */
    const char *samples = rl_new_samples(probe->samples, probe->told);
    if (probe->reported) /* or it has not been in place for all of this stretch */
        rl_say("reading\t%llu\t%llu\t%lld\t%llu%s", probe->id, (unsigned long long)(calls - probe->calls),
               probe->timed ? (long long)((double)(ticks - probe->ticks) * ns_a_tick) : -1,
               probe->caller ? rl_id_of(probe->caller - 1) : 0, samples);
    probe->calls = calls, probe->ticks = ticks, probe->reported = 1;
}
