/* Communicators. Each rank numbers its own, and records the parent and a digest of the members: from these the reader
 * finds which numbers mean the same one, with no message sent for it. Peers are recorded as world ranks. */

struct rl_communicator {
    uint32_t number;
    int users; /* its handle, and the requests on it, which may outlive the handle */
    int rank, size, peers, is_inter;
    uint64_t digest;
    int *world_ranks; /* of the peers; NULL where they are the same */
};

static rl_communicator rl_world = {.users = 1};
static rl_communicator rl_invalid = {.users = 1, .number = UINT32_MAX};
static rl_table rl_communicators;
static uint32_t rl_last_number;

static inline rl_communicator *rl_hold(rl_communicator *communicator)
{
    if (communicator != &rl_world)
        __atomic_add_fetch(&communicator->users, 1, __ATOMIC_RELAXED);
    return communicator;
}

static inline void rl_release(rl_communicator *communicator)
{
    if (communicator && communicator != &rl_world && !__atomic_sub_fetch(&communicator->users, 1, __ATOMIC_ACQ_REL)) {
        free(communicator->world_ranks);
        free(communicator);
    }
}

static inline int32_t rl_world_rank(const rl_communicator *communicator, int peer)
{
    if (peer < 0 || peer >= communicator->peers)
        return peer == MPI_ANY_SOURCE ? RL_ANY : RL_NOBODY;
    return communicator->world_ranks ? communicator->world_ranks[peer] : peer;
}

/* Makes the group's members the peers, frees the group, and returns their digest. */
static uint64_t rl_adopt_peers(rl_communicator *communicator, MPI_Group group)
{
    MPI_Group world;
    uint64_t digest = UINT64_C(0xcbf29ce484222325);
    PMPI_Group_size(group, &communicator->peers);
    free(communicator->world_ranks);
    int *own = calloc((size_t)communicator->peers, sizeof *own);
    int *ranks = communicator->world_ranks = calloc((size_t)communicator->peers, sizeof *ranks);
    if (!own || !ranks)
        communicator->peers = 0;
    for (int rank = 0; rank < communicator->peers; rank++)
        own[rank] = rank;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(group, communicator->peers, own, world, ranks);
    for (int rank = 0; rank < communicator->peers; rank++) {
        if (ranks[rank] == MPI_UNDEFINED)
            ranks[rank] = RL_NOBODY;
        digest = (digest ^ (uint32_t)ranks[rank]) * UINT64_C(0x9e3779b97f4a7c15);
        digest ^= digest >> 29;
    }
    PMPI_Group_free(&world);
    PMPI_Group_free(&group);
    free(own);
    return digest;
}

/* `alike` has the members of `handle`, which cannot be asked yet when MPI_Comm_idup is making it. */
static rl_communicator *rl_define(rl_stream *stream, MPI_Comm handle, MPI_Comm alike, const rl_communicator *parent)
{
    MPI_Group group;
    rl_communicator *made = handle == MPI_COMM_NULL || !handle ? NULL : calloc(1, sizeof *made);
    if (!made)
        return &rl_invalid;
    made->number = __atomic_add_fetch(&rl_last_number, 1, __ATOMIC_RELAXED);
    made->users = 1;
    PMPI_Comm_rank(alike, &made->rank);
    PMPI_Comm_size(alike, &made->size);
    PMPI_Comm_test_inter(alike, &made->is_inter);
    PMPI_Comm_group(alike, &group);
    made->digest = rl_adopt_peers(made, group);
    if (made->is_inter) {
        PMPI_Comm_remote_group(alike, &group);
        made->digest += rl_adopt_peers(made, group); /* a sum, so that both sides agree */
    }
    rl_put(&rl_communicators, (rl_entry){.handle = (uintptr_t)handle, .communicator = made});
    rl_append(stream, (rl_record){.time = rl_now(stream), .value = made->digest, .communicator = made->number,
                                  .peer = parent ? (int32_t)parent->number : RL_NOBODY, .kind = RL_COMMUNICATOR});
    return made;
}

static inline rl_communicator *rl_communicator_of(rl_stream *stream, MPI_Comm handle)
{
    if (handle == MPI_COMM_WORLD)
        return &rl_world;
    rl_communicator *known = rl_find(&rl_communicators, (uintptr_t)handle).communicator;
    return known ? known : rl_define(stream, handle, handle, NULL);
}

static void rl_forget_communicator(const MPI_Comm *handle)
{
    if (handle)
        rl_release(rl_take(&rl_communicators, (uintptr_t)*handle).communicator);
}
