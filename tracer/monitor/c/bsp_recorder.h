/* What the BSP library asks of the monitoring library, through MPI_Pcontrol. Programs may hold a copy of the BSP
 * library, so a change here needs another level. */
#define RL_BSP_PCONTROL 0x524c42

enum { RL_BSP_PLAIN, RL_BSP_MEETS, RL_BSP_PUTS, RL_BSP_GETS };

typedef struct {
    /* Between these two, no MPI call is recorded. `code` names the call, as in docs/records.md. */
    void (*enter)(unsigned code, const void *caller, int what, int peer, long bytes);
    void (*leave)(void);
    void (*take_part)(int processes);
    void (*flush)(void);
} rl_bsp_recorder;
