// Programs that the drop-in could disturb. Each checks itself, and exits with 9 if it was.
// Usage: guest threads single|multiple RANKS_IN_A_GRID | masks CPUS | least_work
#include <dirent.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/scalapack.h"

void pdpotrf_(const char *uplo, const int *n, double *a, const int *ia, const int *ja,
              const int *desca, int *info, size_t length);
void psstedc_(const char *compz, const int *n, float *d, float *e, float *q, const int *iq,
              const int *jq, const int *descq, float *work, const int *lwork, int *iwork,
              const int *liwork, int *info, size_t length);

enum { BLOCK = 32, WORKERS = 2 };
static const int ONE = 1, ZERO = 0, SIDE = BLOCK;
static atomic_int failures;
static int rank, ranks;

typedef struct {
    int context, n, rounds;
} Task;

// A grid of one row, from the ranks around this one.
static int grid_of(int size)
{
    int mine = -1;
    for (int first = 0; first < ranks; first += size) {
        int context;
        Cblacs_get(0, 0, &context);
        Cblacs_gridmap(&context, (int[]){first, first + 1}, 1, 1, size);
        mine = context >= 0 ? context : mine;
    }
    return mine;
}

// L is lower triangular and full of n, so L L^T is n^2 (min(i, j) + 1), and every step is exact.
static void *multiply_and_factor(void *data)
{
    const Task *task = data;
    int n = task->n, rows, cols, row, col, info;
    Cblacs_gridinfo(task->context, &rows, &cols, &row, &col);
    int width = numroc_(&n, &SIDE, &col, &ZERO, &cols);
    int descriptor[] = {1, task->context, n, n, BLOCK, BLOCK, 0, 0, n};
    double *l = calloc(2 * (size_t)n * (size_t)width, sizeof *l),
           *c = l + (size_t)n * (size_t)width;
    for (int round = 0; round < task->rounds; round++) {
        for (int at = 0; at < n * width; at++)
            l[at] = at % n >= (at / n / BLOCK * cols + col) * BLOCK + at / n % BLOCK ? n : 0;
        pdgemm_("N", "T", &n, &n, &n, &(double){1}, l, &ONE, &ONE, descriptor, l, &ONE, &ONE,
                descriptor, &(double){0}, c, &ONE, &ONE, descriptor);
        pdpotrf_("L", &n, c, &ONE, &ONE, descriptor, &info, 1);
        for (int at = 0; at < n * width; at++)
            failures += info != 0 || (l[at] != 0 && fabs(c[at] - n) > 1e-6);
    }
    free(l);
    return NULL;
}

// The main thread has used both grids before. Each rank starts its threads in another order.
static void call_from_threads(int grid_size)
{
    Task tasks[WORKERS];
    pthread_t other;
    for (int worker = 0; worker < WORKERS; worker++) {
        tasks[worker] = (Task){grid_of(grid_size), 256 + 64 * worker, 1};
        multiply_and_factor(&tasks[worker]);
        tasks[worker].rounds = 25;
    }
    pthread_create(&other, NULL, multiply_and_factor, &tasks[rank % 2]);
    multiply_and_factor(&tasks[1 - rank % 2]);
    pthread_join(other, NULL);
}

// The launcher leaves ranks unbound, so every thread must still have as many CPUs as it is told.
static void keep_masks(int cpus)
{
    multiply_and_factor(&(Task){grid_of(ranks), 400, 1});
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        cpu_set_t mask;
        failures +=
            sched_getaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof mask, &mask) != 0 ||
            CPU_COUNT(&mask) != cpus;
    }
    failures += !threads || closedir(threads) != 0;
}

// The least length of this work array is past 2^24, and the nearest float is larger.
static void give_least_work(void)
{
    int n = 5798, context = grid_of(2), rows, cols, row, col, info;
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    int width = numroc_(&n, &SIDE, &col, &ZERO, &cols), length = 6 * n + 2 * n * width;
    int descriptor[] = {1, context, n, n, BLOCK, BLOCK, 0, 0, n}, integers = 7 * n + 18;
    float *d = calloc(2 * (size_t)n + 1 + (size_t)n * (size_t)width + (size_t)length, sizeof *d);
    float *e = d + n, *q = e + n, *work = q + (size_t)n * (size_t)width;
    int *iwork = calloc((size_t)integers, sizeof *iwork);
    for (int i = 0; i < n; i++)
        d[i] = (float)(n - i);
    psstedc_("I", &n, d, e, q, &ONE, &ONE, descriptor, work, &length, iwork, &integers, &info, 1);
    failures += info != 0 || d[0] != 1;
    free(d);
    free(iwork);
}

int main(int argc, char **argv)
{
    int level, wanted = argc > 2 && strcmp(argv[2], "multiple") == 0 ? MPI_THREAD_MULTIPLE
                                                                     : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, wanted, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc > 3 && strcmp(argv[1], "threads") == 0)
        call_from_threads((int)strtol(argv[3], NULL, 10));
    else if (argc > 2 && strcmp(argv[1], "masks") == 0)
        keep_masks((int)strtol(argv[2], NULL, 10));
    else
        give_least_work();
    MPI_Finalize();
    return failures > 0 ? 9 : 0;
}
