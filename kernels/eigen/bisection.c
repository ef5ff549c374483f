#include "kernels/eigen/bisection.h"

#include <float.h>
#include <string.h>

#include "kernels/matrix/simd.h"
#include "kernels/matrix/team.h"

// Enough eigenvalues at once to keep the dividers busy.
enum { BATCH = 32 };

typedef struct {
    const double *d, *e;
    int64_t order;
    Range wanted;
    double *values;
} Bisection;

// These two number the doubles in ascending order, with 0 for zero.
static int64_t number_of(double positive)
{
    int64_t bits;
    memcpy(&bits, &positive, sizeof bits);
    return bits;
}

static double value_of(int64_t number)
{
    double value;
    memcpy(&value, &(int64_t){number < 0 ? -number : number}, sizeof value);
    return number < 0 ? -value : value;
}

// Counts the pivots of T - shift I that are not positive. A pivot of 0 is taken as the least
// negative number, and the infinite one after it does no harm.
SIMD_CLONES static void count_up_to(const Bisection *job, const double *shifts, double *counts)
{
    double pivots[BATCH], found[BATCH] = {0};
    for (int lane = 0; lane < BATCH; lane++)
        pivots[lane] = 1;
    for (int64_t row = 0; row < job->order; row++) {
        double d = job->d[row], e = row > 0 ? job->e[row - 1] : 0;
#pragma omp simd
        for (int lane = 0; lane < BATCH; lane++) {
            double pivot = d - shifts[lane] - e * (e / pivots[lane]);
            found[lane] += pivot <= 0 ? 1 : 0;
            pivots[lane] = pivot == 0 ? -DBL_MIN : pivot;
        }
    }
    memcpy(counts, found, sizeof found);
}

static void bisect_share(void *context, int thread, int threads)
{
    const Bisection *job = context;
    Range share = range_share(range_length(job->wanted), 1, threads, thread);
    int64_t end = job->wanted.first + share.end;
    for (int64_t first = job->wanted.first + share.first; first < end; first += BATCH) {
        int64_t below[BATCH], above[BATCH], middle[BATCH];
        double shifts[BATCH], counts[BATCH];
        for (int lane = 0; lane < BATCH; lane++)
            below[lane] = -(above[lane] = number_of(DBL_MAX));
        for (int bit = 0; bit < 64; bit++) {
            for (int lane = 0; lane < BATCH; lane++)
                shifts[lane] = value_of(middle[lane] = (below[lane] >> 1) + (above[lane] >> 1) +
                                                       (below[lane] & above[lane] & 1));
            count_up_to(job, shifts, counts);
            for (int lane = 0; lane < BATCH; lane++)
                (counts[lane] > (double)(first + lane) ? above : below)[lane] = middle[lane];
        }
        for (int64_t index = first; index < min64(end, first + BATCH); index++)
            job->values[index] = value_of(above[index - first]);
    }
}

void bisect_eigenvalues(const double *d, const double *e, int64_t order, Range wanted,
                        double *values, int threads)
{
    team_run("bisect", threads, bisect_share, &(Bisection){d, e, order, wanted, values});
}
