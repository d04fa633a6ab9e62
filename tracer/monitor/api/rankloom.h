/* Regions, marks and counters for Rankloom's trace. They do nothing in a run that is not traced, and -DRANKLOOM_OFF
 * compiles them away. Names that end in an underscore are private.
 *
 *   rankloom_begin(name)                 this thread enters a region; regions nest
 *   rankloom_end()                       it leaves the innermost one
 *   rankloom_mark(name)                  something happens now
 *   rankloom_counter(name, value, unit)  a quantity has this value now; the unit may be ""
 *   rankloom_step(n)                     it is in step n of a drawing until its next step; that ends its regions
 */
#ifndef RANKLOOM_H
#define RANKLOOM_H

#ifdef RANKLOOM_OFF

#define rankloom_begin(name) ((void)sizeof(name))
#define rankloom_end() ((void)0)
#define rankloom_mark(name) ((void)sizeof(name))
#define rankloom_counter(name, value, unit) ((void)sizeof(name), (void)sizeof(value), (void)sizeof(unit))
#define rankloom_step(n) ((void)sizeof(n))

#else

#include <mpi.h>

/* MPI ignores MPI_Pcontrol unless a tool listens, so a marked program needs no library of ours to link or run. */
#define RANKLOOM_PCONTROL_ 0x524c01

enum { RANKLOOM_STEP_, RANKLOOM_BEGIN_, RANKLOOM_END_, RANKLOOM_MARK_, RANKLOOM_COUNTER_ };

static __inline__ void rankloom_tell_(int what, const char *name, double value, const char *unit)
{
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started && !finished)
        MPI_Pcontrol(RANKLOOM_PCONTROL_, what, name, value, unit);
}

#define rankloom_begin(name) rankloom_tell_(RANKLOOM_BEGIN_, name, 0, "")
#define rankloom_end() rankloom_tell_(RANKLOOM_END_, "", 0, "")
#define rankloom_mark(name) rankloom_tell_(RANKLOOM_MARK_, name, 0, "")
#define rankloom_counter(name, value, unit) rankloom_tell_(RANKLOOM_COUNTER_, name, (double)(value), unit)
#define rankloom_step(n) rankloom_tell_(RANKLOOM_STEP_, "", n, "")

#endif
#endif
