// A plain ScaLAPACK program that times routines, to be run with and without the drop-in.
// Usage: routine_peer ROWS[r] BLOCK d|z REPEAT ROUTINE:N[:K] ...
// With r, ranks fill the grid row by row. K is the other side of a matrix, or the number of
// eigenvectors, and N by default. The routines elpa1 and elpa2 are ELPA's two solvers. Each call
// gets fresh matrices. It prints "seconds" and the median time of each routine, after one untimed
// call unless REPEAT is 0, and on stderr "sums" and a weighted sum of each one's results.
#include <dlfcn.h>
#include <math.h>
#include <string.h>

#include "tests/bench/distributed.h"
#include "tests/bench/elpa.h"

typedef struct {
    int descriptor[9], rows, cols;
    double *data;
} Matrix;

static int context, block, reals, grid[4];
static const int ONE = 1;
static const double ALPHA[2] = {1, 0}, BETA[2] = {0, 0};

#define WHOLE(matrix) (matrix).data, &ONE, &ONE, (matrix).descriptor
#define CALL(real_name, complex_name, ...)                                                         \
    call(reals == 1 ? "pd" real_name "_" : "pz" complex_name "_", (Word[WORDS]){__VA_ARGS__})
#define TEN(X, first)                                                                              \
    X(first), X((first) + 1), X((first) + 2), X((first) + 3), X((first) + 4), X((first) + 5),      \
        X((first) + 6), X((first) + 7), X((first) + 8), X((first) + 9)
#define FORTY(X) TEN(X, 0), TEN(X, 10), TEN(X, 20), TEN(X, 30)
#define TYPE(index) Word
#define VALUE(index) words[index]

typedef const void *Word;
enum { WORDS = 40 };

// The complex eigensolvers have two more arguments than the real ones, which are NULL for those.
static void call(const char *name, Word words[WORDS])
{
    int count = 0;
    for (int index = 0; index < WORDS; index++)
        if (words[index])
            words[count++] = words[index];
    while (count < WORDS)
        words[count++] = (Word)1;
    ((void (*)(FORTY(TYPE)))dlsym(RTLD_DEFAULT, name))(FORTY(VALUE));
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
    void *elpa;
} Operands;

static bool is(const char *name, const char *wanted)
{
    return strncmp(name, wanted, strlen(wanted)) == 0 && name[strlen(wanted)] == ':';
}

