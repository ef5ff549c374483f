// p?gemm: decides whether gridmul or ScaLAPACK runs a call. Every rank of a grid decides alike,
// from the arguments that they all have.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "comm/pgemm/host.h"
#include "comm/pgemm/tally.h"
#include "instrument/base/report.h"
#include "instrument/machine/launcher.h"
#include "instrument/region.h"

// Under these ScaLAPACK was measured to be as fast: a call's terms for each rank, the shorter side
// of C, and k. More is needed when blocks of a few entries are slow to move, and when one rank
// holds everything, so that ScaLAPACK moves nothing. In some layouts it moves only a small C.
typedef struct {
    double terms;
    int side, depth;
} Threshold;

static const Threshold WORTH_TRYING = {3 << 20, 64, 32}, WORTH_IT_FOR_A_SMALL_C = {1 << 26, 96, 32},
                       WORTH_IT_IN_ANY_LAYOUT = {1 << 26, 256, 256};
enum { SHORTEST_PLAIN_BLOCK = 8, SMALL_C_ENTRIES = 1 << 15 };

static PgemmSettings settings;
static Host host;
static Handler handler;
static atomic_bool started;
static Pgemm _Atomic for_small_calls[4]; // set when they need only be forwarded
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Noreturn void refuse(const Status *status)
{
    exit(launcher_report_once(status));
}

__attribute__((noinline)) static void start(const void *caller)
{
    Status status = {0};
    pthread_mutex_lock(&lock);
    if (!started && pgemm_settings_read(&settings, &status))
        host = host_find(caller);
    for (int type = 0; type < 4 && !started && status.code == 0; type++)
        if (settings.mode != PGEMM_ALWAYS && !settings.verify && !tally_is_wanted())
            for_small_calls[type] = host.pgemm[type];
    started = true;
    pthread_mutex_unlock(&lock);
    if (status.code != 0)
        refuse(&status);
}

// A rank that forwarded alone would leave the others waiting, so a failure ends the job.
static Handler handler_of_core(void)
{
    Status status = {0};
    pthread_mutex_lock(&lock);
    handler = handler ? handler : host_open_core(&status);
    pthread_mutex_unlock(&lock);
    if (status.code != 0)
        exit(status_report(&status));
    return handler;
}

static bool may_decline(const Arguments *arguments)
{
    return settings.mode == PGEMM_AUTO && !settings.verify && host.pgemm[arguments->type];
}

static bool is_under(Threshold threshold, const Arguments *arguments, int ranks)
{
    int m = *arguments->m, n = *arguments->n, k = *arguments->k;
    return may_decline(arguments) &&
           (m < threshold.side || n < threshold.side || k < threshold.depth ||
            (double)m * n * k < threshold.terms * ranks);
}

static bool has_tiny_blocks(const gridmul_matrix *matrix)
{
    return matrix->block_rows < SHORTEST_PLAIN_BLOCK || matrix->block_cols < SHORTEST_PLAIN_BLOCK;
}

static bool fits_one_rank(const Request *request, const gridmul_matrix *matrix)
{
    return (request->rows == 1 || matrix->rows <= matrix->block_rows) &&
           (request->cols == 1 || matrix->cols <= matrix->block_cols);
}

static Threshold threshold_for(const Request *request)
{
    const gridmul_matrix *a = &request->a, *b = &request->b, *c = &request->c;
    bool tiny = has_tiny_blocks(a) || has_tiny_blocks(b) || has_tiny_blocks(c);
    bool local =
        fits_one_rank(request, a) && fits_one_rank(request, b) && fits_one_rank(request, c);
    if (tiny || local)
        return WORTH_IT_IN_ANY_LAYOUT;
    return c->rows * c->cols < SMALL_C_ENTRIES ? WORTH_IT_FOR_A_SMALL_C : WORTH_TRYING;
}

