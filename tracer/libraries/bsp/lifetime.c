/* The sequential and the parallel part. */

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* MPI would spin, and take a core from those that work, or for as long as somebody types. */
static void doze_until(MPI_Request *awaited)
{
    const struct timespec pause = {0, 200000};
    int done = 0;
    for (int tries = 0; !done; tries += tries < 1000) {
        MPI_Test(awaited, &done, MPI_STATUS_IGNORE);
        if (!done && tries == 1000)
            nanosleep(&pause, NULL);
    }
}

/* The number that process 0 gives. 0 says that there will be no parallel part. */
static int agree_on_size(int wanted)
{
    MPI_Request sharing;
    MPI_Ibcast(&wanted, 1, MPI_INT, 0, MPI_COMM_WORLD, &sharing);
    doze_until(&sharing);
    if (self.recorder)
        self.recorder->take_part(wanted ? wanted : 1);
    return wanted;
}

static void meet_the_idle(void)
{
    MPI_Request meeting;
    if (self.nprocs < self.ranks) {
        MPI_Ibarrier(MPI_COMM_WORLD, &meeting);
        doze_until(&meeting);
    }
}

static void on_exit_of_process(void)
{
    int finished;
    MPI_Finalized(&finished);
    if (self.is_failing || finished)
        return;
    if (self.phase == PARALLEL) {
        fflush(NULL);
        fprintf(stderr, "BSP process %d failed in exit: It ended in superstep %ld, without bsp_end. "
                "Let every process reach bsp_end, or stop them all with bsp_abort.\n", self.pid, self.superstep);
    } else if (self.phase == SEQUENTIAL && self.owns_mpi) {
        enter(CODE_bsp_end, NULL, RL_BSP_PLAIN, -1, 0);
        agree_on_size(0);
        leave();
        MPI_Finalize();
    }
}

static void start(void)
{
    int started;
    if (self.phase != UNSTARTED)
        return;
    MPI_Initialized(&started);
    if ((self.owns_mpi = !started))
        MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.pid);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    MPI_Pcontrol(RL_BSP_PCONTROL, &self.recorder);
    self.nprocs = self.ranks, self.phase = SEQUENTIAL, self.began = seconds();
    atexit(on_exit_of_process);
}

void bsp_init(void (*spmd_part)(void), int argc, char **argv)
{
    (void)argc, (void)argv;
    start();
    self.call = (place){"bsp_init", NULL, 0};
    if (self.phase != SEQUENTIAL || self.was_initialised++)
        fail("It comes too late. Call it once, as the first statement of main.");
    if (self.pid) {
        spmd_part();
        exit(0);
    }
}

void bsp_begin_(long maxprocs, const char *file, int line)
{
    start();
    self.call = (place){"bsp_begin", file, line};
    if (self.phase != SEQUENTIAL)
        fail("It has been called before. A program has one parallel part.");
    enter(CODE_bsp_begin, CALLER, RL_BSP_MEETS, -1, 0);
    if (self.pid == 0 && maxprocs < 1)
        fail("It asks for %ld processes. Ask for 1 or more.", maxprocs);
    self.nprocs = agree_on_size(maxprocs < self.ranks ? (int)maxprocs : self.ranks);
    if (self.nprocs)
        MPI_Comm_split(MPI_COMM_WORLD, self.pid < self.nprocs ? 0 : MPI_UNDEFINED, self.pid, &self.team);
    if (self.pid >= self.nprocs) {
        if (self.nprocs)
            meet_the_idle();
        leave();
        self.phase = ENDED;
        MPI_Finalize();
        exit(0);
    }
    peers = zeroed(self.nprocs, sizeof *peers);
    announced = zeroed(2 * (size_t)self.nprocs, sizeof *announced), heard = announced + self.nprocs;
    self.phase = PARALLEL, self.superstep = 1, self.began = seconds();
    leave();
}

void bsp_end_(const char *file, int line)
{
    now_in("bsp_end", file, line);
    enter(CODE_bsp_end, CALLER, RL_BSP_MEETS, -1, 0);
    announce(1);
    meet_the_idle();
    MPI_Comm_free(&self.team);
    for (peer *each = peers; each < peers + self.nprocs; each++)
        free(each->out.bytes), free(each->in.bytes), free(each->given.bytes), free(each->gotten.bytes);
    leave();
    self.phase = ENDED;
    if (self.owns_mpi)
        MPI_Finalize();
    if (self.owns_mpi && self.pid)
        exit(0);
}

int bsp_nprocs(void)
{
    start();
    return self.nprocs;
}

int bsp_pid(void)
{
    start();
    return self.pid;
}

double bsp_time(void)
{
    start();
    return seconds() - self.began;
}

#define ABORT(file, line)                                                                                              \
    char text[2048];                                                                                                   \
    va_list values;                                                                                                    \
    va_start(values, format);                                                                                          \
    vsnprintf(text, sizeof text, format, values);                                                                      \
    va_end(values);                                                                                                    \
    start();                                                                                                           \
    self.call = (place){"bsp_abort", file, line};                                                                      \
    enter(CODE_bsp_abort, CALLER, RL_BSP_PLAIN, -1, 0);                                                                \
    fail("%s", text + strspn(text, "\n"))

void bsp_abort_(const char *file, int line, const char *format, ...) { ABORT(file, line); }

/* The standard's functions, for a call through a pointer or with a declaration of its own. */
#define FROM_HERE self.caller = CALLER,
void(bsp_abort)(const char *format, ...) { ABORT(NULL, 0); }
void(bsp_begin)(int maxprocs) { FROM_HERE bsp_begin_(maxprocs, NULL, 0); }
void(bsp_end)(void) { FROM_HERE bsp_end_(NULL, 0); }
void(bsp_sync)(void) { FROM_HERE bsp_sync_(NULL, 0); }
void(bsp_push_reg)(const void *ident, int size) { FROM_HERE bsp_push_reg_(ident, size, NULL, 0); }
void(bsp_pop_reg)(const void *ident) { FROM_HERE bsp_pop_reg_(ident, NULL, 0); }
void(bsp_put)(int pid, const void *src, void *dst, int at, int n) { FROM_HERE bsp_put_(pid, src, dst, at, n, NULL, 0); }
void(bsp_hpput)(int pid, const void *src, void *dst, int at, int n) { FROM_HERE bsp_hpput_(pid, src, dst, at, n, NULL, 0); }
void(bsp_get)(int pid, const void *src, int at, void *dst, int n) { FROM_HERE bsp_get_(pid, src, at, dst, n, NULL, 0); }
void(bsp_hpget)(int pid, const void *src, int at, void *dst, int n) { FROM_HERE bsp_hpget_(pid, src, at, dst, n, NULL, 0); }
void(bsp_send)(int pid, const void *tag, const void *payload, int n) { FROM_HERE bsp_send_(pid, tag, payload, n, NULL, 0); }
void(bsp_set_tagsize)(int *size) { bsp_set_tagsize_(size, sizeof *size, NULL, 0); }
void(bsp_qsize)(int *count, int *bytes) { bsp_qsize_(count, bytes, sizeof *count, sizeof *bytes, NULL, 0); }
void(bsp_get_tag)(int *status, void *tag) { bsp_get_tag_(status, tag, sizeof *status, NULL, 0); }
void(bsp_move)(void *payload, int n) { bsp_move_(payload, n, NULL, 0); }
int(bsp_hpmove)(void **tag, void **payload) { return bsp_hpmove_(tag, payload, NULL, 0); }
