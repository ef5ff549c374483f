#include "app/config/operation.h"

#include "comm/api/routines.h"

static int gemm(Invocation *with)
{
    return gridmul_gemm(with->context, with->letters.transa, with->letters.transb, with->alpha,
                        &with->a, &with->b, with->beta, &with->c);
}

static int syrk(Invocation *with)
{
    return gridmul_syrk(with->context, with->letters.uplo, with->letters.transa, with->alpha,
                        &with->a, with->beta, &with->c);
}

static int herk(Invocation *with)
{
    return gridmul_herk(with->context, with->letters.uplo, with->letters.transa, with->alpha,
                        &with->a, with->beta, &with->c);
}

static int symm(Invocation *with)
{
    return gridmul_symm(with->context, with->letters.side, with->letters.uplo, with->alpha,
                        &with->a, &with->b, with->beta, &with->c);
}

static int hemm(Invocation *with)
{
    return gridmul_hemm(with->context, with->letters.side, with->letters.uplo, with->alpha,
                        &with->a, &with->b, with->beta, &with->c);
}

static int trmm(Invocation *with)
{
    Letters letters = with->letters;
    return gridmul_trmm(with->context, letters.side, letters.uplo, letters.transa, letters.diag,
                        with->alpha, &with->a, &with->c);
}

static int trsm(Invocation *with)
{
    Letters letters = with->letters;
    return gridmul_trsm(with->context, letters.side, letters.uplo, letters.transa, letters.diag,
                        with->alpha, &with->a, &with->c);
}

static int potrf(Invocation *with)
{
    return gridmul_potrf(with->context, with->letters.uplo, &with->a);
}

static int potrs(Invocation *with)
{
    return gridmul_potrs(with->context, with->letters.uplo, &with->a, &with->c);
}

static int getrf(Invocation *with)
{
    return gridmul_getrf(with->context, &with->a, with->pivots);
}

static int getrs(Invocation *with)
{
    return gridmul_getrs(with->context, with->letters.transa, &with->a, with->pivots, &with->c);
}

static double full_flops(double m, double n, double k)
{
    return 2 * m * n * k;
}

static double rank_update_flops(double m, double n, double k)
{
    return m * (n + 1) * k;
}

static double triangular_flops(double m, double n, double k)
{
    return m * n * k;
}

static double cholesky_flops(double m, double n, double k)
{
    return k * (k + 1) * (2 * k + 1) / 6 + full_flops(m, n, k);
}

// With one right-hand side, this is HPL's count.
static double lu_flops(double m, double n, double k)
{
    return k * k * (4 * k - 3) / 6 + full_flops(m, n, k);
}

enum {
    GENERAL = TAKES_B | TAKES_ALPHA | TAKES_BETA | TAKES_TRANSA | TAKES_TRANSB,
    RANK_UPDATE = TAKES_ALPHA | TAKES_BETA | TAKES_TRANSA | TAKES_UPLO,
    MIRRORED = TAKES_B | TAKES_ALPHA | TAKES_BETA | TAKES_SIDE | TAKES_UPLO,
    TRIANGULAR = TAKES_B | TAKES_ALPHA | TAKES_TRANSA | TAKES_SIDE | TAKES_UPLO | TAKES_DIAG
};

// clang-format off
const MatrixOperation MATRIX_OPERATIONS[] = {
    {"gemm", GENERAL, FORM_PLAIN, full_flops, .result = {gemm, &GEMM}},
    {"syrk", RANK_UPDATE, FORM_SYMMETRIC, rank_update_flops, .result = {syrk, &SYRK}},
    {"herk", RANK_UPDATE, FORM_HERMITIAN, rank_update_flops, .result = {herk, &HERK}},
    {"symm", MIRRORED, FORM_SYMMETRIC, full_flops, .result = {symm, &SYMM}},
    {"hemm", MIRRORED, FORM_HERMITIAN, full_flops, .result = {hemm, &HEMM}},
    {"trmm", TRIANGULAR, FORM_PLAIN, triangular_flops, .result = {trmm, &TRMM}},
    {"trsm", TRIANGULAR, FORM_PLAIN, triangular_flops, .result = {trsm, &TRSM}, .solves = true},
    {"cholesky", TAKES_B | TAKES_UPLO, FORM_HERMITIAN, cholesky_flops, .result = {potrs, &POTRS},
     .factor = {potrf, &POTRF}, .solves = true},
    {"lu", TAKES_B | TAKES_TRANSA, FORM_PLAIN, lu_flops, .result = {getrs, &GETRS},
     .factor = {getrf, &GETRF}, .solves = true, .pivots = true},
};
// clang-format on

static Arguments arguments_of(const Invocation *with)
{
    Letters letters = with->letters;
    return (Arguments){letters.transa,
                       letters.transb,
                       with->alpha,
                       with->beta,
                       &with->a,
                       &with->b,
                       &with->c,
                       .side = letters.side,
                       letters.uplo,
                       letters.diag,
                       .pivots = with->pivots};
}

int operation_prepare(const MatrixOperation *operation, const Invocation *with)
{
    Arguments arguments = arguments_of(with);
    arguments.purpose = TO_PREPARE;
    int code = call_routine(with->context, operation->result.routine, &arguments);
    if (code != GRIDMUL_SUCCESS || !operation_factors(operation))
        return code;
    arguments.c = &with->a;
    return call_routine(with->context, operation->factor.routine, &arguments);
}

static int call_and_count(LibraryCall library, Invocation *with, Spent *spent)
{
    int code = library.call(with);
    const Account *account = &with->context->account;
    const gridmul_step *steps = &account->total.steps;
    spent->panel_seconds += account->panel_seconds;
    spent->swap_seconds += account->swap_seconds;
    spent->product_seconds += steps->product_seconds;
    spent->blocked_seconds += steps->blocked_seconds[0] + steps->blocked_seconds[1];
    spent->moving_seconds += account->total.moving_seconds;
    spent->network_bytes += account->total.network_bytes;
    spent->shared_bytes += account->total.shared_bytes;
    return code;
}

int operation_run(const MatrixOperation *operation, Invocation *with, Spent *spent)
{
    *spent = (Spent){0};
    int code = operation_factors(operation) ? call_and_count(operation->factor, with, spent)
                                            : GRIDMUL_SUCCESS;
    return code == GRIDMUL_SUCCESS ? call_and_count(operation->result, with, spent) : code;
}

int operation_verify(const MatrixOperation *operation, const Invocation *with,
                     const gridmul_matrix *initial_c)
{
    Arguments arguments = arguments_of(with);
    arguments.purpose = TO_VERIFY;
    arguments.initial_c = initial_c;
    return call_routine(with->context, operation->result.routine, &arguments);
}
