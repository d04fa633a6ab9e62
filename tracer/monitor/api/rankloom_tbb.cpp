// Link this file into a program that uses oneTBB. Its threads then appear in Rankloom's trace, and there are no more of
// them than OMP_NUM_THREADS says, which is how Rankloom and the schedulers tell a rank its share of the cores.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <cstdlib>
#include <tbb/global_control.h>
#include <tbb/task_scheduler_observer.h>

#include "rankloom.h"

namespace {

struct Observer : tbb::task_scheduler_observer {
    Observer()
    {
        const char *wanted = std::getenv("OMP_NUM_THREADS");
        if (wanted && std::atoi(wanted) > 0)
            limit = new tbb::global_control(tbb::global_control::max_allowed_parallelism, std::atoi(wanted));
        observe(true);
    }

    void on_scheduler_entry(bool is_worker) override
    {
        if (is_worker)
            rankloom_begin("TBB arena");
    }

    void on_scheduler_exit(bool is_worker) override
    {
        if (is_worker)
            rankloom_end();
    }

    tbb::global_control *limit = nullptr;
};

// Never destroyed: TBB's threads may still come and go while the program exits.
__attribute__((unused)) Observer *const observer = new Observer;

} // namespace
