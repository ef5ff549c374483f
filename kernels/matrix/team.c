#include "kernels/matrix/team.h"

#include <ctype.h>
#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/region.h"
#include "kernels/matrix/cores.h"

enum { BYTES_WORTH_A_THREAD = 64 << 10, MOST_THREADS = 1024 };

static _Thread_local fenv_t programs_environment;
static _Thread_local bool holds_traps;

void traps_hold(void)
{
    feholdexcept(&programs_environment);
    holds_traps = true;
}

void traps_restore(void)
{
    fesetenv(&programs_environment);
    holds_traps = false;
}

static void run_timed(const char *name, TeamTask task, void *context, int thread, int threads)
{
    double begin = clock_now();
    task(context, thread, threads);
    parallel_work(name, thread, begin, clock_now());
}

static void run_on_threads(const char *name, int threads, TeamTask task, void *context)
{
    // OpenMP may create threads here. They inherit this thread's traps, and later serve the
    // program.
    fenv_t ours;
    fegetenv(&ours);
    if (holds_traps)
        fesetenv(&programs_environment);
#pragma omp parallel num_threads(threads)
    {
        fenv_t environment;
        feholdexcept(&environment);
        run_timed(name, task, context, omp_get_thread_num(), omp_get_num_threads());
        fesetenv(&environment);
    }
    fesetenv(&ours);
}

void team_run(const char *name, int threads, TeamTask task, void *context)
{
    parallel_begin();
    if (threads == 1)
        run_timed(name, task, context, 0, 1);
    else
        run_on_threads(name, threads, task, context);
    parallel_end();
}

int team_size_for(int64_t bytes, int threads)
{
    // All or one: libgomp ends and restarts threads whenever a team's size changes otherwise.
    return bytes >= 2 * (int64_t)BYTES_WORTH_A_THREAD ? threads : 1;
}

static void note_size(void *size, int thread, int threads)
{
    if (thread == 0)
        *(int *)size = threads;
}

int team_size_granted(int threads)
{
    int granted = 1;
    team_run("start", threads, note_size, &granted);
    return granted;
}

// OMP_STACKSIZE is a number and one of B, K, M and G, where K is the default. 0 when it is unset.
static size_t openmp_stack_bytes(void)
{
    static const char UNITS[] = "BKMG";
    const char *text = getenv("OMP_STACKSIZE") ? getenv("OMP_STACKSIZE") : getenv("GOMP_STACKSIZE");
    char *end;
    size_t count = strtoull(text ? text : "", &end, 10);
    end += strspn(end, " \t");
    const char *unit = *end ? strchr(UNITS, toupper((unsigned char)*end)) : &UNITS[1];
    return unit ? count << 10 * (unit - UNITS) : 0;
}

static void *pass_gate(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

// Counts the calling thread, and the threads with OpenMP's stack size that can live at once.
static int count_possible_threads(int wanted)
{
    pthread_t others[MOST_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t attributes;
    int count = 0;
    pthread_attr_init(&attributes);
    if (openmp_stack_bytes() > 0)
        pthread_attr_setstacksize(&attributes, openmp_stack_bytes());
    pthread_mutex_lock(&gate);
    while (count + 1 < wanted && count + 1 < MOST_THREADS &&
           pthread_create(&others[count], &attributes, pass_gate, &gate) == 0)
        count++;
    pthread_mutex_unlock(&gate);
    for (int other = 0; other < count; other++)
        pthread_join(others[other], NULL);
    pthread_attr_destroy(&attributes);
    return count + 1;
}

typedef cpu_set_t CpuMask[MOST_CPUS / CPU_SETSIZE];

static void take_mask(void *mask, int thread, int threads)
{
    (void)thread, (void)threads;
    sched_setaffinity(0, sizeof(CpuMask), mask);
}

// Under OMP_PROC_BIND, OpenMP pins a thread that starts its first team, and every rank's threads to
// the same places. A calling thread that is not pinned yet belongs to a program that does not use
// OpenMP there, so it keeps its mask, and its team gets the same one.
static void start_threads(int threads)
{
    CpuMask mask;
    bool is_free = sched_getaffinity(0, sizeof mask, mask) == 0 &&
                   omp_get_proc_bind() != omp_proc_bind_false &&
                   CPU_COUNT_S(sizeof mask, mask) > omp_get_place_num_procs(omp_get_place_num());
    if (is_free)
        team_run("start", threads, take_mask, mask);
    else
        team_size_granted(threads);
}

int team_start(int threads)
{
    // OpenMP keeps the threads of a calling thread's last team, so they need no room again.
    static _Thread_local int started = 1;
    if (threads > started) {
        started += count_possible_threads(threads - started + 1) - 1;
        start_threads(started);
    }
    return threads < started ? threads : started;
}
