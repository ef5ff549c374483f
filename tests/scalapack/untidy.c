// ScaLAPACK programs that treat their grids carelessly. Each prints the same with and without the
// drop-in. Usage: untidy random SEED | orders | gather | pending | hoard | slow_rank
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/bench/scalapack.h"

enum { BLOCK = 16, MOST_RANKS = 8, MOST_GRIDS = 12 };
static int rank, ranks;
static double checksum;

static int below(uint64_t *state, int limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (uint64_t)limit);
}

static int grid_of(int rows, int cols, const int *members)
{
    int context;
    Cblacs_get(0, 0, &context);
    Cblacs_gridmap(&context, members, rows, rows, cols);
    return context;
}

// The entries are small whole numbers, so every order of summation gives the same product.
static void multiply(int context, int n)
{
    static const int ONE = 1, ZERO = 0, SIDE = BLOCK;
    int rows, cols, row, col;
    if (context < 0)
        return;
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    int height = numroc_(&n, &SIDE, &row, &ZERO, &rows),
        width = numroc_(&n, &SIDE, &col, &ZERO, &cols);
    int descriptor[] = {1, context, n, n, BLOCK, BLOCK, 0, 0, height > 0 ? height : 1};
    size_t count = (size_t)height * (size_t)width;
    double *a = calloc(2 * count + 1, sizeof *a), *c = a + count;
    for (size_t i = 0; i < count; i++)
        a[i] = (double)((i * 7 + (size_t)rank) % 5) - 2;
    pdgemm_("N", n % 2 ? "T" : "N", &n, &n, &n, &(double){1}, a, &ONE, &ONE, descriptor, a, &ONE,
            &ONE, descriptor, &(double){0}, c, &ONE, &ONE, descriptor);
    for (size_t i = 0; i < count; i++)
        checksum += c[i] * (double)(1 + i % 3);
    free(a);
}

// All ranks draw the same grids and products. Each frees its grids when it likes, or never.
static void at_random(uint64_t common)
{
    uint64_t own = common * 31 + (uint64_t)rank;
    int live[MOST_GRIDS], retired[1000], live_count = 0, retired_count = 0;
    for (int action = 0; action < 150; action++) {
        int kind = below(&common, 5), index = live_count ? below(&common, live_count) : 0;
        if (live_count == 0 || (kind == 0 && live_count < MOST_GRIDS)) {
            int members[MOST_RANKS] = {0}, rows = 1 + below(&common, 2);
            for (int i = 0; i < ranks; i++) {
                int other = below(&common, i + 1);
                members[i] = members[other];
                members[other] = i;
            }
            live[live_count++] = grid_of(rows, 1 + below(&common, ranks / rows), members);
        } else if (kind == 1) {
            retired[retired_count] = live[index];
            retired_count += live[index] >= 0;
            live[index] = live[--live_count];
        } else {
            multiply(live[index], 1 + below(&common, below(&common, 4) ? 60 : 400));
        }
        if (retired_count > 0 && below(&own, 8) == 0) {
            index = below(&own, retired_count);
            Cblacs_gridexit(retired[index]);
            retired[index] = retired[--retired_count];
        }
    }
}

// Grids are freed in opposite orders, on either side of a message, and by one rank only.
static void orders(void)
{
    int grids[4];
    for (int i = 0; i < 4; i++)
        multiply(grids[i] = grid_of(1 + i % 2, 2 - i % 2, (int[]){i / 2, 1 - i / 2}), 200);
    Cblacs_gridexit(grids[rank]);
    Cblacs_gridexit(grids[1 - rank]);
    if (rank == 0)
        Cblacs_gridexit(grids[2]);
    MPI_Sendrecv_replace(&checksum, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    Cblacs_gridexit(grids[rank == 0 ? 3 : 2]);
}

// BLACS leaves a send pending, until after the grid is freed or into the next product.
static void with_a_send(bool then_multiplies)
{
    enum { LENGTH = 1 << 20 };
    int grid = grid_of(1, 2, (int[]){0, 1});
    double *message = calloc(LENGTH, sizeof *message);
    multiply(grid, 200);
    if (rank == 1)
        Cdgesd2d(grid, LENGTH, 1, message, LENGTH, 0, 0);
    else
        Cdgerv2d(grid, LENGTH, 1, message, LENGTH, 0, 1);
    if (then_multiplies)
        multiply(grid, 200);
    Cblacs_gridexit(grid);
    free(message);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// MPICH has communicators for 511 grids.
static void hoard(void)
{
    long early = 0;
    for (int count = 0; count < 511; count++) {
        multiply(grid_of(1, 2, (int[]){0, 1}), 128);
        early = count == 10 ? peak_kilobytes() : early;
    }
    checksum += peak_kilobytes() > early + 30000;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(name, "random") == 0 && argc > 2 && ranks <= MOST_RANKS)
        at_random(strtoull(argv[2], NULL, 10));
    else if (strcmp(name, "orders") == 0)
        orders();
    else if (strcmp(name, "hoard") == 0)
        hoard();
    else if (strcmp(name, "slow_rank") == 0) {
        int grid = grid_of(1, ranks, (int[MOST_RANKS]){0, 1, 2, 3, 4, 5, 6, 7});
        while (rank == 1 && access("go", F_OK) != 0)
            usleep(50000);
        multiply(grid, 200);
    } else
        with_a_send(strcmp(name, "pending") == 0);
    double all[MOST_RANKS];
    MPI_Gather(&checksum, 1, MPI_DOUBLE, all, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < ranks && rank == 0; i++)
        printf("checksum %.0f\n", all[i]);
    return MPI_Finalize();
}
