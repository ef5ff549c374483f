// A plain ScaLAPACK program that times routines, to be run with and without the drop-in.
// Usage: routine_peer ROWS[r] BLOCK d|z REPEAT ROUTINE:N[:K] ...
// With r, ranks fill the grid row by row. K is the other side of a product or a solve, and N by
// default. Each call gets fresh matrices. It prints "seconds" and the median time of each routine,
// after one untimed call, and on stderr "sums" and a weighted sum of each one's results.
#include <dlfcn.h>
#include <math.h>
#include <string.h>

#include "tests/bench/distributed.h"

typedef struct {
    int descriptor[9], rows, cols;
    double *data;
} Matrix;

static int context, block, reals, grid[4];
static const int ONE = 1;
static const double ALPHA[2] = {1, 0}, BETA[2] = {0, 0};

#define WHOLE(matrix) (matrix).data, &ONE, &ONE, (matrix).descriptor
#define CALL(real_name, complex_name, ...)                                                         \
    call(reals == 1 ? "pd" real_name "_" : "pz" complex_name "_", (const void *[20]){__VA_ARGS__})

typedef const void *Word;

static void call(const char *name, Word a[20])
{
    void (*routine)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                    Word, Word, Word, Word, Word, Word, Word);
    *(void **)&routine = dlsym(RTLD_DEFAULT, name);
    routine(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13],
            a[14], a[15], a[16], a[17], a[18], a[19]);
}

static Matrix made(int m, int n, int size)
{
    int zero = 0, rows = numroc_(&m, &size, &grid[2], &zero, &grid[0]),
        cols = numroc_(&n, &size, &grid[3], &zero, &grid[1]);
    size_t count =
        (size_t)reals * (size_t)(rows + 1) * (size_t)cols + (size_t)(grid[2] + grid[0] * grid[3]);
    return (Matrix){{1, context, m, n, size, size, 0, 0, rows > 0 ? rows : 1},
                    rows,
                    cols,
                    filled(count, false)};
}

static void copy(Matrix to, Matrix from, double diagonal)
{
    memcpy(to.data, from.data, (size_t)reals * (size_t)to.rows * (size_t)to.cols * sizeof(double));
    for (int col = 0; col < to.cols && diagonal != 0; col++) {
        int index = (col / block * grid[1] + grid[3]) * block + col % block;
        size_t row = (size_t)(index / block / grid[0]) * (size_t)block + (size_t)(index % block);
        if (index / block % grid[0] == grid[2])
            memcpy(to.data + reals * (row + (size_t)col * (size_t)to.rows), (double[]){diagonal, 0},
                   reals * sizeof(double));
    }
}

typedef struct {
    int n, k, lwork, *integers;
    Matrix random, square, regular, tall, wide, result, coarse;
    double *work, *other_work, *d, *e, *tau;
} Operands;

static bool is(const char *name, const char *wanted)
{
    return strncmp(name, wanted, strlen(wanted)) == 0 && name[strlen(wanted)] == ':';
}

static void reduce(Operands *of, int *info)
{
    CALL("sytrd", "hetrd", "L", &of->n, WHOLE(of->square), of->d, of->e, of->tau, of->work,
         &of->lwork, info);
}

// Gives the routine's output its values, and does what has to come before it.
static void prepare(const char *name, Operands *of)
{
    int info;
    bool wants_regular = strncmp(name, "pot", 3) == 0 || is(name, "trtri");
    copy(of->square, of->random, wants_regular ? 2 * of->n : 0);
    copy(of->result, of->tall, 0);
    if (is(name, "ormtr"))
        reduce(of, &info);
    for (int i = 0; i < of->n && is(name, "stedc"); i++) {
        of->d[i] = sin(i * (i + 1.0));
        of->e[i] = sqrt(of->n - i) + cos(i * (i + 2.0));
    }
}

