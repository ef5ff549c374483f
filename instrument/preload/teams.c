#include "instrument/preload/teams.h"

#include <stdatomic.h>

#include "instrument/profile/routine.h"
#include "instrument/profile/timekeeping.h"
#include "instrument/region.h"

// One region is timed at a time: those nested in it, or started beside it, are part of its time.
static atomic_flag timing = ATOMIC_FLAG_INIT;
static Body timed_body;
static atomic_int members;
static double split_begin;

// A member counts as waiting at a barrier, and once it has left the region's body.
static FAST_THREAD_LOCAL enum { NO_MEMBER, WORKING, WAITING } member_state;
// How deep this thread is in split regions, counted from the timed one.
static FAST_THREAD_LOCAL int split_depth;
static FAST_THREAD_LOCAL enum { NO_LEAGUE, IN_LEAGUE, IN_TEAM_OF_LEAGUE } league_state;

static void finish_share(int member, double begin)
{
    member_state = WAITING;
    parallel_work("parallel region", member, begin, clock_now());
}

static void run_member(void *data)
{
    int member = members++;
    double begin = clock_now();
    member_state = WORKING;
    timed_body(data);
    finish_share(member, begin);
}

static bool start_timing(void)
{
    if (!ledger.counting || atomic_flag_test_and_set(&timing))
        return false;
    parallel_begin();
    return true;
}

// A child that was forked inside the region must not wait for the ledger's lock.
static void stop_timing(void)
{
    if (ledger.counting)
        parallel_end();
    atomic_flag_clear(&timing);
}

bool team_open(Body *body)
{
    if (league_state == IN_LEAGUE && ledger.counting) {
        league_state = IN_TEAM_OF_LEAGUE;
        parallel_end();
        parallel_begin();
    } else if (!start_timing()) {
        return false;
    }
    members = 0;
    timed_body = *body;
    *body = run_member;
    return true;
}

void team_close(bool timed)
{
    if (!timed)
        return;
    member_state = NO_MEMBER;
    if (league_state != IN_TEAM_OF_LEAGUE) {
        stop_timing();
        return;
    }
    league_state = IN_LEAGUE;
    parallel_end();
    parallel_begin();
}

void team_open_split(Body *body)
{
    if (split_depth > 0) {
        split_depth++;
    } else if (team_open(body)) {
        split_depth = 1;
        members = 1;
        split_begin = clock_now();
        member_state = WORKING;
    }
}

void team_leave_split_body(void)
{
    if (split_depth == 1)
        finish_share(0, split_begin);
}

void team_close_split(void)
{
    team_close(split_depth > 0 && --split_depth == 0);
}

bool league_open(void)
{
    bool timed = start_timing();
    if (timed)
        league_state = IN_LEAGUE;
    return timed;
}

void league_close(bool timed)
{
    if (!timed)
        return;
    league_state = NO_LEAGUE;
    stop_timing();
}

double team_begin_wait(void)
{
    if (member_state != WORKING)
        return 0;
    member_state = WAITING;
    return clock_now();
}

void team_end_wait(double begin)
{
    if (begin == 0)
        return;
    member_state = WORKING;
    parallel_barrier_wait(clock_now() - begin);
}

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

Body team_task_body(Body body)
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
