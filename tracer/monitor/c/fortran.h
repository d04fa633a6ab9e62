/* What the Fortran entries, which are compiled on their own, share with the rest of the library. */

typedef struct {
    uintptr_t caller;    /* of the Fortran call that this thread is in; 0 outside one */
    const char *handles; /* the program's own request or array of them, of which MPI's bindings pass on a copy */
    unsigned depth;
} rl_fortran_call;

typedef struct {
    void (*binding)(void); /* MPI's own procedure; NULL until the first call */
    const char *names;     /* those that it may have, each ended by a space */
} rl_fortran_entry;

#pragma GCC visibility push(hidden)
void (*rl_enter_fortran(rl_fortran_entry *entry, void *caller, void *handles))(void);
void rl_leave_fortran(void);
#pragma GCC visibility pop
