// OpenMP time for programs built with GCC. libgomp has no tool interface, so its entry points are
// wrapped. Only those whose caller can be told are exported; runtimes.h says how the rest are
// reached.
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "instrument/preload/runtimes.h"
#include "instrument/preload/teams.h"
#include "instrument/profile/routine.h"

// NOLINTBEGIN(bugprone-macro-parentheses): they are lists and types
// clang-format off
#define LIST(...) __VA_ARGS__

// Each kind of entry point has a result, parameters, arguments, and what to do around `next`.
#define TEAM(each, name, more, passed)                                                             \
    each(name, void, , (Body body, void *data, LIST more), (body, data, LIST passed),              \
         bool timed = team_open(&body); next(body, data, LIST passed); team_close(timed))
#define SPLIT_TEAM(each, name, more, passed)                                                       \
    each(name, void, , (Body body, void *data, LIST more), (body, data, LIST passed),              \
         team_open_split(&body); next(body, data, LIST passed))
#define TASKS(each, name, more, passed)                                                            \
    each(name, void, , (Body body, void *data, void *copy, long size, long align, LIST more),      \
         (body, data, copy, size, align, LIST passed),                                             \
         next(team_task_body(body), data, copy, size, align, LIST passed))
#define BARRIER(each, name)                                                                        \
    each(name, void, , (void), (), double begin = team_begin_wait(); next(); team_end_wait(begin))
#define CANCELLABLE_BARRIER(each, name)                                                            \
    each(name, bool, return, (void), (),                                                           \
         double begin = team_begin_wait(); bool cancelled = next(); team_end_wait(begin);          \
         return cancelled)

#define LOOP unsigned threads, long first, long end, long step
#define CHUNKED_LOOP(each, name)                                                                   \
    TEAM(each, name, (LOOP, long chunk, unsigned flags), (threads, first, end, step, chunk, flags))
#define RUNTIME_LOOP(each, name)                                                                   \
    TEAM(each, name, (LOOP, unsigned flags), (threads, first, end, step, flags))
#define SPLIT_LOOP(each, name)                                                                     \
    SPLIT_TEAM(each, name, (LOOP, long chunk), (threads, first, end, step, chunk))
#define TASK_LOOP(each, name)                                                                      \
    TASKS(each, name, (unsigned flags, unsigned long tasks, int priority, long first, long end, long step), \
          (flags, tasks, priority, first, end, step))

#define WITH_BODY(each)                                                                            \
    TEAM(each, GOMP_parallel, (unsigned threads, unsigned flags), (threads, flags))                \
    TEAM(each, GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags), (threads, count, flags)) \
    CHUNKED_LOOP(each, GOMP_parallel_loop_static)                                                  \
    CHUNKED_LOOP(each, GOMP_parallel_loop_dynamic)                                                 \
    CHUNKED_LOOP(each, GOMP_parallel_loop_guided)                                                  \
    CHUNKED_LOOP(each, GOMP_parallel_loop_nonmonotonic_dynamic)                                    \
    CHUNKED_LOOP(each, GOMP_parallel_loop_nonmonotonic_guided)                                     \
    RUNTIME_LOOP(each, GOMP_parallel_loop_runtime)                                                 \
    RUNTIME_LOOP(each, GOMP_parallel_loop_nonmonotonic_runtime)                                    \
    RUNTIME_LOOP(each, GOMP_parallel_loop_maybe_nonmonotonic_runtime)                              \
    each(GOMP_parallel_reductions, unsigned, return, (Body body, void *data, unsigned threads, unsigned flags), \
         (body, data, threads, flags),                                                             \
         bool timed = team_open(&body); unsigned members = next(body, data, threads, flags);       \
         team_close(timed); return members)                                                        \
    SPLIT_TEAM(each, GOMP_parallel_start, (unsigned threads), (threads))                           \
    SPLIT_TEAM(each, GOMP_parallel_sections_start, (unsigned threads, unsigned count), (threads, count)) \
    SPLIT_TEAM(each, GOMP_parallel_loop_runtime_start, (LOOP), (threads, first, end, step))        \
    SPLIT_LOOP(each, GOMP_parallel_loop_static_start)                                              \
    SPLIT_LOOP(each, GOMP_parallel_loop_dynamic_start)                                             \
    SPLIT_LOOP(each, GOMP_parallel_loop_guided_start)                                              \
    each(GOMP_teams_reg, void, , (Body body, void *data, unsigned teams, unsigned limit, unsigned flags), \
         (body, data, teams, limit, flags),                                                        \
         bool timed = league_open(); next(body, data, teams, limit, flags); league_close(timed))   \
    TASKS(each, GOMP_task, (bool deferred, unsigned flags, void **depend, int priority, void *detach), \
          (deferred, flags, depend, priority, detach))                                             \
    TASK_LOOP(each, GOMP_taskloop)                                                                 \
    TASK_LOOP(each, GOMP_taskloop_ull)

