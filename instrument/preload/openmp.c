// OpenMP time for programs built with GCC. libgomp has no tool interface, so its entry points are
// wrapped: the region's body goes through a function that times each thread.
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "instrument/pmpi/routine.h"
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
// A member counts as waiting at a barrier, and once it has left the region's body.
static FAST_THREAD_LOCAL enum { NO_MEMBER, WORKING, WAITING } member_state;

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
    member_state = WORKING;
    parallel->body(parallel->data);
    member_state = WAITING;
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
    member_state = NO_MEMBER;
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
    if (member_state != WORKING) {
        barrier();
        return;
    }
    double begin = clock_now();
    member_state = WAITING;
    barrier();
    member_state = WORKING;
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

// Waiting members run tasks. libgomp copies a task's data and writes into it, so that cannot carry
// the real body; each body gets a function of its own instead.
enum { TASK_BODIES = 256 };
static _Atomic Body task_bodies[TASK_BODIES];

__attribute__((noinline)) static void run_task(void *data, int number)
{
    if (member_state != WAITING || !parallel_is_open()) {
        task_bodies[number](data);
        return;
    }
    double begin = clock_now();
    member_state = WORKING;
    task_bodies[number](data);
    member_state = WAITING;
    parallel_task(begin, clock_now());
}

// clang-format off
#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define SIXTY_FOUR(each, n) SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define ALL_BODIES(each) SIXTY_FOUR(each, 0) SIXTY_FOUR(each, 1) SIXTY_FOUR(each, 2) SIXTY_FOUR(each, 3)
#define BODY_NUMBER(n) BODY_##n,
#define BODY_FUNCTION(n) static void run_task_##n(void *data) { run_task(data, BODY_##n); }
#define BODY_NAME(n) run_task_##n,
enum { ALL_BODIES(BODY_NUMBER) };
ALL_BODIES(BODY_FUNCTION)
static const Body TIMED_BODIES[TASK_BODIES] = {ALL_BODIES(BODY_NAME)};
// clang-format on

static Body timed_body(Body body)
{
    for (uintptr_t tries = 0; tries < TASK_BODIES && member_state == WORKING; tries++) {
        uintptr_t number = ((uintptr_t)body / 16 + tries) % TASK_BODIES;
        Body holder = task_bodies[number];
        if (holder == body ||
            (!holder && atomic_compare_exchange_strong(&task_bodies[number], &holder, body)))
            return TIMED_BODIES[number];
    }
    return body;
}

#define WRAP_TASKS(name, parameters, arguments)                                                    \
    EXPORTED void name(Body body, void *data, void *copy, long size, long align, LIST parameters); \
    void name(Body body, void *data, void *copy, long size, long align, LIST parameters)           \
    {                                                                                              \
        static AnyFunction _Atomic next;                                                           \
        ((void (*)(Body, void *, void *, long, long, LIST parameters))libgomp_function(            \
            &next, #name))(timed_body(body), data, copy, size, align, LIST arguments);             \
    }
#define WRAP_TASK_LOOP(name)                                                                       \
    WRAP_TASKS(                                                                                    \
        name,                                                                                      \
        (unsigned flags, unsigned long tasks, int priority, long first, long end, long step),      \
        (flags, tasks, priority, first, end, step))

WRAP_TASKS(GOMP_task, (bool deferred, unsigned flags, void **depend, int priority, void *detach),
           (deferred, flags, depend, priority, detach))
WRAP_TASK_LOOP(GOMP_taskloop)
WRAP_TASK_LOOP(GOMP_taskloop_ull)
