/* A rank's part in a collective: the data it gives and gets, read only from the arguments that count on that rank. */

static int rl_is_root(const rl_call *call, int root)
{
    return root == (call->on->is_inter ? MPI_ROOT : call->on->rank);
}

/* Whether this rank is among those that the root serves. Within one group that is everyone, the root too. */
static int rl_is_served(const rl_call *call, int root)
{
    return !call->on->is_inter || root >= 0;
}

/* In the order of Reduction in tracer/trace.py. */
static uint8_t rl_reduction(MPI_Op op)
{
    const MPI_Op known[] = {MPI_OP_NULL, MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX,    MPI_LAND,  MPI_LOR,
                            MPI_LXOR,    MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
    uint8_t index = 0;
    while (index < sizeof known / sizeof *known && known[index] != op)
        index++;
    return index;
}

static void rl_collective(rl_call *call, int root, MPI_Op op, rl_data given, rl_data got)
{
    if (call->on == &rl_invalid)
        return;
    rl_fact fact = rl_envelope(RL_COLLECTIVE, call->on, root, 0, given);
    if (call->on->is_inter && root == MPI_ROOT)
        fact.peer = rl_world.rank;
    fact.datatype = given.element ? given.element : got.element;
    fact.tag = (int64_t)got.bytes, fact.detail = rl_reduction(op) | (call->operation ? 0 : call->later);
    uint32_t operation = rl_tell(call, &fact);
    call->operation = call->operation ? call->operation : operation;
}

/* For a collective that moves no data of its own. */
static void rl_meet(rl_call *call)
{
    rl_collective(call, MPI_PROC_NULL, MPI_OP_NULL, RL_NO_DATA, RL_NO_DATA);
}

/* The handle is forgotten first: MPI may give it to another thread before the closing call returns. */
static void rl_meet_to_close(rl_call *call, rl_table *table, uintptr_t handle)
{
    call->on = rl_look_up(table, handle);
    rl_meet(call);
    rl_forget(table, handle);
}

static rl_data rl_times(int ranks, rl_data data)
{
    return (rl_data){(uint64_t)ranks * data.bytes, data.element};
}

/* Counts are int, or MPI_Count in the large variants. */
#define RL_COUNTS(counts) (counts), sizeof *(counts)

static MPI_Count rl_count_at(const void *counts, size_t width, int index)
{
    if (!counts)
        return 0;
    return width == sizeof(int) ? ((const int *)counts)[index] : ((const MPI_Count *)counts)[index];
}

static rl_data rl_own_data(const rl_call *call, const void *counts, size_t width, MPI_Datatype type)
{
    return rl_data_of(rl_count_at(counts, width, call->on->rank), type);
}

static rl_data rl_all_data(int ranks, const void *counts, size_t width, MPI_Datatype type)
{
    MPI_Count sum = 0;
    for (int rank = 0; rank < ranks; rank++)
        sum += rl_count_at(counts, width, rank);
    return rl_data_of(sum, type);
}

static rl_data rl_mixed_data(int ranks, const void *counts, size_t width, const MPI_Datatype *types)
{
    rl_data sum = RL_NO_DATA;
    for (int rank = 0; types && rank < ranks; rank++)
        if (rl_count_at(counts, width, rank) > 0)
            sum.bytes += rl_data_of(rl_count_at(counts, width, rank), types[rank]).bytes;
    return sum;
}
