/* One wrapped call: its first and last record, and the sends and receives that it makes itself. */

typedef struct {
    rl_stream *stream;
    rl_communicator *on;
    uint64_t start;
    uint16_t code;
    uint8_t entered;
    rl_record last;
    MPI_Status status; /* stands in for MPI_STATUS_IGNORE */
} rl_call;

/* False for a call that is not recorded: tracing is off, or MPI itself or a callback made it. */
static inline int rl_begin(rl_call *call, uint16_t code)
{
    rl_stream *stream = call->stream = rl_port_stream();
    if (!stream || stream->in_call)
        return 0;
    stream->in_call = 1;
    call->code = code, call->entered = 0;
    call->last = (rl_record){.code = code, .edge = RL_LEAVE};
    return 1;
}

static inline void rl_on(rl_call *call, MPI_Comm comm)
{
    call->on = rl_communicator_of(call->stream, comm);
}

/* The first thing that a call tells shares the record that opens it. */
static inline void rl_tell(rl_call *call, rl_record record)
{
    if (!call->entered) {
        call->entered = 1;
        record.edge = RL_ENTER, record.code = call->code;
        record.time = call->start = rl_now(call->stream);
    }
    rl_append(call->stream, record);
}

static inline void rl_enter(rl_call *call)
{
    if (!call->entered)
        rl_tell(call, (rl_record){0});
}

/* A message that was too long for its buffer has been received all the same. */
static inline int rl_took_place(int result)
{
    int class = MPI_SUCCESS;
    if (result != MPI_SUCCESS)
        PMPI_Error_class(result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE || class == MPI_ERR_IN_STATUS;
}

static inline int rl_end(rl_call *call, int result)
{
    if (!rl_took_place(result))
        call->last.kind = RL_FAILED;
    call->last.time = rl_now(call->stream);
    rl_append(call->stream, call->last);
    call->stream->in_call = 0;
    return result;
}

/* A null datatype is left for the real call to complain about. */
static inline uint64_t rl_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count <= 0 || type == MPI_DATATYPE_NULL || !type)
        return 0;
    PMPI_Type_size_x(type, &size);
    return (uint64_t)count * (uint64_t)size;
}

static inline rl_record rl_envelope(uint8_t kind, const rl_communicator *on, int peer, int tag, uint64_t bytes)
{
    return (rl_record){.kind = kind, .value = bytes, .peer = rl_world_rank(on, peer), .communicator = on->number,
                       .tag = tag == MPI_ANY_TAG ? RL_ANY : tag};
}

/* Returns when it was told, or 0 for MPI_PROC_NULL, which is no message. */
static inline uint64_t rl_announce(rl_call *call, uint8_t kind, int peer, int tag, uint64_t bytes)
{
    rl_record record = rl_envelope(kind, call->on, peer, tag, bytes);
    if (record.peer == RL_NOBODY || (kind == RL_SEND && (record.peer < 0 || tag < 0)))
        return 0;
    record.time = call->entered ? rl_now(call->stream) : 0;
    rl_tell(call, record);
    return call->stream->last_time;
}

static inline MPI_Status *rl_status(rl_call *call, MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE ? &call->status : status;
}

/* Ends the receive that was posted at that time. */
static inline void rl_received(rl_call *call, const rl_communicator *on, uint64_t posted, const MPI_Status *status)
{
    MPI_Count bytes = 0;
    if (!posted)
        return;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    rl_record record = rl_envelope(RL_RECEIVED, on, status->MPI_SOURCE, status->MPI_TAG, bytes > 0 ? (uint64_t)bytes : 0);
    if (posted == call->start) {
        record.edge = RL_LEAVE, record.code = call->code;
        call->last = record;
    } else {
        record.time = posted;
        rl_tell(call, record);
    }
}
