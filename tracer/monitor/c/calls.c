/* One wrapped call: its first and last word, and the operations that it begins. */

#define RL_CALLER ((uintptr_t)__builtin_return_address(0))

enum { RL_ANY_SOURCE = 1, RL_ANY_TAG = 2 };

static unsigned rl_classes = ~0u; /* those that this run records */
static uint64_t rl_poll_gap;      /* failed polls this many ticks apart, or closer, are one event */

typedef struct {
    rl_stream *stream;
    rl_communicator *on;
    uintptr_t caller;
    uint64_t start;   /* set beforehand only by a poll */
    uint32_t outcome; /* what its last word refers to */
    uint32_t operation, receive; /* what it began, by their numbers in this thread; 0 for none */
    uint16_t code;
    uint8_t entered, later;
    uint8_t muted;     /* its class is not recorded, but handles are still followed */
    MPI_Status status; /* stands in for MPI_STATUS_IGNORE */
} rl_call;

/* False for a call that is not recorded: tracing is off, or MPI itself or a callback made it.
 * `later` is RL_LATER for one that leaves its operations to another call to end. */
static int rl_begin(rl_call *call, uint16_t code, unsigned class, uint8_t later, uintptr_t caller)
{
    rl_stream *stream = call->stream = rl_port_stream();
    if (!stream || stream->in_call)
        return 0;
    stream->in_call = (uint8_t)class; /* never 0; probes tell I/O by it */
    call->on = &rl_world;
    call->code = code, call->later = later, call->muted = !(class & rl_classes);
    call->start = call->outcome = call->operation = call->receive = call->entered = 0;
    caller = RL_RARELY(rl_fortran.caller) ? rl_fortran.caller : caller;
    call->caller = RL_RARELY(caller - rl_python.start < rl_python.length) ? rl_python_site() : caller;
    return 1;
}

static void rl_on(rl_call *call, MPI_Comm comm)
{
    call->on = rl_communicator_of(comm);
}

/* The first thing that a call tells shares the word that opens it. Returns the number of the operation. */
RL_HOT uint32_t rl_tell_inline(rl_call *call, rl_fact fact)
{
    rl_stream *stream = call->stream;
    if (call->muted)
        return 0;
    rl_settle(stream);
    if (!call->entered)
        fact.code = call->code, fact.caller = call->caller;
    uint32_t reference = rl_refer(stream, fact);
    if (call->entered)
        rl_append(stream, RL_TELL, reference, 0);
    else
        rl_append_at(stream, RL_ENTER, reference, call->start ? call->start : rl_port_ticks());
    call->entered = 1;
    return ++stream->operations;
}

static uint32_t rl_tell(rl_call *call, const rl_fact *fact)
{
    return rl_tell_inline(call, *fact);
}

static void rl_enter(rl_call *call)
{
    if (!call->entered)
        rl_tell_inline(call, (rl_fact){0});
}

