/* Compares the clocks of the ranks, at the start and at the end. Every rank takes part, whether or not it can record:
 * nothing here depends on the state of its files. tracer/assemble/clocks.py reads the notes. */

#define RL_LEAST_TRIPS 3
#define RL_MOST_TRIPS 64
#define RL_TRIPS_NS 10000000 /* ranks that share a core take milliseconds for each trip */

enum { RL_AT_START, RL_AT_END };

static struct {
    int several;
    int leader;       /* the lowest world rank that has this clock */
    MPI_Comm sharers; /* of this clock */
    MPI_Comm leaders; /* MPI_COMM_NULL on the others */
} rl_clocks;

/* The parent's clock read `theirs` at some time between our `before` and `after`. */
typedef struct {
    int64_t parent, before, theirs, after;
} rl_reading;

static uint64_t rl_digest_bytes(uint64_t digest, const char *bytes, ssize_t length)
{
    for (ssize_t at = 0; at < length; at++)
        digest = (digest ^ (unsigned char)bytes[at]) * UINT64_C(0x100000001b3);
    return digest;
}

static uint64_t rl_digest_file(uint64_t digest, const char *path)
{
    char text[256];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return digest;
    digest = rl_digest_bytes(digest, text, read(file, text, sizeof text));
    close(file);
    return digest;
}

/* A hostname is not enough: containers on different machines may share one, and a time namespace shifts the
 * monotonic clock, though not the cycle counter. */
static int64_t rl_clock_identity(void)
{
    const rl_header *header = &rl_port.header;
    uint64_t digest = rl_digest_bytes(UINT64_C(0xcbf29ce484222325), header->host, sizeof header->host);
    digest = rl_digest_file(digest, "/proc/sys/kernel/random/boot_id");
    if (!header->counts_cycles)
        digest = rl_digest_file(~digest, "/proc/self/timens_offsets");
    return (int64_t)(digest >> 1);
}

/* Answers a child until it has had enough. */
static void rl_tell_time(int child)
{
    for (;;) {
        int64_t goes_on, answer[2] = {rl_world.rank, 0};
        PMPI_Recv(&goes_on, 1, MPI_INT64_T, child, 0, rl_clocks.leaders, MPI_STATUS_IGNORE);
        if (!goes_on)
            return;
        answer[1] = (int64_t)rl_port_ticks();
        PMPI_Send(answer, 2, MPI_INT64_T, child, 0, rl_clocks.leaders);
    }
}

/* The shortest of several round trips. */
static rl_reading rl_ask_time(int parent)
{
    rl_reading best = {-1, 0, 0, INT64_MAX};
    const int64_t go_on = 1, stop = 0;
    uint64_t due = 0;
    for (int trip = 0; trip < RL_MOST_TRIPS && (trip < RL_LEAST_TRIPS || rl_clock_ns(CLOCK_MONOTONIC) < due); trip++) {
        int64_t answer[2], before = (int64_t)rl_port_ticks();
        PMPI_Send(&go_on, 1, MPI_INT64_T, parent, 0, rl_clocks.leaders);
        PMPI_Recv(answer, 2, MPI_INT64_T, parent, 0, rl_clocks.leaders, MPI_STATUS_IGNORE);
        int64_t after = (int64_t)rl_port_ticks();
        if (after - before < best.after - best.before)
            best = (rl_reading){answer[0], before, answer[1], after};
        if (!trip) /* which also waited for the parent to be free, and for a connection */
            due = rl_clock_ns(CLOCK_MONOTONIC) + RL_TRIPS_NS;
    }
    PMPI_Send(&stop, 1, MPI_INT64_T, parent, 0, rl_clocks.leaders);
    return best;
}

/* Along a binomial tree: each round doubles the number of leaders that have been compared. */
static void rl_compare_clocks(int moment)
{
    rl_reading reading = {-1, 0, 0, 0};
    if (rl_clocks.leaders != MPI_COMM_NULL) {
        int own, count;
        PMPI_Comm_rank(rl_clocks.leaders, &own);
        PMPI_Comm_size(rl_clocks.leaders, &count);
        for (int done = 1; done < count; done *= 2) {
            if (own < done && own + done < count)
                rl_tell_time(own + done);
            else if (own >= done && own - done < done)
                reading = rl_ask_time(own - done);
        }
    }
    /* All note it, since the leader's tracing may have stopped. */
    PMPI_Bcast(&reading, 4, MPI_INT64_T, 0, rl_clocks.sharers);
    if (reading.parent >= 0)
        rl_note("reading\t%d\t%lld\t%lld\t%lld\t%lld", moment, (long long)reading.parent, (long long)reading.before,
                (long long)reading.theirs, (long long)reading.after);
}

/* At some instant all ranks were between these two times. That exposes ranks that only seem to share a clock. */
static void rl_note_meeting(int moment, uint64_t before)
{
    rl_note("met\t%d\t%lld\t%lld\t%d", moment, (long long)before, (long long)rl_port_ticks(), rl_clocks.leader);
}

/* Also a barrier. With one clock, it is a single collective. */
static void rl_meet_at_start(void)
{
    int64_t identity = rl_clock_identity(), own[2] = {identity, -identity}, greatest[2];
    uint64_t before = rl_port_ticks();
    PMPI_Allreduce(own, greatest, 2, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    rl_clocks.several = greatest[0] != -greatest[1];
    if (rl_clocks.several) {
        rl_clocks.leader = rl_world.rank;
        PMPI_Comm_split(MPI_COMM_WORLD, (int)(identity % INT32_MAX), 0, &rl_clocks.sharers);
        PMPI_Bcast(&rl_clocks.leader, 1, MPI_INT, 0, rl_clocks.sharers);
        PMPI_Comm_split(MPI_COMM_WORLD, rl_clocks.leader == rl_world.rank ? 0 : MPI_UNDEFINED, 0, &rl_clocks.leaders);
        rl_compare_clocks(RL_AT_START);
        before = rl_port_ticks();
        PMPI_Barrier(MPI_COMM_WORLD);
    }
    rl_note_meeting(RL_AT_START, before);
}

/* Also a barrier. */
static void rl_meet_at_end(void)
{
    uint64_t before = rl_port_ticks();
    PMPI_Barrier(MPI_COMM_WORLD);
    rl_note_meeting(RL_AT_END, before);
    if (!rl_clocks.several)
        return;
    rl_compare_clocks(RL_AT_END);
    PMPI_Comm_free(&rl_clocks.sharers);
    if (rl_clocks.leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&rl_clocks.leaders);
}
