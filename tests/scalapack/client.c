// A ScaLAPACK program that checks its own products, entry by entry. Usage: client CASE
#include <fenv.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/scalapack.h"

enum { GUARD = 99, PADDING = 3 };
static int failures;

typedef struct {
    int descriptor[9], rows, cols, height, width, first_row,
        first_col; // local and then global sizes
    int grid[4];
    double *data;
} Array;

static int below(int limit)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (int)((state >> 33) % (unsigned long)limit);
}

static int global_index(const Array *array, int axis, int local)
{
    int block = array->descriptor[4 + axis], first = array->descriptor[6 + axis],
        owners = array->grid[axis];
    if (first < 0)
        return local;
    return (local / block * owners + (array->grid[2 + axis] - first + owners) % owners) * block +
           local % block;
}

static double entry(int row, int col)
{
    return (row * 7 + col * 3) % 11 - 5;
}

// The sub-matrix holds small whole numbers, or NaN, and everything around it GUARD.
static Array array_make(int context, int height, int width, bool replicated, bool of_nan)
{
    Array array = {.height = height, .width = width, .first_row = below(9), .first_col = below(9)};
    int *grid = array.grid, sizes[2] = {height + 12, width + 12}, local[2];
    Cblacs_gridinfo(context, &grid[0], &grid[1], &grid[2], &grid[3]);
    for (int axis = 0; axis < 2; axis++) {
        int block = 1 + below(40), first = replicated ? -1 : below(grid[axis]);
        array.descriptor[2 + axis] = sizes[axis];
        array.descriptor[4 + axis] = block;
        array.descriptor[6 + axis] = first;
        local[axis] = replicated
                          ? sizes[axis]
                          : numroc_(&sizes[axis], &block, &grid[2 + axis], &first, &grid[axis]);
    }
    array.descriptor[0] = 1;
    array.descriptor[1] = context;
    array.descriptor[8] = array.rows = local[0] + PADDING;
    array.cols = local[1];
    array.data = calloc((size_t)array.rows * (size_t)array.cols + 1, sizeof(double));
    for (int col = 0; col < array.cols; col++)
        for (int row = 0; row < array.rows; row++) {
            int i = global_index(&array, 0, row) - array.first_row,
                j = global_index(&array, 1, col) - array.first_col;
            bool inside = row < local[0] && i >= 0 && i < height && j >= 0 && j < width;
            array.data[row + col * array.rows] = !inside ? GUARD : of_nan ? NAN : entry(i, j);
        }
    return array;
}

static void multiply(int context, int size, double alpha, double beta, bool replicated)
{
    int m = size + below(size), n = size + below(size), k = size + below(size), ta = below(2),
        tb = below(2);
    Array a = array_make(context, ta ? k : m, ta ? m : k, replicated, alpha == 0);
    Array b = array_make(context, tb ? n : k, tb ? k : n, false, false),
          c = array_make(context, m, n, false, beta == 0);
    int at[] = {a.first_row + 1, a.first_col + 1, b.first_row + 1,
                b.first_col + 1, c.first_row + 1, c.first_col + 1};
    pdgemm_(ta ? "t" : "No", tb ? "C" : "n", &m, &n, &k, &alpha, a.data, &at[0], &at[1],
            a.descriptor, b.data, &at[2], &at[3], b.descriptor, &beta, c.data, &at[4], &at[5],
            c.descriptor);
    for (int col = 0; col < c.cols; col++)
        for (int row = 0; row < c.rows; row++) {
            int i = global_index(&c, 0, row) - c.first_row,
                j = global_index(&c, 1, col) - c.first_col;
            bool inside = row < c.rows - PADDING && i >= 0 && i < m && j >= 0 && j < n;
            double expected = inside ? beta * entry(i, j) : GUARD;
            for (int l = 0; l < k && inside; l++)
                expected +=
                    alpha * (ta ? entry(l, i) : entry(i, l)) * (tb ? entry(j, l) : entry(l, j));
            failures += c.data[row + col * c.rows] != expected;
        }
    free(a.data);
    free(b.data);
    free(c.data);
}

// -1 on the ranks that are left out.
static int grid_of(int rows, int cols, const int *ranks)
{
    int context;
    Cblacs_get(0, 0, &context);
    Cblacs_gridmap(&context, ranks, rows, rows, cols);
    return context;
}

static void use_grid(int context, int calls, int size)
{
    for (int call = 0; call < calls && context >= 0; call++)
        multiply(context, size, call % 4 == 3 ? 0 : 2, call % 2 ? 0 : -1, false);
}

// Ranks in different grids draw different numbers, so each grid starts with one that it shares.
static void grids(void)
{
    int whole[] = {grid_of(2, 2, (int[]){0, 1, 2, 3}), grid_of(2, 2, (int[]){0, 2, 1, 3}),
                   grid_of(2, 2, (int[]){3, 0, 2, 1})};
    int halves[] = {grid_of(1, 2, (int[]){0, 3}), grid_of(2, 1, (int[]){2, 1})};
    for (int i = 0; i < 3; i++)
        use_grid(whole[i], 8, 70);
    use_grid(halves[0], 3, 70);
    use_grid(halves[1], 5, 70);
}

static long resident_pages(void)
{
    char text[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    failures += !file || !fgets(text, sizeof text, file) || fclose(file) != 0;
    return strtol(text + strcspn(text, " "), NULL, 10);
}

static void churn(void)
{
    long early = 0;
    for (int round = 0; round < 5000; round++) {
        int rows = 1 + round % 2,
            context = grid_of(rows, 2 / rows, (int[]){round % 3 == 0, round % 3 != 0});
        use_grid(context, 1, 5);
        Cblacs_gridexit(context);
        early = round == 500 ? resident_pages() : early;
    }
    failures += resident_pages() > early + 1000;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    int context = strcmp(name, "grids") == 0 ? -1 : grid_of(1, 2, (int[]){0, 1});
    if (strcmp(name, "grids") == 0)
        grids();
    else if (strcmp(name, "churn") == 0)
        churn();
    else if (strcmp(name, "mixed") == 0) {
        use_grid(context, 1, 480);
        use_grid(context, 1, 4);
    } else if (strcmp(name, "replicated") == 0)
        multiply(context, 100, 1, 1, true);
    else if (strcmp(name, "traps") == 0 && feenableexcept(FE_INVALID | FE_DIVBYZERO) >= 0)
        multiply(context, 100, 1, 1, false);
    else
        use_grid(context, 2, strcmp(name, "small") == 0 ? 4 : 150);
    if (failures > 0)
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (strcmp(name, "blacs_exit") == 0)
        Cblacs_exit(0);
    else if (strcmp(name, "no_finalize") != 0)
        MPI_Finalize();
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