static void run(const char *name, Operands *of)
{
    const int *n = &of->n, *k = &of->k, *lwork = &of->lwork;
    int info = 0;
    double scale;
    if (is(name, "gemm"))
        CALL("gemm", "gemm", "N", "N", n, k, n, ALPHA, WHOLE(of->random), WHOLE(of->tall), BETA,
             WHOLE(of->result));
    else if (is(name, "syrk"))
        CALL("syrk", "herk", "L", "N", n, k, ALPHA, WHOLE(of->tall), BETA, WHOLE(of->square));
    else if (is(name, "syrk_t"))
        CALL("syrk", "herk", "U", "C", n, k, ALPHA, WHOLE(of->wide), BETA, WHOLE(of->square));
    else if (is(name, "syr2k"))
        CALL("syr2k", "her2k", "L", "N", n, k, ALPHA, WHOLE(of->tall), WHOLE(of->result), BETA,
             WHOLE(of->square));
    else if (is(name, "symm"))
        CALL("symm", "hemm", "L", "U", n, k, ALPHA, WHOLE(of->random), WHOLE(of->tall), BETA,
             WHOLE(of->result));
    else if (is(name, "trmm"))
        CALL("trmm", "trmm", "L", "L", "N", "N", n, k, ALPHA, WHOLE(of->random), WHOLE(of->result));
    else if (is(name, "trsm"))
        CALL("trsm", "trsm", "L", "L", "N", "N", n, k, ALPHA, WHOLE(of->regular),
             WHOLE(of->result));
    else if (is(name, "trsm_r"))
        CALL("trsm", "trsm", "R", "U", "N", "N", k, n, ALPHA, WHOLE(of->regular), WHOLE(of->wide));
    else if (is(name, "potrf") || is(name, "potrf_u"))
        CALL("potrf", "potrf", is(name, "potrf") ? "L" : "U", n, WHOLE(of->square), &info);
    else if (is(name, "trtri"))
        CALL("trtri", "trtri", "L", "N", n, WHOLE(of->square), &info);
    else if (is(name, "lauum"))
        CALL("lauum", "lauum", "L", n, WHOLE(of->square));
    else if (is(name, "potri"))
        CALL("potri", "potri", "L", n, WHOLE(of->square), &info);
    else if (is(name, "sygst"))
        CALL("sygst", "hegst", &ONE, "L", n, WHOLE(of->square), WHOLE(of->regular), &scale, &info);
    else if (is(name, "getrf"))
        CALL("getrf", "getrf", n, k, WHOLE(of->result), of->integers, &info);
    else if (is(name, "tran"))
        CALL("tran", "tranc", n, k, ALPHA, WHOLE(of->wide), BETA, WHOLE(of->result));
    else if (is(name, "geadd"))
        CALL("geadd", "geadd", "N", n, k, ALPHA, WHOLE(of->tall), ALPHA, WHOLE(of->result));
    else if (is(name, "gemr2d"))
        CALL("gemr2d", "gemr2d", n, k, WHOLE(of->tall), WHOLE(of->coarse), &context);
    else if (is(name, "sytrd"))
        reduce(of, &info);
    else if (is(name, "stedc"))
        call("pdstedc_", (Word[20]){"I", n, of->d, of->e, WHOLE(of->square), of->work, lwork,
                                    of->integers, lwork, &info});
    else if (is(name, "ormtr"))
        CALL("ormtr", "unmtr", "L", "L", "N", n, k, WHOLE(of->square), of->tau, WHOLE(of->result),
             of->work, lwork, &info);
    else if (is(name, "syevd") && reals == 1)
        call("pdsyevd_", (Word[20]){"V", "L", n, WHOLE(of->square), of->d, WHOLE(of->result),
                                    of->work, lwork, of->integers, lwork, &info});
    else if (is(name, "syevd"))
        call("pzheevd_",
             (Word[20]){"V", "L", n, WHOLE(of->square), of->d, WHOLE(of->result), of->work, lwork,
                        of->other_work, lwork, of->integers, lwork, &info});
    else
        info = -1;
    if (info != 0) {
        fprintf(stderr, "%s failed with %d\n", name, info);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

// Sizes are summed, since the signs of eigenvectors are free.
static double weighted_sum(Matrix matrix)
{
    double sum = 0;
    for (size_t index = 0; index < (size_t)matrix.rows * (size_t)matrix.cols; index++)
        sum +=
            (double)(1 + index % 7) *
            hypot(matrix.data[reals * index], (reals - 1) * matrix.data[reals * index + reals - 1]);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static double time_routine(const char *name, int repeat, double *sum)
{
    const char *sizes = strchr(name, ':') + 1, *second = strchr(sizes, ':');
    int n = number(sizes), k = second ? number(second + 1) : n;
    Operands of = {n,
                   k,
                   .random = made(n, n, block),
                   .square = made(n, n, block),
                   .regular = made(n, n, block),
                   .tall = made(n, k, block),
                   .wide = made(k, n, block),
                   .result = made(n, k, block),
                   .coarse = made(n, k, 3 * block)};
    of.lwork = 3 * (of.square.rows + block) * (of.square.cols + block) +
               (block + 16) * (n + k + 3 * block);
    of.integers = calloc((size_t)of.lwork, sizeof(int));
    double *vectors = calloc(4 * (size_t)(n + block) + 3 * (size_t)of.lwork, sizeof(double)),
           samples[MOST_SAMPLES];
    of.d = vectors, of.e = of.d + n + block, of.tau = of.e + n + block;
    of.other_work = of.tau + 2 * (size_t)(n + block), of.work = of.other_work + of.lwork;
    copy(of.regular, of.random, 2 * sqrt(n));
    for (int round = 0; round <= repeat; round++) {
        prepare(name, &of);
        MPI_Barrier(MPI_COMM_WORLD);
        double begin = now();
        run(name, &of);
        MPI_Barrier(MPI_COMM_WORLD);
        samples[round > 0 ? round - 1 : 0] = now() - begin;
    }
    // An eigensolver may leave anything in its input.
    *sum = weighted_sum(of.result) + weighted_sum(of.wide) + weighted_sum(of.coarse) +
           (strncmp(name, "syev", 4) == 0 ? 0 : weighted_sum(of.square));
    void *arrays[] = {of.random.data, of.square.data, of.regular.data, of.tall.data, of.wide.data,
                      of.result.data, of.coarse.data, of.integers,     vectors};
    for (size_t index = 0; index < sizeof arrays / sizeof *arrays; index++)
        free(arrays[index]);
    return median(samples, repeat);
}

int main(int argc, char **argv)
{
    int ranks;
    double seconds[MOST_SAMPLES], sums[MOST_SAMPLES];
    if (argc < 6 || argc > MOST_SAMPLES)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, strchr(argv[1], 'r') ? "Row" : "Col", number(argv[1]),
                    ranks / number(argv[1]));
    Cblacs_gridinfo(context, &grid[0], &grid[1], &grid[2], &grid[3]);
    block = number(argv[2]);
    reals = argv[3][0] == 'z' ? 2 : 1;
    for (int word = 5; word < argc; word++)
        seconds[word] = time_routine(argv[word], number(argv[4]), &sums[word]);
    for (int word = 5; word < argc && is_first_rank(); word++)
        printf("%s%.9f%s", word == 5 ? "seconds " : "", seconds[word],
               word + 1 < argc ? " " : "\n");
    fflush(stdout);
    for (int word = 5; word < argc && is_first_rank(); word++)
        fprintf(stderr, "%s%.12g%s", word == 5 ? "sums " : "", sums[word],
                word + 1 < argc ? " " : "\n");
    Cblacs_gridexit(context);
    MPI_Finalize();
    return 0;
}
