/* Marks for Rankloom's trace. They do nothing in a run that is not traced, and -DRANKLOOM_OFF compiles them away. */
#ifndef RANKLOOM_H
#define RANKLOOM_H

#ifdef RANKLOOM_OFF

#define rankloom_step(n) ((void)sizeof(n))

#else

#include <mpi.h>

/* MPI ignores MPI_Pcontrol unless a tool listens, so a marked program needs no library of ours to link or run. */
#define RANKLOOM_PCONTROL_STEP 0x524c01

/* This thread is in step n from now until its next mark or MPI_Finalize. */
static __inline__ void rankloom_step(int n)
{
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started && !finished)
        MPI_Pcontrol(RANKLOOM_PCONTROL_STEP, n);
}

#endif
#endif
