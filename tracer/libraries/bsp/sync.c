/* The end of a superstep. */

#define LARGEST_PIECE ((size_t)1 << 30) /* MPI counts in int */

/* What each process tells each other first. All but `bytes` must be the same everywhere. */
typedef struct {
    int64_t bytes, tag_size;
    int32_t ends, pushes, pops, unused;
} announcement;

static announcement *announced, *heard;
static buffer under_way;

static void blame_call(place call)
{
    if (call.name)
        self.call = call;
}

/* The first process that differs from process 0 tells so. All get here, or none. */
static void fail_to_agree(int odd)
{
    char theirs[512] = "";
    const announcement *own = &heard[odd], *usual = &heard[0];
    if (self.pid == 0 && self.call.file)
        snprintf(theirs, sizeof theirs, " at %s:%d", self.call.file, self.call.line);
    MPI_Bcast(theirs, sizeof theirs, MPI_CHAR, 0, self.team);
    if (self.pid != odd)
        await_abort();
    if (own->ends != usual->ends)
        fail("The processes differ in their number of supersteps: process 0 ends superstep %ld with %s%s. "
             "Let all call bsp_sync equally often.", self.superstep, usual->ends ? "bsp_end" : "bsp_sync", theirs);
    if (own->pushes != usual->pushes) {
        if (own->pushes > usual->pushes)
            blame_call(registers.last_push);
        fail("The processes differ in their registrations: in superstep %ld it made %d, and process 0 made %d. "
             "Let all call bsp_push_reg equally often; one without the area gives NULL and 0.",
             self.superstep, own->pushes, usual->pushes);
    }
    if (own->pops != usual->pops) {
        if (own->pops > usual->pops)
            blame_call(POPS[POP_COUNT - 1].call);
        fail("The processes differ in their registrations: in superstep %ld it popped %d, and process 0 popped %d. "
             "Let all call bsp_pop_reg equally often.", self.superstep, own->pops, usual->pops);
    }
    if (tags.next != tags.sent)
        blame_call(tags.last_change);
    fail("Its tag size is %lld, and that of process 0 is %lld. Let all call bsp_set_tagsize with the same size.",
         (long long)own->tag_size, (long long)usual->tag_size);
}

/* Nobody returns before all have come. What is pushed or popped just before bsp_end is of no account. */
static void announce(int ends)
{
    announcement own = {0, 0, 1, 0, 0, 0};
    if (!ends)
        own = (announcement){0, (int64_t)tags.next, 0, (int32_t)(AREA_COUNT - registers.valid), (int32_t)POP_COUNT, 0};
    for (int pid = 0; pid < self.nprocs; pid++)
        announced[pid] = own, announced[pid].bytes = (int64_t)peers[pid].out.used;
    MPI_Alltoall(announced, sizeof own, MPI_BYTE, heard, sizeof own, MPI_BYTE, self.team);
    for (int pid = 1; pid < self.nprocs; pid++)
        if (heard[pid].ends != heard->ends || heard[pid].pushes != heard->pushes || heard[pid].pops != heard->pops ||
            heard[pid].tag_size != heard->tag_size)
            fail_to_agree(pid);
}

static void start_moving(const buffer *data, int pid, int outwards)
{
    for (size_t at = 0; at < data->used; at += LARGEST_PIECE) {
        int piece = (int)(data->used - at < LARGEST_PIECE ? data->used - at : LARGEST_PIECE);
        MPI_Request *started = extend(&under_way, sizeof *started);
        if (outwards)
            MPI_Isend(data->bytes + at, piece, MPI_BYTE, pid, 0, self.team, started);
        else
            MPI_Irecv(data->bytes + at, piece, MPI_BYTE, pid, 0, self.team, started);
    }
}

/* Starts to send `out` to that process, and to get `bytes` from it. */
static void trade(int pid, buffer *out, buffer *in, size_t bytes)
{
    if (pid == self.pid) {
        buffer spare = *in;
        *in = *out, *out = spare;
        return;
    }
    in->used = 0;
    if (bytes)
        extend(in, bytes);
    start_moving(in, pid, 0);
    start_moving(out, pid, 1);
}

static void finish_trading(void)
{
    for (size_t at = 0; at < under_way.used / sizeof(MPI_Request); at++)
        MPI_Wait((MPI_Request *)under_way.bytes + at, MPI_STATUS_IGNORE);
    under_way.used = 0;
}

/* Carries out either the gets of one process, or its puts and sends. */
static void serve(peer *from, int gets)
{
    for (size_t at = 0; at < from->in.used;) {
        request *each = (request *)(from->in.bytes + at);
        size_t bytes = (size_t)each->bytes;
        at += sizeof *each + (each->kind == GET ? 0 : padded(bytes)) + (each->kind == SEND ? padded(tags.sent) : 0);
        if (gets != (each->kind == GET))
            continue;
        if (each->kind == GET) {
            memcpy(extend(&from->given, bytes), AREAS[each->area].base + each->offset, bytes);
        } else if (each->kind == PUT) {
            memcpy(AREAS[each->area].base + each->offset, each + 1, bytes);
        } else {
            *(request **)extend(&queue.messages, sizeof each) = each;
            queue.bytes += bytes;
        }
    }
}

static void fulfil_wishes(peer *from)
{
    const char *data = from->gotten.bytes;
    for (size_t at = 0; at < from->wishes.used / sizeof(wish); at++) {
        const wish *each = (wish *)from->wishes.bytes + at;
        memcpy(each->into, data, each->bytes);
        data += each->bytes;
    }
}

void bsp_sync_(const char *file, int line)
{
    now_in("bsp_sync", file, line);
    enter(CODE_bsp_sync, CALLER, RL_BSP_MEETS, -1, 0);
    announce(0);
    queue.messages.used = queue.taken = queue.bytes = 0;
    /* Each starts with its own neighbour, or all would send to process 0 first. */
    for (int step = 0; step < self.nprocs; step++) {
        int pid = (self.pid + step) % self.nprocs;
        trade(pid, &peers[pid].out, &peers[pid].in, (size_t)heard[pid].bytes);
    }
    finish_trading();
    /* Every get reads before anything is written, and the puts write last. */
    for (int step = 0; step < self.nprocs; step++) {
        int pid = (self.pid + step) % self.nprocs;
        serve(&peers[pid], 1);
        trade(pid, &peers[pid].given, &peers[pid].gotten, peers[pid].awaited);
    }
    finish_trading();
    for (peer *each = peers; each < peers + self.nprocs; each++)
        fulfil_wishes(each);
    for (peer *each = peers; each < peers + self.nprocs; each++) {
        serve(each, 0);
        each->out.used = each->given.used = each->wishes.used = each->awaited = 0;
    }
    update_registers();
    tags.queued = tags.sent, tags.sent = tags.next;
    self.superstep++;
    leave();
}
