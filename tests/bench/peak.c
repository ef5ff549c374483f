// Prints the float64 flops a second of all threads together: the FMA peak for vectors of that many
// bits, or with 0 the micro-kernel in cache. It runs for about as long as FLOPS take.
// Usage: peak VECTOR_BITS FLOPS
#include "kernels/micro/rate.h"
#include "tests/bench/fma.h"

static const double SECONDS = 0.1;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int bits = number(argv[1]), spans = 0;
    double rates = 0;
    for (; rates * SECONDS < strtod(argv[2], NULL); spans++) {
#pragma omp parallel reduction(+ : rates)
        rates += bits ? fma_rate(bits, SECONDS) : kernel_rate(SECONDS);
    }
    printf("%.0f\n", rates / spans);
    return 0;
}
