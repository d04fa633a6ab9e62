/* The start and end of tracing. */

#define RL_POLL_GAP_NS 2000
#define RL_REHEARSALS 8
#define RL_REHEARSED_CALLS 16

/* Notes the ticks that recording a call takes, by going through all of it but MPI's part on a ring of no account. */
static void rl_note_cost(void)
{
    rl_word words[8 * RL_REHEARSED_CALLS];
    rl_header header = {.capacity = 8 * RL_REHEARSED_CALLS};
    rl_thread *real = rl_this_thread, *stage = calloc(1, sizeof *stage);
    uint64_t least = UINT64_MAX;
    if (!stage)
        return;
    stage->stream.header = &header, stage->stream.words = words;
    rl_this_thread = stage;
    for (int rehearsal = 0; rehearsal < RL_REHEARSALS; rehearsal++) {
        uint64_t start = stage->stream.last_time = rl_port_ticks();
        header.written = 0;
        for (int index = 0; index < RL_REHEARSED_CALLS; index++) {
            rl_call call;
            if (!rl_begin(&call, 1, ~0u, 0, 0))
                break;
            call.caller = rl_python.length ? rl_python_site() : 0;
            rl_expect(&call, RL_POST, 0, 0, rl_data_of(1, MPI_BYTE));
            rl_arrived(&call, RL_RECEIVED, memset(&call.status, 0, sizeof call.status));
            rl_end(&call, MPI_SUCCESS);
        }
        uint64_t taken = rl_port_ticks() - start;
        least = taken < least ? taken : least;
    }
    rl_this_thread = real;
    free(stage);
    rl_note("cost\t%lld", (long long)(least / RL_REHEARSED_CALLS));
}

static void rl_mark_now(unsigned kind)
{
    rl_stream *stream = rl_marking_stream(~0u);
    if (stream)
        rl_mark(stream, kind, 0);
}

/* Where a rank's output is copied on its way, the program has a pipe in place of the launcher's terminal. */
static __attribute__((constructor)) void rl_keep_lines(void)
{
    struct stat output;
    if (getenv("RANKLOOM_LINES") && !fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode))
        setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
}

static int rl_prepare(void)
{
    rl_list_tasks(&rl_strangers.before);
    return rl_port_prepare();
}

static void rl_start(uintptr_t caller)
{
    const rl_header *header = &rl_port.header;
    const char *classes = getenv("RANKLOOM_CLASSES");
    int level;
    PMPI_Query_thread(&level);
    rl_threaded = level == MPI_THREAD_MULTIPLE;
    rl_find_threads_of_mpi(level > MPI_THREAD_FUNNELED);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rl_world.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &rl_world.size);
    rl_world.peers = rl_world.size;
    rl_port_start(rl_world.rank, rl_world.size);
    rl_poll_gap = (uint64_t)(RL_POLL_GAP_NS * (double)(header->start_ticks - header->first_ticks) /
                             (double)(header->start_ns - header->first_ns + 1));
    rl_look_for_python(caller);
    rl_note_cost();
    rl_prepare_steering();
    if (classes && *classes)
        rl_note("classes\t%u", (rl_classes = (unsigned)atoi(classes) | RL_CLASS_ALWAYS) & ~RL_CLASS_ALWAYS);
    rl_start_helper();
    rl_spread_ranks(rl_world.rank, rl_world.size);
    /* Ranks leave MPI_Init milliseconds apart. This gives them one start, and compares their clocks.
     * A rank that could not open its files takes part too, or the others would wait for ever. */
    rl_meet_at_start();
    pthread_mutex_lock(&rl_port_lock);
    rl_port.spent_ticks = 0;
    rl_note_usage_locked();
    pthread_mutex_unlock(&rl_port_lock);
    rl_mark_now(RL_START);
}

static void rl_finish(void)
{
    if (!rl_world.size)
        return;
    rl_mark_now(RL_FINISH);
    rl_stop_recording();
    /* Open MPI 4.1's mpiexec may crash or hang when one rank aborts while another is within PMPI_Finalize. */
    rl_meet_at_end();
    rl_world.size = 0;
}

int MPI_Init(int *argc, char ***argv)
{
    int traced = rl_prepare(), result = PMPI_Init(argc, argv);
    if (traced && result == MPI_SUCCESS)
        rl_start(RL_CALLER);
    return result;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int traced = rl_prepare(), result = PMPI_Init_thread(argc, argv, required, provided);
    if (traced && result == MPI_SUCCESS)
        rl_start(RL_CALLER);
    return result;
}

int MPI_Finalize(void)
{
    rl_finish();
    return PMPI_Finalize();
}
