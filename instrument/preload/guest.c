#include "instrument/preload/guest.h"

#include <errno.h>

FAST_THREAD_LOCAL bool on_main_thread;

Visit visit_begin(void)
{
    static const Callee PROFILER = {.name = "the profiler"};
    Visit visit = {call_in_progress.routine, .error = errno};
    call_in_progress.routine = &PROFILER;
    feholdexcept(&visit.arithmetic);
    fesetenv(FE_DFL_ENV);
    visit.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    return visit;
}

void visit_end(const Visit *visit)
{
    freelocale(uselocale(visit->locale));
    fesetenv(&visit->arithmetic);
    call_in_progress.routine = visit->routine;
    errno = visit->error;
}
