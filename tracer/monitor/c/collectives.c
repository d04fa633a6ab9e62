/* A rank's part in a collective: the bytes it gives and gets, read only from the arguments that count on that rank. */

static inline int rl_is_root(const rl_call *call, int root)
{
    return root == (call->on->is_inter ? MPI_ROOT : call->on->rank);
}

/* Whether this rank is among those that the root serves. Within one group that is everyone, the root too. */
static inline int rl_is_served(const rl_call *call, int root)
{
    return !call->on->is_inter || root >= 0;
}

static inline void rl_collective(rl_call *call, int root, uint64_t sent, uint64_t received)
{
    rl_record record = rl_envelope(RL_COLLECTIVE, call->on, root, 0, sent);
    if (call->on->is_inter && root == MPI_ROOT)
        record.peer = rl_world.rank;
    rl_tell(call, record);
    call->last.kind = RL_COLLECTED, call->last.value = received;
}

/* Counts are int, or MPI_Count in the large variants. */
#define RL_COUNTS(counts) (counts), sizeof *(counts)

static inline MPI_Count rl_count_at(const void *counts, size_t width, int index)
{
    if (!counts)
        return 0;
    return width == sizeof(int) ? ((const int *)counts)[index] : ((const MPI_Count *)counts)[index];
}

static uint64_t rl_own_bytes(const rl_call *call, const void *counts, size_t width, MPI_Datatype type)
{
    return rl_bytes(rl_count_at(counts, width, call->on->rank), type);
}

static uint64_t rl_sum_bytes(int ranks, const void *counts, size_t width, MPI_Datatype type)
{
    MPI_Count sum = 0;
    for (int rank = 0; rank < ranks; rank++)
        sum += rl_count_at(counts, width, rank);
    return rl_bytes(sum, type);
}

static uint64_t rl_sum_mixed_bytes(int ranks, const void *counts, size_t width, const MPI_Datatype *types)
{
    uint64_t sum = 0;
    for (int rank = 0; types && rank < ranks; rank++)
        sum += rl_bytes(rl_count_at(counts, width, rank), types[rank]);
    return sum;
}
