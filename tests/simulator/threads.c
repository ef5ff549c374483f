// As much of libgomp as plain parallel regions and barriers need. Each thread is a task.
#include "tests/simulator/simulator.h"

#include <omp.h>
#include <stdlib.h>

void GOMP_barrier(void);
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

static const double BARRIER = 1e-6;

typedef struct Team {
    void (*body)(void *);
    void *data;
    int size, arrived;
    Request *waiting[1024];
} Team;

int omp_get_max_threads(void)
{
    const char *given = getenv("OMP_NUM_THREADS");
    return given ? (int)strtol(given, NULL, 10) : 1;
}
int omp_get_num_threads(void)
{
    return self && self->team ? self->team->size : 1;
}
int omp_get_thread_num(void)
{
    return self ? self->thread : 0;
}
// OpenBLAS's threads spin without calling anything, so it is told to start none.
int omp_in_parallel(void)
{
    return 1;
}

void GOMP_barrier(void)
{
    PAUSED;
    Team *team = self->team;
    if (!team || team->size == 1)
        return;
    Request mine = {.rank = self->rank};
    synchronize();
    team->waiting[team->arrived++] = &mine;
    if (team->arrived == team->size)
        while (team->arrived)
            complete(team->waiting[--team->arrived], self->clock + BARRIER);
    await(&mine);
}

static void work(void *team)
{
    resume_clock(&(int){1});
    ((Team *)team)->body(((Team *)team)->data);
    pause_clock();
    GOMP_barrier();
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
{
    PAUSED;
    Team team, *outer = self->team;
    int number = self->thread;
    team.body = body, team.data = data, team.arrived = 0;
    team.size = outer ? 1 : threads ? (int)threads : omp_get_max_threads();
    self->clock += team.size > 1 ? BARRIER : 0;
    for (int thread = 1; thread < team.size; thread++) {
        Task *task = spawn(work, &team);
        task->team = &team, task->thread = thread;
    }
    self->team = &team, self->thread = 0;
    work(&team);
    self->team = outer, self->thread = number;
}
