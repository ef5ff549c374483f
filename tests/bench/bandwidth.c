// Prints the bytes a second at which OpenMP's threads read an array of the given size, in the
// number of streams that is fastest. Usage: bandwidth BYTES
#include <omp.h>

#include "kernels/matrix/simd.h"
#include "tests/bench/peer.h"

typedef uint64_t Line __attribute__((vector_size(CACHE_LINE)));

enum { AHEAD = 16 };

SIMD_CLONES static uint64_t read_lines(const Line *lines, size_t length, size_t streams)
{
    Line total = {0};
    for (size_t i = 0; i < length; i++)
        for (size_t stream = 0; stream < streams; stream++) {
            __builtin_prefetch(&lines[i + stream * length + AHEAD]);
            total |= lines[i + stream * length];
        }
    return total[0];
}

int main(int argc, char **argv)
{
    enum { MOST_STREAMS = 16, ROUNDS = 9 };
    if (argc != 2)
        return 2;
    size_t count = strtoull(argv[1], NULL, 10) / sizeof(Line),
           threads = (size_t)omp_get_max_threads();
    Line *lines = filled((count + AHEAD) * sizeof(Line) / sizeof(double), false);
    uint64_t total = 0;
    double samples[ROUNDS], best = 0;
    for (size_t streams = 1; streams <= MOST_STREAMS; streams *= 2) {
        size_t length = count / threads / streams;
        for (int round = 0; round < ROUNDS; round++) {
            double begin = now();
#pragma omp parallel for reduction(| : total)
            for (size_t thread = 0; thread < threads; thread++)
                total |= read_lines(lines + thread * streams * length, length, streams);
            samples[round] = now() - begin;
        }
        double rate = (double)(threads * streams * length * sizeof(Line)) / median(samples, ROUNDS);
        best = rate > best ? rate : best;
    }
    printf("%.0f\n", best);
    free(lines);
    return total == 0;
}
