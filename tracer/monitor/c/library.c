/* The library is one translation unit, so that the hot path is inlined and only MPI's names and the marks are exported. */
#define _GNU_SOURCE

#include "core.h"
#include "port_posix.c"

#include <mpi.h>

#include "handles.c"
#include "communicators.c"
#include "calls.c"
#include "requests.c"
#include "collectives.c"
#include "lifetime.c"
#include "wrappers.c"
