// Prints the bytes a second at which OpenMP's threads read an array of the given size.
// Usage: bandwidth BYTES
#include "tests/bench/peer.h"

int main(int argc, char **argv)
{
    // A core fetches several streams faster than one.
    enum { STREAMS = 8, ROUNDS = 9 };
    if (argc != 2)
        return 2;
    size_t length = strtoull(argv[1], NULL, 10) / sizeof(uint64_t) / STREAMS;
    uint64_t *words = filled(length * STREAMS, false), total = 0;
    double samples[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double begin = now();
#pragma omp parallel for simd reduction(+ : total)
        for (size_t i = 0; i < length; i++)
            for (size_t stream = 0; stream < STREAMS; stream++)
                total += words[i + stream * length];
        samples[round] = now() - begin;
    }
    printf("%.0f\n", (double)(length * STREAMS * sizeof *words) / median(samples, ROUNDS));
    free(words);
    return total == 0;
}
