#include "kernels/matrix/team.h"

#include <fenv.h>
#include <omp.h>

#include "instrument/region.h"

enum { BYTES_WORTH_A_THREAD = 64 << 10 };

static void run_timed(const char *name, TeamTask task, void *context, int thread, int threads)
{
    double begin = clock_now();
    task(context, thread, threads);
    parallel_work(name, thread, begin, clock_now());
}

void team_run(const char *name, int threads, TeamTask task, void *context)
{
    parallel_begin();
    if (threads == 1) {
        run_timed(name, task, context, 0, 1);
    } else {
#pragma omp parallel num_threads(threads)
        {
            // A calling program may have its threads trap on NaN, or look at their flags.
            fenv_t environment;
            feholdexcept(&environment);
            run_timed(name, task, context, omp_get_thread_num(), omp_get_num_threads());
            fesetenv(&environment);
        }
    }
    parallel_end();
}

int team_size_for(int64_t bytes, int threads)
{
    // All or one: libgomp ends and restarts threads whenever a team's size changes otherwise.
    return bytes >= 2 * (int64_t)BYTES_WORTH_A_THREAD ? threads : 1;
}

int team_size_granted(int threads)
{
    int granted = 1;
    omp_set_dynamic(0);
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == 0)
        granted = omp_get_num_threads();
    return granted;
}