// Returns why the call must be forwarded, or NULL once it is done.
static const char *try_gridmul(const Arguments *arguments)
{
    Request request;
    if (settings.mode == PGEMM_OFF)
        return "GRIDMUL_PGEMM is off";
    if (is_under(WORTH_TRYING, arguments, 1))
        return "too small or thin";
    if (!host.has_our_mpi || !host.gridinfo || !host.get)
        return ANOTHER_MPI;
    if (!request_describe(arguments, &request) || !host_locate(&host, &request) ||
        !request_fits_grid(arguments, &request))
        return "invalid, replicated, or 8-byte integers";
    if (is_under(threshold_for(&request), arguments, request.rows * request.cols))
        return "too small or thin";
    request.settings = settings;
    request.may_decline = may_decline(arguments);
    return handler_of_core()(&request);
}

static void forward(const Arguments *of, const char *reason)
{
    Status status = {0};
    if (!host.pgemm[of->type]) {
        status_set(
            &status, EXIT_INPUT,
            "a p?gemm call cannot be handled (%s), and there is no shared ScaLAPACK to take it",
            reason);
        exit(status_report(&status));
    }
    host.pgemm[of->type](of->transa, of->transb, of->m, of->n, of->k, of->alpha, of->a.data,
                         of->a.row, of->a.col, of->a.descriptor, of->b.data, of->b.row, of->b.col,
                         of->b.descriptor, of->beta, of->c.data, of->c.row, of->c.col,
                         of->c.descriptor);
}

static void multiply(const Arguments *arguments)
{
    double begin = tally_is_wanted() ? clock_now() : 0;
    const char *reason = try_gridmul(arguments);
    if (reason)
        forward(arguments, reason);
    if (tally_is_wanted())
        tally_call(arguments, reason, clock_now() - begin);
}

#define PARAMETERS                                                                                 \
    const char *transa, const char *transb, const int *m, const int *n, const int *k,              \
        const void *alpha, void *a, const int *ia, const int *ja, const int *desca, void *b,       \
        const int *ib, const int *jb, const int *descb, const void *beta, void *c, const int *ic,  \
        const int *jc, const int *descc
#define PASSED_ON                                                                                  \
    transa, transb, m, n, k, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
// ScaLAPACK's smallest calls take a third of a microsecond, so they get a way round of one jump.
// Fortran compilers spell a routine's name in several ways.
#define DEFINE_PGEMM(name, NAME, type)                                                             \
    __attribute__((noinline)) static void name##_in_full(PARAMETERS)                               \
    {                                                                                              \
        multiply(&(Arguments){type,                                                                \
                              transa,                                                              \
                              transb,                                                              \
                              m,                                                                   \
                              n,                                                                   \
                              k,                                                                   \
                              alpha,                                                               \
                              beta,                                                                \
                              {a, ia, ja, desca},                                                  \
                              {b, ib, jb, descb},                                                  \
                              {c, ic, jc, descc}});                                                \
    }                                                                                              \
    void name##_(PARAMETERS);                                                                      \
    void name##_(PARAMETERS)                                                                       \
    {                                                                                              \
        if (!started)                                                                              \
            start(__builtin_return_address(0));                                                    \
        bool small = for_small_calls[type] && (double)*m * *n * *k < WORTH_TRYING.terms;           \
        (small ? for_small_calls[type] : name##_in_full)(PASSED_ON);                               \
    }                                                                                              \
    __attribute__((alias(#name "_"))) __typeof__(name##_) name, name##__, NAME, NAME##_

DEFINE_PGEMM(psgemm, PSGEMM, GRIDMUL_FLOAT32);
DEFINE_PGEMM(pdgemm, PDGEMM, GRIDMUL_FLOAT64);
DEFINE_PGEMM(pcgemm, PCGEMM, GRIDMUL_COMPLEX64);
DEFINE_PGEMM(pzgemm, PZGEMM, GRIDMUL_COMPLEX128);
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
