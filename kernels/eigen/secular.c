#include "kernels/eigen/secular.h"

#include <math.h>

#include "kernels/matrix/team.h"

typedef struct {
    const Secular *secular;
    Range range;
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
    int64_t bytes =
        range_length(job->range) * job->secular->equation.count * (int64_t)sizeof(double);
    team_run(name, team_size_for(bytes, threads), task, job);
}

static void find_roots(void *context, int thread, int threads)
{
    const Job *job = context;
    Range mine = share_of(job->range, thread, threads);
    for (int64_t index = mine.first; index < mine.end; index++) {
        Root root = secular_root(&job->secular->equation, index);
        job->secular->origins[index] = root.origin;
        job->secular->offsets[index] = root.offset;
    }
}

void secular_find_roots(const Secular *secular, Range roots, int threads)
{
    run("roots", find_roots, &(Job){secular, .range = roots}, threads);
}

SPECIALISED void multiply_weights(double *restrict weights, const double *restrict poles,
                                  Range range, double origin, double offset, double pole)
{
    for (int64_t i = range.first; i < range.end; i++)
        weights[i] *= (poles[i] - origin - offset) / (poles[i] - pole);
}

// Loewner's formula, up to a common factor: weight(i)^2 is root(i) - pole(i), times the product
// over all other j of (root(j) - pole(i)) / (pole(j) - pole(i)).
SIMD_CLONES static void find_weights(void *context, int thread, int threads)
{
    const Job *job = context;
    const Secular *s = job->secular;
    Range mine = share_of(job->range, thread, threads);
    for (int64_t i = mine.first; i < mine.end; i++)
        s->weights[i] = s->offsets[i] - (s->equation.poles[i] - s->origins[i]);
    for (int64_t j = 0; j < s->equation.count; j++) {
        multiply_weights(s->weights, s->equation.poles, range_common((Range){0, j}, mine),
                         s->origins[j], s->offsets[j], s->equation.poles[j]);
        multiply_weights(s->weights, s->equation.poles,
                         range_common((Range){j + 1, s->equation.count}, mine), s->origins[j],
                         s->offsets[j], s->equation.poles[j]);
    }
    for (int64_t i = mine.first; i < mine.end; i++)
        s->weights[i] = copysign(sqrt(s->weights[i]), s->equation.z[i]);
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
        for (int64_t i = 0; i < s->equation.count; i++) {
            double entry = s->weights[i] / (s->equation.poles[i] - origin - offset);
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
    double weight = s->weights[pole], place = s->equation.poles[pole];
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
