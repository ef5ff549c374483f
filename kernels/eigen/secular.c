#include "kernels/eigen/secular.h"

#include <math.h>
#include <stdatomic.h>

#include "kernels/matrix/team.h"

typedef struct {
    const Secular *secular;
    Range range;
    const Lapack *lapack;
    double *spare;
    atomic_bool failed;
    View to;
    const int64_t *poles;
} Job;

static Range share_of(Range range, int thread, int threads)
{
    Range share = range_share(range_length(range), 1, threads, thread);
    return (Range){range.first + share.first, range.first + share.end};
}

static void run(const char *name, TeamTask task, Job *job, int threads)
{
    int64_t bytes = range_length(job->range) * job->secular->count * (int64_t)sizeof(double);
    team_run(name, team_size_for(bytes, threads), task, job);
}

// For two poles dlaed4 returns a vector and not the differences, so this solves the quadratic, from
// whichever pole is nearer.
static void find_one_of_two(const Secular *secular, int64_t root)
{
    double gap = secular->poles[1] - secular->poles[0];
    double low = secular->rho * secular->z[0] * secular->z[0],
           high = secular->rho * secular->z[1] * secular->z[1];
    double radical = hypot(gap - low + high, 2 * sqrt(low) * sqrt(high)), linear = low + high - gap;
    double from_low = 2 * low * gap / (gap + low + high + radical);
    double larger = (linear + copysign(radical, linear)) / 2, smaller = -high * gap / larger;
    bool near_low = root == 0 && from_low < gap / 2;
    secular->origins[root] = secular->poles[!near_low];
    secular->offsets[root] = near_low    ? from_low
                             : root == 0 ? fmin(larger, smaller)
                                         : fmax(larger, smaller);
}

static void find_roots(void *context, int thread, int threads)
{
    Job *job = context;
    const Secular *secular = job->secular;
    double *differences = job->spare + thread * secular->count, eigenvalue;
    Range roots = share_of(job->range, thread, threads);
    for (int64_t root = roots.first; root < roots.end; root++) {
        int info = 0;
        if (secular->count == 2) {
            find_one_of_two(secular, root);
            continue;
        }
        if (secular->count == 1)
            differences[0] = -secular->rho * secular->z[0] * secular->z[0];
        else
            job->lapack->dlaed4(&(int){(int)secular->count}, &(int){(int)root + 1}, secular->poles,
                                secular->z, differences, &secular->rho, &eigenvalue, &info);
        int64_t nearest = root + (root + 1 < secular->count &&
                                  fabs(differences[root + 1]) < fabs(differences[root]));
        secular->origins[root] = secular->poles[nearest];
        secular->offsets[root] = -differences[nearest];
        if (info != 0)
            job->failed = true;
    }
}

bool secular_find_roots(const Secular *secular, const Lapack *lapack, Range roots, int threads,
                        double *spare)
{
    Job job = {secular, roots, lapack, .spare = spare};
    run("roots", find_roots, &job, threads);
    return !job.failed;
}

SPECIALISED void multiply_weights(double *restrict weights, const double *restrict poles,
                                  Range range, double origin, double offset, double pole)
{
    for (int64_t i = range.first; i < range.end; i++)
        weights[i] *= (poles[i] - origin - offset) / (poles[i] - pole);
}

// weight(i)^2 = (root(i) - pole(i)) * the product over other j of (root(j) - pole(i)) / (pole(j) -
// pole(i))
SIMD_CLONES static void find_weights(void *context, int thread, int threads)
{
    const Job *job = context;
    const Secular *s = job->secular;
    Range mine = share_of(job->range, thread, threads);
    for (int64_t i = mine.first; i < mine.end; i++)
        s->weights[i] = s->offsets[i] - (s->poles[i] - s->origins[i]);
    for (int64_t j = 0; j < s->count; j++) {
        multiply_weights(s->weights, s->poles, range_common((Range){0, j}, mine), s->origins[j],
                         s->offsets[j], s->poles[j]);
        multiply_weights(s->weights, s->poles, range_common((Range){j + 1, s->count}, mine),
                         s->origins[j], s->offsets[j], s->poles[j]);
    }
    for (int64_t i = mine.first; i < mine.end; i++)
        s->weights[i] = copysign(sqrt(s->weights[i]), s->z[i]);
}

void secular_find_weights(const Secular *secular, Range poles, int threads)
{
    run("weights", find_weights, &(Job){secular, .range = poles}, threads);
}

SIMD_CLONES static void find_scales(void *context, int thread, int threads)
{
    const Job *job = context;
    const Secular *s = job->secular;
    Range mine = share_of(job->range, thread, threads);
    for (int64_t root = mine.first; root < mine.end; root++) {
        double sum = 0, origin = s->origins[root], offset = s->offsets[root];
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < s->count; i++) {
            double entry = s->weights[i] / (s->poles[i] - origin - offset);
            sum += entry * entry;
        }
        s->scales[root] = 1 / sqrt(sum);
    }
}

void secular_find_scales(const Secular *secular, Range roots, int threads)
{
    run("scales", find_scales, &(Job){secular, .range = roots}, threads);
}

SPECIALISED void fill_column(char *restrict to, const Secular *s, Range roots, int64_t pole,
                             bool single)
{
    const double *origins = s->origins + roots.first, *offsets = s->offsets + roots.first,
                 *scales = s->scales + roots.first;
    double weight = s->weights[pole], place = s->poles[pole];
    for (int64_t row = 0; row < range_length(roots); row++)
        real_store(to, row, single, weight / (place - origins[row] - offsets[row]) * scales[row]);
}

SIMD_CLONES static void fill_vectors(void *context, int thread, int threads)
{
    const Job *job = context;
    Range cols = range_share(job->to.cols, 1, threads, thread);
    for (int64_t col = cols.first; col < cols.end; col++) {
        if (ELEMENTS[job->to.type].single)
            fill_column(view_at(job->to, 0, col), job->secular, job->range, job->poles[col], true);
        else
            fill_column(view_at(job->to, 0, col), job->secular, job->range, job->poles[col], false);
    }
}

void secular_fill_vectors(const Secular *secular, View to, int64_t first_root, const int64_t *poles,
                          int threads)
{
    run("vectors", fill_vectors,
        &(Job){secular, {first_root, first_root + to.rows}, .to = to, .poles = poles}, threads);
}
