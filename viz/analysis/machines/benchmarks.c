/* Measures what messages, supersteps and arithmetic cost, and prints a line "LINK WHAT BYTES SECONDS" for each batch.
 *
 * It runs traced, like any program, but calls PMPI_ so that the figures are the machine's own. Only the lines "traced"
 * go through the monitoring library. Each pass visits every size, so a busy moment spoils few batches of any one.
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define LARGEST (4 << 20)
#define PASSES 15
#define BUDGET 2.5  /* seconds for the passes over one link */
#define BATCH 3e-4  /* seconds */
#define MOST_ROUNDS 400
#define MOST_SIZES 32

static int rank, size, peer, leads;
static char *out, *in;
static const char *link_name;
static double reading; /* what it costs to read the clock */

static void say(const char *what, long bytes, double value) {
    if (rank == 0) printf("%s %s %ld %.6e\n", link_name, what, bytes, value);
}

static void spin(double seconds) {
    for (double until = PMPI_Wtime() + seconds; PMPI_Wtime() < until;) continue;
}

static void meet(void) { PMPI_Sendrecv(out, 0, MPI_BYTE, peer, 1, in, 0, MPI_BYTE, peer, 1, WORLD, IGNORE); }

/* The larger of the pair's two values, so that both decide alike. */
static double agreed(double own) {
    double other;
    PMPI_Sendrecv(&own, 1, MPI_DOUBLE, peer, 2, &other, 1, MPI_DOUBLE, peer, 2, WORLD, IGNORE);
    return own > other ? own : other;
}

/* A barrier that leaves the core to those who still measure. */
static void rest(void) {
    MPI_Request request;
    PMPI_Ibarrier(WORLD, &request);
    for (int done = 0; PMPI_Test(&request, &done, IGNORE), !done;) nanosleep(&(struct timespec){0, 2000000}, NULL);
}

/* Two ranks that spin on one core would measure the scheduler. */
static void move_apart(void) {
#ifdef __linux__
    cpu_set_t cores;
    int own = sched_getcpu(), leader = (int)agreed(leads ? own : -1);
    if (leader < 0 || leader >= CPU_SETSIZE || sched_getaffinity(0, sizeof cores, &cores)) return;
    if (leads) {
        CPU_ZERO(&cores);
        CPU_SET(leader, &cores);
    } else {
        CPU_CLR(leader, &cores);
    }
    if (CPU_COUNT(&cores)) sched_setaffinity(0, sizeof cores, &cores);
#endif
}

/* A slow or busy link gets more time for its first three passes. */
static int has_time(int pass, double spent, double budget) {
    return pass == 0 || (pass < PASSES && spent < (pass < 3 ? 2 : 1) * budget);
}

static double one_way(int bytes, int rounds) {
    meet();
    double start = PMPI_Wtime();
    for (int round = 0; round < rounds; round++) {
        if (leads) PMPI_Send(out, bytes, MPI_BYTE, peer, 0, WORLD);
        PMPI_Recv(out, bytes, MPI_BYTE, peer, 0, WORLD, IGNORE);
        if (!leads) PMPI_Send(out, bytes, MPI_BYTE, peer, 0, WORLD);
    }
    return (PMPI_Wtime() - start) / (2 * rounds);
}

static double traced_one_way(int rounds) {
    meet();
    double start = PMPI_Wtime();
    for (int round = 0; round < rounds; round++) {
        if (leads) MPI_Send(out, 1, MPI_BYTE, peer, 0, WORLD);
        MPI_Recv(out, 1, MPI_BYTE, peer, 0, WORLD, IGNORE);
        if (!leads) MPI_Send(out, 1, MPI_BYTE, peer, 0, WORLD);
    }
    return (PMPI_Wtime() - start) / (2 * rounds);
}

static double sending(int bytes, int rounds) {
    double total = 0;
    meet();
    for (int round = 0; round < rounds; round++) {
        double start = PMPI_Wtime();
        if (leads) PMPI_Send(out, bytes, MPI_BYTE, peer, 0, WORLD);
        total += PMPI_Wtime() - start - reading;
        PMPI_Recv(out, bytes, MPI_BYTE, peer, 0, WORLD, IGNORE);
        if (!leads) PMPI_Send(out, bytes, MPI_BYTE, peer, 0, WORLD);
    }
    return total / rounds;
}

/* Asks for the message, and looks for it only when it has had time to come. */
static double receiving(int bytes, int rounds, double delay) {
    double total = 0;
    for (int round = 0; round < rounds; round++) {
        if (leads) {
            MPI_Request request;
            PMPI_Irecv(out, bytes, MPI_BYTE, peer, 0, WORLD, &request);
            PMPI_Send(in, 0, MPI_BYTE, peer, 1, WORLD);
            spin(delay);
            double start = PMPI_Wtime();
            PMPI_Wait(&request, IGNORE);
            total += PMPI_Wtime() - start - reading;
        } else {
            memset(out, round, (size_t)bytes); /* fresh data, as a program's would be */
            PMPI_Recv(in, 0, MPI_BYTE, peer, 1, WORLD, IGNORE);
            PMPI_Send(out, bytes, MPI_BYTE, peer, 0, WORLD);
        }
    }
    return total / rounds;
}