static bool starts(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

static bool is_eigensolver(const char *name)
{
    return starts(name, "syev") || starts(name, "sygvx") || starts(name, "elpa");
}

static bool is_orthogonal(const char *name)
{
    return is(name, "geqrf") || is(name, "gels") || is(name, "gesvd");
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
    bool wants_regular = starts(name, "pot") || is(name, "trtri");
    copy(of->square, of->random, wants_regular ? 2 * of->n : 0);
    copy(of->result, of->tall, 0);
    if (is(name, "ormtr"))
        reduce(of, &info);
    // ELPA reads both triangles.
    if (is_eigensolver(name))
        CALL("tran", "tranc", &of->n, &of->n, ALPHA, WHOLE(of->random), ALPHA, WHOLE(of->square));
    if (is(name, "sygvx"))
        copy(of->regular, of->random, 2 * of->n);
    if (is(name, "gels"))
        copy(of->wide, of->coarse, 0);
    for (int i = 0; i < of->n && is(name, "stedc"); i++) {
        of->d[i] = sin(i * (i + 1.0));
        of->e[i] = sqrt(of->n - i) + cos(i * (i + 2.0));
    }
}

static int solve_eigenproblem(const char *name, Operands *of)
{
    const int *n = &of->n, *lwork = &of->lwork, last = of->k > 0 ? of->k : of->n;
    const char *job = of->k > 0 ? "V" : "N";
    const double zero = 0, orfac = 1e-5;
    int info = 0, counts[2], *lists = of->integers + of->lwork;
#define WORK of->work, lwork, reals == 2 ? of->other_work : NULL, reals == 2 ? lwork : NULL
#define EXPERT                                                                                     \
    &zero, &zero, &ONE, &last, &zero, &counts[0], &counts[1], of->d, &orfac, WHOLE(of->result),    \
        WORK, of->integers, lwork, lists, lists + *n, of->e, &info
    if (is(name, "syev"))
        CALL("syev", "heev", job, "L", n, WHOLE(of->square), of->d, WHOLE(of->result), WORK, &info);
    else if (is(name, "syevd"))
        CALL("syevd", "heevd", job, "L", n, WHOLE(of->square), of->d, WHOLE(of->result), WORK,
             of->integers, lwork, &info);
    else if (is(name, "syevr"))
        CALL("syevr", "heevr", job, "I", "L", n, WHOLE(of->square), &zero, &zero, &ONE, &last,
             &counts[0], &counts[1], of->d, WHOLE(of->result), WORK, of->integers, lwork, &info);
    else if (is(name, "syevx"))
        CALL("syevx", "heevx", job, "I", "L", n, WHOLE(of->square), EXPERT);
    else if (is(name, "sygvx"))
        CALL("sygvx", "hegvx", &ONE, job, "I", "L", n, WHOLE(of->square), WHOLE(of->regular),
             EXPERT);
    else
        info = elpa_solve(of->elpa, reals == 2, of->square.data, of->d,
                          of->k > 0 ? of->result.data : NULL);
    return info;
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
        call("pdstedc_", (Word[WORDS]){"I", n, of->d, of->e, WHOLE(of->square), of->work, lwork,
                                       of->integers, lwork, &info});
    else if (is(name, "ormtr"))
        CALL("ormtr", "unmtr", "L", "L", "N", n, k, WHOLE(of->square), of->tau, WHOLE(of->result),
             of->work, lwork, &info);
    else if (is(name, "geqrf"))
        CALL("geqrf", "geqrf", n, k, WHOLE(of->result), of->tau, of->work, lwork, &info);
    else if (is(name, "gels"))
        CALL("gels", "gels", "N", n, k, &ONE, WHOLE(of->result), WHOLE(of->wide), of->work, lwork,
             &info);
    else if (is(name, "gesvd"))
        CALL("gesvd", "gesvd", "V", "V", n, k, WHOLE(of->result), of->d, WHOLE(of->wide),
             WHOLE(of->square), of->work, lwork, reals == 2 ? of->other_work : NULL, &info);
    else if (is_eigensolver(name))
        info = solve_eigenproblem(name, of);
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

// For least squares `wide` has the right-hand side, and for the SVD it has U.
static Operands operands_for(const char *name, int n, int k)
{
    bool is_tall = is_orthogonal(name);
    int order = is_tall ? k : n, cols = is_eigensolver(name) ? n : k,
        sides = is(name, "gesvd") ? k : 1;
    return (Operands){n,
                      k,
                      .random = made(order, order, block),
                      .square = made(order, order, block),
                      .regular = made(order, order, block),
                      .tall = made(n, cols, block),
                      .wide = is_tall ? made(n, sides, block) : made(k, n, block),
                      .result = made(n, cols, block),
                      .coarse = is_tall ? made(n, 1, block) : made(n, k, 3 * block)};
}

static double sum_of_results(const char *name, const Operands *of)
{
    double sum = 0;
    if (!is_eigensolver(name) && !is(name, "gesvd") && !is(name, "stedc"))
        return weighted_sum(of->result) + weighted_sum(of->wide) + weighted_sum(of->coarse) +
               weighted_sum(of->square);
    for (int index = 0; index < (of->k > 0 ? of->k : of->n); index++)
        sum += fabs(of->d[index]);
    // Those of p?stedc's matrix are clustered, so its vectors are not unique.
    return is(name, "stedc") ? sum : sum + weighted_sum(is(name, "gesvd") ? of->wide : of->result);
}

static double time_routine(const char *name, int repeat, double *sum)
{
    const char *sizes = strchr(name, ':') + 1, *second = strchr(sizes, ':');
    int n = number(sizes), k = second ? number(second + 1) : n, ranks = grid[0] * grid[1];
    Operands of = operands_for(name, n, k);
    Matrix largest = is_orthogonal(name) ? of.tall : of.square;
    of.lwork =
        3 * (largest.rows + block) * (largest.cols + block) + (block + 32) * (n + k + 3 * block);
    of.integers = calloc((size_t)of.lwork + (size_t)(n + 2 * ranks), sizeof(int));
    double *vectors = calloc(4 * (size_t)(n + block) + 3 * (size_t)of.lwork, sizeof(double)),
           samples[MOST_SAMPLES];
    if (starts(name, "elpa"))
        of.elpa = elpa_solver_for((ElpaProblem){n, k, of.square.rows, of.square.cols, block,
                                                grid[2], grid[3], number(name + strlen("elpa"))});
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
    *sum = sum_of_results(name, &of);
    void *arrays[] = {of.random.data, of.square.data, of.regular.data, of.tall.data, of.wide.data,
                      of.result.data, of.coarse.data, of.integers,     vectors};
    for (size_t index = 0; index < sizeof arrays / sizeof *arrays; index++)
        free(arrays[index]);
    return median(samples, repeat > 0 ? repeat : 1);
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
