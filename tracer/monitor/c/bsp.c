/* The calls of the BSP library, recorded in place of the MPI calls that it makes. */
#include "bsp_recorder.h"

static rl_call rl_bsp_call; /* BSPlib is for one thread */
static int rl_bsp_is_open;

static void rl_bsp_enter(unsigned code, const void *caller, int what, int peer, long bytes)
{
    unsigned class = what == RL_BSP_MEETS ? RL_CLASS_ALWAYS : RL_CLASS_ONE_SIDED;
    if (!rl_begin(&rl_bsp_call, (uint16_t)code, class, 0, (uintptr_t)caller))
        return;
    rl_bsp_is_open = 1;
    if (what == RL_BSP_MEETS)
        rl_meet(&rl_bsp_call);
    else if (what != RL_BSP_PLAIN && peer >= 0)
        rl_move(&rl_bsp_call, what == RL_BSP_PUTS ? RL_PUT : RL_GET, peer, (rl_data){(uint64_t)bytes, 0});
    rl_enter(&rl_bsp_call);
}

static void rl_bsp_leave(void)
{
    if (rl_bsp_is_open)
        rl_end(&rl_bsp_call, MPI_SUCCESS);
    rl_bsp_is_open = 0;
}

static void rl_bsp_take_part(int processes)
{
    rl_note("bsp\t%d", processes);
}

static void rl_serve_bsp(const rl_bsp_recorder **wanted)
{
    static const rl_bsp_recorder recorder = {rl_bsp_enter, rl_bsp_leave, rl_bsp_take_part, rl_flush};
    if (rl_world.size) {
        *wanted = &recorder;
        rl_bsp_take_part(rl_world.size);
    }
}