static double exchanging(int bytes, int rounds) {
    char *buffers[2] = {out, in};
    meet();
    double start = PMPI_Wtime();
    for (int round = 0; round < rounds; round++)
        PMPI_Sendrecv(buffers[round % 2], bytes, MPI_BYTE, peer, 0, buffers[1 - round % 2], bytes, MPI_BYTE, peer, 0,
                      WORLD, IGNORE);
    return (PMPI_Wtime() - start) / rounds;
}

static double streaming(int bytes, int rounds, double empty) {
    meet();
    double start = PMPI_Wtime();
    for (int round = 0; round < rounds; round++) {
        if (leads) PMPI_Send(out, bytes, MPI_BYTE, peer, 0, WORLD);
        else PMPI_Recv(in, bytes, MPI_BYTE, peer, 0, WORLD, IGNORE);
    }
    if (leads) PMPI_Recv(in, 0, MPI_BYTE, peer, 1, WORLD, IGNORE);
    else PMPI_Send(out, 0, MPI_BYTE, peer, 1, WORLD);
    double time = PMPI_Wtime() - start; /* with the last message's way, and that of the answer */
    return (time > 4 * empty ? time - 2 * empty : time / 2) / rounds;
}

/* Whether a send ends although its receive is posted only after it has. The receiver is within MPI meanwhile. */
static int is_eager(int bytes, double patience) {
    int done = 0;
    if (leads) {
        MPI_Request request;
        PMPI_Isend(out, bytes, MPI_BYTE, peer, 0, WORLD, &request);
        for (int tries = 0; tries < 3 && !done; tries++) { /* each answer shows that the receiver has had a core */
            int again = 1;
            PMPI_Send(&again, 1, MPI_INT, peer, 3, WORLD);
            PMPI_Recv(in, 0, MPI_BYTE, peer, 3, WORLD, IGNORE);
            for (double until = PMPI_Wtime() + patience; !done && PMPI_Wtime() < until;)
                PMPI_Test(&request, &done, IGNORE);
        }
        PMPI_Send(&(int){0}, 1, MPI_INT, peer, 3, WORLD);
        PMPI_Wait(&request, IGNORE);
    } else {
        for (int again; PMPI_Recv(&again, 1, MPI_INT, peer, 3, WORLD, IGNORE), again;)
            PMPI_Send(out, 0, MPI_BYTE, peer, 3, WORLD);
        PMPI_Recv(in, bytes, MPI_BYTE, peer, 0, WORLD, IGNORE);
    }
    return agreed(done) > 0;
}

static double quickest(int bytes) {
    double best = 1e9;
    for (int attempt = 0; attempt < 3; attempt++) {
        double time = one_way(bytes, 1);
        best = time < best ? time : best;
    }
    return agreed(best) + 1e-8;
}

static int rounds_for(double seconds) {
    double rounds = BATCH / seconds;
    return rounds > MOST_ROUNDS ? MOST_ROUNDS : rounds < 1 ? 1 : (int)rounds;
}

static int find_eager_limit(double empty) {
    int eager = 0, waits = 1;
    while (waits <= LARGEST && is_eager(waits, 5e-4 + 4 * empty + waits * 1e-8)) eager = waits, waits *= 4;
    while (eager < LARGEST && waits - eager > 1) {
        int middle = eager + (waits - eager) / 2;
        if (is_eager(middle, 5e-4 + 4 * empty + middle * 1e-8)) eager = middle;
        else waits = middle;
    }
    return eager;
}

static void measure_pair(int other) {
    peer = rank ? 0 : other, leads = rank == 0;
    move_apart();
    /* Connections and fast paths are set up on the way. */
    for (double start = PMPI_Wtime(); agreed(PMPI_Wtime() - start) < 0.1;) one_way(1, 10);
    double empty = quickest(1), guess[MOST_SIZES];
    int limit = find_eager_limit(empty), sizes[MOST_SIZES], count = 0;
    say("eager", limit, 0);
    for (int bytes = 1, last = 0; bytes <= LARGEST; last = bytes, bytes *= bytes < 256 ? 4 : 2) {
        for (int edge = limit; edge <= limit + 1; edge++)
            if (last < edge && edge < bytes) sizes[count++] = edge;
        sizes[count++] = bytes;
    }
    for (int k = 0; k < count; k++) guess[k] = quickest(sizes[k]);
    double start = PMPI_Wtime();
    for (int pass = 0; has_time(pass, agreed(PMPI_Wtime() - start), BUDGET); pass++) {
        for (int k = 0; k < count; k++) {
            int bytes = sizes[k], rounds = rounds_for(2 * guess[k]);
            if (agreed(one_way(bytes, 1)) > 3 * BATCH) rounds = 1; /* the machine is busy just now */
            say("one_way", bytes, one_way(bytes, rounds));
            say("send", bytes, sending(bytes, rounds));
            say("exchange", bytes, exchanging(bytes, rounds + 1));
            say("stream", bytes, streaming(bytes, 2 * rounds, empty));
            say("receive", bytes, receiving(bytes, (rounds + 1) / 2, 2 * (empty + guess[k])));
        }
        for (int turn = 0; turn < 3; turn++) {
            int rounds = agreed(traced_one_way(2)) > BATCH ? 1 : rounds_for(2 * empty);
            say("untraced", 1, one_way(1, rounds));
            say("traced", 1, traced_one_way(rounds));
        }
    }
}