RL_COLD int rl_is_harmless(int result)
{
    int class = MPI_SUCCESS;
    PMPI_Error_class(result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE || class == MPI_ERR_IN_STATUS;
}

/* A message that was too long for its buffer has been received all the same. */
RL_HOT int rl_took_place(int result)
{
    return result == MPI_SUCCESS || rl_is_harmless(result);
}

static int rl_end(rl_call *call, int result)
{
    rl_stream *stream = call->stream;
    if (call->entered) {
        if (RL_RARELY(!rl_took_place(result)))
            call->outcome = rl_refer(stream, (rl_fact){.what = RL_FAILED});
        rl_append_at(stream, RL_LEAVE, call->outcome, rl_port_ticks());
    }
    stream->in_call = 0;
    return result;
}

RL_HOT rl_fact rl_envelope(uint8_t what, const rl_communicator *on, int peer, int tag, rl_data data)
{
    return (rl_fact){.what = what, .communicator = on->number, .peer = rl_world_rank(on, peer),
                     .tag = tag == MPI_ANY_TAG ? RL_ANY : tag, .bytes = data.bytes, .datatype = data.element};
}

RL_HOT uint8_t rl_wildcards(int source, int tag)
{
    return (source == MPI_ANY_SOURCE ? RL_ANY_SOURCE : 0) | (tag == MPI_ANY_TAG ? RL_ANY_TAG : 0);
}

/* MPI_PROC_NULL makes no message, and arguments that MPI will refuse make none either. */
RL_HOT int rl_is_message(const rl_fact *fact)
{
    return fact->what == RL_SEND ? fact->peer >= 0 && fact->tag >= 0 : fact->peer != RL_NOBODY;
}

static void rl_send(rl_call *call, uint8_t mode, int dest, int tag, rl_data data)
{
    rl_fact fact = rl_envelope(RL_SEND, call->on, dest, tag, data);
    fact.detail = mode | call->later;
    if (rl_is_message(&fact))
        call->operation = rl_tell_inline(call, fact);
}

/* `what` is RL_POST or RL_PROBE. */
static void rl_expect(rl_call *call, uint8_t what, int source, int tag, rl_data room)
{
    rl_fact fact = rl_envelope(what, call->on, source, tag, room);
    fact.detail = rl_wildcards(source, tag) | call->later;
    if (rl_is_message(&fact))
        call->receive = rl_tell_inline(call, fact);
}

RL_HOT MPI_Status *rl_status(rl_call *call, MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE ? &call->status : status;
}

/* Refers to what a status says of an operation that `thread` began. */
static uint32_t rl_arrival(rl_call *call, uint8_t what, const rl_communicator *on, uint16_t thread,
                           const MPI_Status *status)
{
    MPI_Count bytes = 0;
    int count = 0;
    PMPI_Get_count(status, MPI_BYTE, &count); /* the quicker of the two */
    if (RL_RARELY((bytes = count) < 0))
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    rl_fact fact = rl_envelope(what, on, status->MPI_SOURCE, status->MPI_TAG, (rl_data){bytes > 0 ? (uint64_t)bytes : 0, 0});
    fact.thread = thread;
    return rl_refer(call->stream, fact);
}

/* Ends the call's own receive (RL_RECEIVED) or probe (RL_FOUND). Nothing may be told after this. */
static void rl_arrived(rl_call *call, uint8_t what, const MPI_Status *status)
{
    if (call->receive)
        call->outcome = rl_arrival(call, what, call->on, call->stream->thread, status);
}

/* A poll is written down after the event, when it is known whether it found anything. */
static void rl_begin_poll(rl_call *call)
{
    call->start = rl_port_ticks();
}

/* The run stays open, and the buffer's header keeps its length, so that a rank killed while it polls shows that. */
static void rl_poll_failed(rl_call *call, int is_probe, int source, int tag)
{
    rl_header *header = call->stream->header;
    if (call->muted)
        return;
    if (!header->polls || call->start - header->polled_until > rl_poll_gap) {
        rl_fact fact = is_probe ? rl_envelope(RL_PROBE, call->on, source, tag, RL_NO_DATA) : (rl_fact){0};
        fact.detail = RL_POLLED;
        rl_tell(call, &fact);
        call->entered = 0;
    }
    header->polled_until = rl_port_ticks();
    header->polls++;
}

/* One-sided transfers (RL_PUT, RL_GET), and file accesses (RL_READ, RL_WRITE), whose peer is MPI_PROC_NULL. */
static void rl_move(rl_call *call, uint8_t what, int peer, rl_data data)
{
    rl_fact fact = rl_envelope(what, call->on, peer, 0, data);
    fact.detail = call->operation ? 0 : call->later; /* a request stands for the first of them */
    if (fact.peer >= 0 || what == RL_READ || what == RL_WRITE) {
        uint32_t operation = rl_tell(call, &fact);
        call->operation = call->operation ? call->operation : operation;
    }
}
