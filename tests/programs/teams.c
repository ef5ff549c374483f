// Starts a team through each of libgomp's entry points, in a region of that name. One of its two
// threads then sleeps for 50 ms. Prints each name with what its team has added up.
#include <mpi.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

typedef void (*Body)(void *);

#define LOOP Body body, void *data, unsigned threads, long first, long end, long step
void GOMP_parallel_start(Body body, void *data, unsigned threads);
void GOMP_parallel_sections(Body body, void *data, unsigned threads, unsigned count,
                            unsigned flags);
void GOMP_parallel_sections_start(Body body, void *data, unsigned threads, unsigned count);
void GOMP_parallel_loop_static(LOOP, long chunk, unsigned flags);
void GOMP_parallel_loop_dynamic(LOOP, long chunk, unsigned flags);
void GOMP_parallel_loop_guided(LOOP, long chunk, unsigned flags);
void GOMP_parallel_loop_nonmonotonic_dynamic(LOOP, long chunk, unsigned flags);
void GOMP_parallel_loop_nonmonotonic_guided(LOOP, long chunk, unsigned flags);
void GOMP_parallel_loop_runtime(LOOP, unsigned flags);
void GOMP_parallel_loop_nonmonotonic_runtime(LOOP, unsigned flags);
void GOMP_parallel_loop_maybe_nonmonotonic_runtime(LOOP, unsigned flags);
void GOMP_parallel_loop_static_start(LOOP, long chunk);
void GOMP_parallel_loop_dynamic_start(LOOP, long chunk);
void GOMP_parallel_loop_guided_start(LOOP, long chunk);
void GOMP_parallel_loop_runtime_start(LOOP);
void GOMP_parallel_end(void);
bool GOMP_loop_runtime_next(long *first, long *end);
void GOMP_loop_end_nowait(void);
unsigned GOMP_sections_next(void);
void GOMP_sections_end_nowait(void);

static atomic_long total;

static void pause_second_thread(void)
{
    usleep(omp_get_thread_num() == 1 ? 50000 : 0);
}

static void plain_body(void *sum)
{
    *(atomic_long *)sum += 5050 / omp_get_num_threads();
    pause_second_thread();
}

static void loop_body(void *sum)
{
    for (long first, end; GOMP_loop_runtime_next(&first, &end);)
        while (first < end)
            *(atomic_long *)sum += first++;
    GOMP_loop_end_nowait();
    pause_second_thread();
}

static void sections_body(void *sum)
{
    for (unsigned section; (section = GOMP_sections_next());)
        *(atomic_long *)sum += section;
    GOMP_sections_end_nowait();
    pause_second_thread();
}

static void nothing(void *unused)
{
    (void)unused;
}

static void nesting_body(void *sum)
{
    GOMP_parallel_start(nothing, NULL, 1);
    GOMP_parallel_end();
    plain_body(sum);
}

// The wait is at a barrier that can be cancelled.
static void parallel(void)
{
#pragma omp parallel num_threads(2)
    {
        plain_body(&total);
#pragma omp cancel parallel if (total < 0)
#pragma omp barrier
    }
}

static void parallel_reductions(void)
{
    long sum = 0;
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 2525;
        pause_second_thread();
    }
    total = sum;
}

static void teams_reg(void)
{
#pragma omp teams num_teams(1) thread_limit(2)
#pragma omp parallel num_threads(2)
    plain_body(&total);
}

#define REGION(name, ...)                                                                          \
    total = 0;                                                                                     \
    MPI_Pcontrol(1, "GOMP_" #name);                                                                \
    __VA_ARGS__;                                                                                   \
    MPI_Pcontrol(-1, "GOMP_" #name);                                                               \
    printf("GOMP_%s %ld\n", #name, total)
#define WHOLE(name, body, ...) REGION(name, GOMP_##name(body, &total, __VA_ARGS__))
#define SPLIT(name, body, ...)                                                                     \
    REGION(name, GOMP_##name(body, &total, __VA_ARGS__), body(&total), GOMP_parallel_end())

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    SPLIT(parallel_start, nesting_body, 2);
    REGION(parallel, parallel());
    REGION(parallel_reductions, parallel_reductions());
    REGION(teams_reg, teams_reg());
    WHOLE(parallel_sections, sections_body, 2, 100, 0);
    SPLIT(parallel_sections_start, sections_body, 2, 100);
    WHOLE(parallel_loop_static, loop_body, 2, 1, 101, 1, 7, 0);
    WHOLE(parallel_loop_dynamic, loop_body, 2, 1, 101, 1, 7, 0);
    WHOLE(parallel_loop_guided, loop_body, 2, 1, 101, 1, 7, 0);
    WHOLE(parallel_loop_nonmonotonic_dynamic, loop_body, 2, 1, 101, 1, 7, 0);
    WHOLE(parallel_loop_nonmonotonic_guided, loop_body, 2, 1, 101, 1, 7, 0);
    WHOLE(parallel_loop_runtime, loop_body, 2, 1, 101, 1, 0);
    WHOLE(parallel_loop_nonmonotonic_runtime, loop_body, 2, 1, 101, 1, 0);
    WHOLE(parallel_loop_maybe_nonmonotonic_runtime, loop_body, 2, 1, 101, 1, 0);
    SPLIT(parallel_loop_static_start, loop_body, 2, 1, 101, 1, 7);
    SPLIT(parallel_loop_dynamic_start, loop_body, 2, 1, 101, 1, 7);
    SPLIT(parallel_loop_guided_start, loop_body, 2, 1, 101, 1, 7);
    SPLIT(parallel_loop_runtime_start, loop_body, 2, 1, 101, 1);
    return MPI_Finalize();
}