/* Supersteps without work: each rank sends h bytes, shared among the others, and all meet. */
static void measure_supersteps(MPI_Comm group) {
    int ranks, own;
    PMPI_Comm_size(group, &ranks);
    PMPI_Comm_rank(group, &own);
    say("ranks", ranks, 0);
    double begun = PMPI_Wtime(), spent = 0;
    for (int pass = 0; has_time(pass, spent, BUDGET / 4); pass++) {
        for (int h = 0; h <= LARGEST / 4; h = h ? 4 * h : 256) {
            int share = h / (ranks - 1), rounds = h < 16384 ? 8 : 2;
            if (h && !share) continue;
            PMPI_Barrier(group);
            double start = PMPI_Wtime();
            for (int round = 0; round < rounds; round++) {
                char *from = round % 2 ? in : out, *to = round % 2 ? out : in;
                for (int k = 1; k < ranks && share; k++)
                    PMPI_Sendrecv(from + (k - 1) * share, share, MPI_BYTE, (own + k) % ranks, 0, to + (k - 1) * share,
                                  share, MPI_BYTE, (own + ranks - k) % ranks, 0, group, IGNORE);
                PMPI_Barrier(group);
            }
            say("superstep", (long)share * (ranks - 1), (PMPI_Wtime() - start) / rounds);
        }
        spent = PMPI_Wtime() - begun;
        PMPI_Bcast(&spent, 1, MPI_DOUBLE, 0, group);
    }
}

/* Seconds for one floating-point operation of y += a x, on vectors that fit the cache. */
static void measure_arithmetic(void) {
    enum { LENGTH = 1024, ROUNDS = 500 };
    static double x[LENGTH], y[LENGTH];
    static volatile double sink;
    for (int k = 0; k < LENGTH; k++) x[k] = k + size;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = PMPI_Wtime();
        for (int round = 0; round < ROUNDS; round++) {
            double a = sink * 0 + 1.0 / 3;
            for (int k = 0; k < LENGTH; k++) y[k] += a * x[k];
            sink = y[round];
        }
        say("flop", 0, (PMPI_Wtime() - start) / (2.0 * LENGTH * ROUNDS));
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    PMPI_Comm_rank(WORLD, &rank);
    PMPI_Comm_size(WORLD, &size);
    setvbuf(stdout, malloc(1 << 20), _IOFBF, 1 << 20); /* printing would wake the launcher while we measure */
    out = malloc(LARGEST), in = malloc(LARGEST);
    if (!out || !in) PMPI_Abort(WORLD, 1);
    memset(out, 1, LARGEST), memset(in, 2, LARGEST);
    reading = 1;
    for (int attempt = 0; attempt < 20; attempt++) {
        double start = PMPI_Wtime();
        for (int k = 0; k < 99; k++) PMPI_Wtime();
        double each = (PMPI_Wtime() - start) / 100;
        reading = each < reading ? each : reading;
    }

    char own[MPI_MAX_PROCESSOR_NAME] = "", first[MPI_MAX_PROCESSOR_NAME] = "";
    int length, partners[2];
    PMPI_Get_processor_name(own, &length);
    memcpy(first, own, sizeof own);
    PMPI_Bcast(first, sizeof first, MPI_CHAR, 0, WORLD);
    int far = strcmp(own, first) != 0, offers[2] = {rank && !far ? rank : size, far ? rank : size};
    PMPI_Allreduce(offers, partners, 2, MPI_INT, MPI_MIN, WORLD);
    MPI_Comm node;
    PMPI_Comm_split(WORLD, far, rank, &node);

    for (int between = 0; between < 2; between++) {
        if (partners[between] == size) continue;
        link_name = between ? "between" : "within";
        if (rank == 0 || rank == partners[between]) measure_pair(partners[between]);
        rest();
        if (between || !far) measure_supersteps(between ? WORLD : node);
        rest();
    }
    link_name = "rank";
    if (rank == 0) measure_arithmetic();
    rest();
    fflush(stdout);
    PMPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
