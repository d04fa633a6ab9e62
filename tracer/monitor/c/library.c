/* The library is one translation unit, so that the hot path is inlined and only MPI's names and the marks are exported. */
#define _GNU_SOURCE

#include "core.h"
#include "port_posix.c"
#include "strangers.c"
#include "helper.c"
#include "handles.c"
#include "names.c"
#include "python_sites.c"

#include <mpi.h>

#include "classes.h"
#include "cores.c"
#include "communicators.c"
#include "datatypes.c"
#include "fortran.c"
#include "calls.c"
#include "requests.c"
#include "collectives.c"
#include "steering.c"
#include "bsp.c"
#include "marks.c"
#include "clocks.c"
#include "lifetime.c"
#include "probes.c"
#include "wrappers.c"