#define WITHOUT_BODY(each)                                                                         \
    each(GOMP_parallel_end, void, , (void), (), team_leave_split_body(); next(); team_close_split()) \
    BARRIER(each, GOMP_barrier)                                                                    \
    BARRIER(each, GOMP_loop_end)                                                                   \
    BARRIER(each, GOMP_sections_end)                                                               \
    CANCELLABLE_BARRIER(each, GOMP_barrier_cancel)                                                 \
    CANCELLABLE_BARRIER(each, GOMP_loop_end_cancel)                                                \
    CANCELLABLE_BARRIER(each, GOMP_sections_end_cancel)

// A wrapper leaves its target in `chosen`, for the one function that times the entry point.
static FAST_THREAD_LOCAL AnyFunction chosen;

#define WRAPPER(name, number, Result, give, parameters, arguments)                                 \
    static Result name##_##number parameters                                                       \
    {                                                                                              \
        chosen = name##_hook.targets[number];                                                      \
        give timed_##name arguments;                                                               \
    }
#define DEFINE(name, Result, give, parameters, arguments, timing)                                  \
    static Hook name##_hook;                                                                       \
    static Result timed_##name parameters                                                          \
    {                                                                                              \
        Result (*next) parameters = (Result (*) parameters)chosen;                                 \
        timing;                                                                                    \
    }                                                                                              \
    WRAPPER(name, 0, Result, give, parameters, arguments)                                          \
    WRAPPER(name, 1, Result, give, parameters, arguments)                                          \
    WRAPPER(name, 2, Result, give, parameters, arguments)                                          \
    WRAPPER(name, 3, Result, give, parameters, arguments)                                          \
    static Hook name##_hook = {#name, .wrappers = {(AnyFunction)name##_0, (AnyFunction)name##_1,   \
                                                   (AnyFunction)name##_2, (AnyFunction)name##_3}};
#define ADDRESS(name, ...) &name##_hook,
#define EXPORT(name, Result, give, parameters, arguments, timing)                                  \
    EXPORTED Result name parameters;                                                               \
    Result name parameters                                                                         \
    {                                                                                              \
        chosen = target_of(&name##_hook, body, __builtin_return_address(0));                       \
        give timed_##name arguments;                                                               \
    }

WITH_BODY(DEFINE)
WITHOUT_BODY(DEFINE)
static Hook *const HOOKS[] = {WITH_BODY(ADDRESS) WITHOUT_BODY(ADDRESS) NULL};
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

static void run_alone(Body body, void *data, unsigned threads, unsigned flags)
{
    (void)threads, (void)flags;
    body(data);
}

static AnyFunction target_of(const Hook *hook, Body body, const void *caller)
{
    AnyFunction target = runtimes_bind(HOOKS, hook, (uintptr_t)body, (uintptr_t)caller);
    if (target)
        return target;
    // A program that looks for a runtime by this name finds the profiler, and gets a team of one.
    if (hook == &GOMP_parallel_hook)
        return (AnyFunction)run_alone;
    fprintf(stderr, "gridmul: error: %s called %s, but has loaded no OpenMP runtime with it\n",
            program_invocation_short_name, hook->name);
    // The dynamic linker ends a program that calls a missing function with the same code.
    _exit(127);
}

WITH_BODY(EXPORT)

// The start of a region has redirected its end, unless the program calls both through pointers.
EXPORTED void GOMP_parallel_end(void);
void GOMP_parallel_end(void)
{
    chosen = target_of(&GOMP_parallel_end_hook, NULL, __builtin_return_address(0));
    timed_GOMP_parallel_end();
}
