/* The two ways in which a run may be told to differ from a free one: synchronous sends, and replayed wildcards. */

typedef struct rl_choice {
    struct rl_choice *next; /* with the same tag */
    int source;             /* a world rank, or negative to leave it open */
} rl_choice;

static int rl_strict;
static rl_table rl_choices; /* by the tag that is asked for; the value is the last one taken, or a blank first one */

static void rl_read_choices(const char *folder)
{
    char path[RL_PATH];
    rl_table lasts = {0};
    snprintf(path, sizeof path, "%s/%d", folder, rl_world.rank);
    FILE *file = fopen(path, "r");
    for (int tag, source; file && fscanf(file, "%d %d", &tag, &source) == 2;) {
        uintptr_t key = (uintptr_t)(tag < 0 ? -1 : tag);
        rl_choice *last = rl_find(&lasts, key), *choice = calloc(1, sizeof *choice);
        if (!last && (last = calloc(1, sizeof *last)))
            rl_put(&rl_choices, key, last);
        if (!last || !choice)
            break;
        choice->source = source;
        rl_put(&lasts, key, last->next = choice);
    }
    free(lasts.slots);
    if (file)
        fclose(file);
}

static void rl_prepare_steering(void)
{
    const char *strict = getenv("RANKLOOM_STRICT"), *replay = getenv("RANKLOOM_REPLAY");
    rl_strict = strict && *strict;
    if (replay && *replay)
        rl_read_choices(replay);
}

RL_COLD int rl_next_choice(const rl_communicator *on, int tag, int takes)
{
    uintptr_t key = (uintptr_t)(tag == MPI_ANY_TAG ? -1 : tag);
    rl_lock();
    rl_choice *last = rl_find(&rl_choices, key), *choice = last ? last->next : NULL;
    if (choice && takes)
        rl_put(&rl_choices, key, choice);
    rl_unlock();
    for (int peer = 0; choice && choice->source >= 0 && peer < on->peers; peer++)
        if (rl_world_rank(on, peer) == choice->source)
            return peer;
    return MPI_ANY_SOURCE;
}

/* The source to give MPI. A poll `takes` its choice only once it has found the message. */
RL_HOT int rl_replayed(const rl_call *call, int source, int tag, int takes)
{
    return RL_RARELY(source == MPI_ANY_SOURCE && rl_choices.count) ? rl_next_choice(call->on, tag, takes) : source;
}
