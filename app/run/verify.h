// A distributed O(n^2) check of C = alpha op(A) op(B) + beta C0, which shares no arithmetic with
// the multiply.
//
// A product with a random vector (Freivalds) finds the row of C that agrees least. That row is
// then computed again and each entry held to the bound on rounding error. The first part makes one
// wrong entry stand out, and the second means that a right result never fails.
#ifndef APP_RUN_VERIFY_H
#define APP_RUN_VERIFY_H

#include "comm/layout/matrix.h"

typedef struct {
    const Layout *layout;
    Matrix a, b, c, initial_c; // this rank's parts, with op() applied; initial_c only if beta != 0
    Scalar alpha, beta;
    int64_t sum_depth;
    int strassen, threads;
} Claim;

typedef struct {
    enum { VERIFY_PASSED, VERIFY_FAILED, VERIFY_SKIPPED } outcome;
    double residual;   // the largest error over its bound; NaN when skipped
    double resolution; // the bound over the size of the entries, in the row that was checked
    int64_t row, col;
    const char *reason; // why it was skipped
} Verification;

double verify_bytes(const Layout *layout);
// Collective. Every rank gets the same result.
Verification verify_product(const Claim *claim);

#endif
