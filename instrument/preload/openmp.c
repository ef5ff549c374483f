// OpenMP time for programs built with GCC. libgomp has no tool interface, so its entry points are
// wrapped: the region's body goes through a function that times each thread.
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "instrument/pmpi/call.h"
#include "instrument/profile/timekeeping.h"
#include "instrument/region.h"

typedef void (*Body)(void *);

typedef struct {
    Body body;
    void *data;
    bool timed;
    atomic_int members;
} Parallel;

// One region is timed at a time: those nested in it, or started beside it, are part of its time.
static atomic_flag timing = ATOMIC_FLAG_INIT;
static FAST_THREAD_LOCAL bool in_timed_team;

static AnyFunction libgomp_function(AnyFunction _Atomic *cache, const char *name)
{
    if (!*cache)
        *cache = next_definition(name);
    if (!*cache) {
        // A plug-in may have loaded libgomp where the search for the next definition cannot see.
        void *address = dlsym(dlopen("libgomp.so.1", RTLD_LAZY), name);
        AnyFunction function;
        memcpy(&function, &address, sizeof function);
        *cache = function;
    }
    return *cache;
}

static void run_member(void *context)
{
    Parallel *parallel = context;
    int member = parallel->members++;
    double begin = clock_now();
    in_timed_team = true;
    parallel->body(parallel->data);
    in_timed_team = false;
    parallel_work("parallel region", member, begin, clock_now());
}

static void open_parallel(Parallel *parallel, Body *body, void **data)
{
    *parallel = (Parallel){*body, *data, ledger.counting && !atomic_flag_test_and_set(&timing), 0};
    if (!parallel->timed)
        return;
    *body = run_member;
    *data = parallel;
    parallel_begin();
}

static void close_parallel(const Parallel *parallel)
{
    if (!parallel->timed)
        return;
    parallel_end();
    atomic_flag_clear(&timing);
}

#define LIST(...) __VA_ARGS__
#define WRAP_PARALLEL(name, parameters, arguments)                                                 \
    EXPORTED void name(Body body, void *data, LIST parameters);                                    \
    void name(Body body, void *data, LIST parameters)                                              \
    {                                                                                              \
        static AnyFunction _Atomic next;                                                           \
        Parallel parallel;                                                                         \
        open_parallel(&parallel, &body, &data);                                                    \
        ((void (*)(Body, void *, LIST parameters))libgomp_function(&next, #name))(body, data,      \
                                                                                  LIST arguments); \
        close_parallel(&parallel);                                                                 \
    }
#define WRAP_CHUNKED_LOOP(name)                                                                    \
    WRAP_PARALLEL(name,                                                                            \
                  (unsigned threads, long first, long end, long step, long chunk, unsigned flags), \
                  (threads, first, end, step, chunk, flags))
#define WRAP_RUNTIME_LOOP(name)                                                                    \
    WRAP_PARALLEL(name, (unsigned threads, long first, long end, long step, unsigned flags),       \
                  (threads, first, end, step, flags))

WRAP_PARALLEL(GOMP_parallel, (unsigned threads, unsigned flags), (threads, flags))
WRAP_PARALLEL(GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags),
              (threads, count, flags))
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_static)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_dynamic)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_guided)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_runtime)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

static void time_barrier(AnyFunction barrier)
{
    double begin = in_timed_team ? clock_now() : 0;
    barrier();
    if (in_timed_team)
        parallel_barrier_wait(clock_now() - begin);
}

#define WRAP_BARRIER(name)                                                                         \
    EXPORTED void name(void);                                                                      \
    void name(void)                                                                                \
    {                                                                                              \
        static AnyFunction _Atomic next;                                                           \
        time_barrier(libgomp_function(&next, #name));                                              \
    }

WRAP_BARRIER(GOMP_barrier)
WRAP_BARRIER(GOMP_loop_end)
WRAP_BARRIER(GOMP_sections_end)
