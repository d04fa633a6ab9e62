/* Communicators. Each rank numbers its own, and notes the parent and a digest of the members: from these the reader
 * finds which numbers mean the same one, with no message sent for it. Peers are recorded as world ranks.
 * A window or a file counts as a communicator of its own. */

typedef struct {
    uint32_t number;
    int users; /* its handle, and the requests on it, which may outlive the handle */
    int rank, size, peers, is_inter;
    int sources, targets; /* its neighbours */
    int *world_ranks;     /* of the peers; NULL where they are the same */
} rl_communicator;

static rl_communicator rl_world = {.users = 1};
static rl_communicator rl_invalid = {.users = 1, .number = UINT32_MAX};
static rl_table rl_communicators, rl_windows, rl_files;
static uint32_t rl_last_number;

static int rl_threaded; /* whether MPI lets several threads call it at once */
static pthread_mutex_t rl_tables_lock = PTHREAD_MUTEX_INITIALIZER;

RL_HOT void rl_lock(void)
{
    if (rl_threaded)
        pthread_mutex_lock(&rl_tables_lock);
}

RL_HOT void rl_unlock(void)
{
    if (rl_threaded)
        pthread_mutex_unlock(&rl_tables_lock);
}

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

RL_HOT int32_t rl_world_rank(const rl_communicator *communicator, int peer)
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

static void rl_count_neighbours(rl_communicator *communicator, MPI_Comm handle)
{
    int topology = MPI_UNDEFINED, count = 0, weighted;
    PMPI_Topo_test(handle, &topology);
    if (topology == MPI_CART)
        PMPI_Cartdim_get(handle, &count), count *= 2;
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(handle, communicator->rank, &count);
    communicator->sources = communicator->targets = count;
    if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(handle, &communicator->sources, &communicator->targets, &weighted);
}

/* `alike` has the members of `handle`, which may be a window, a file, or still in the making by MPI_Comm_idup. */
RL_COLD rl_communicator *rl_define(rl_table *table, uintptr_t handle, MPI_Comm alike, const rl_communicator *parent)
{
    MPI_Group group;
    rl_communicator *made = alike == MPI_COMM_NULL || !alike ? NULL : calloc(1, sizeof *made);
    if (!made)
        return &rl_invalid;
    made->number = __atomic_add_fetch(&rl_last_number, 1, __ATOMIC_RELAXED);
    made->users = 1;
    PMPI_Comm_rank(alike, &made->rank);
    PMPI_Comm_size(alike, &made->size);
    PMPI_Comm_test_inter(alike, &made->is_inter);
    PMPI_Comm_group(alike, &group);
    uint64_t own = rl_adopt_peers(made, group), remote = 0;
    if (made->is_inter) {
        PMPI_Comm_remote_group(alike, &group);
        remote = rl_adopt_peers(made, group);
    } else {
        rl_count_neighbours(made, alike);
    }
    /* The digest is a sum, so that both sides of an intercommunicator agree. */
    rl_note("communicator\t%u\t%d\t%lld\t%d\t%d", made->number, parent ? (int)parent->number : RL_NOBODY,
            (long long)(own + remote), made->is_inter ? 1 + (own > remote) : 0, made->rank);
    rl_lock();
    rl_release(rl_find(table, handle));
    rl_put(table, handle, made);
    rl_unlock();
    return made;
}

static rl_communicator *rl_look_up(const rl_table *table, uintptr_t handle)
{
    rl_lock();
    rl_communicator *known = rl_find(table, handle);
    rl_unlock();
    return known ? known : &rl_invalid;
}

RL_HOT rl_communicator *rl_communicator_of(MPI_Comm handle)
{
    if (handle == MPI_COMM_WORLD)
        return &rl_world;
    rl_communicator *known = rl_look_up(&rl_communicators, (uintptr_t)handle);
    return known != &rl_invalid ? known : rl_define(&rl_communicators, (uintptr_t)handle, handle, NULL);
}

static void rl_forget(rl_table *table, uintptr_t handle)
{
    rl_lock();
    rl_release(rl_find(table, handle));
    rl_remove(table, handle);
    rl_unlock();
}
