// Prints the float64 flops a second of all threads together: the FMA peak, or the micro-kernel in
// cache. It runs for about as long as FLOPS take.
// Usage: peak fma|kernel FLOPS
#include "kernels/micro/peak.h"
#include "kernels/micro/rate.h"
#include "tests/bench/peer.h"

static const double SECONDS = 0.1;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int spans = 0;
    double rates = 0;
    for (; rates * SECONDS < strtod(argv[2], NULL); spans++) {
#pragma omp parallel reduction(+ : rates)
        rates += argv[1][0] == 'f' ? peak_rate(SECONDS) : kernel_rate(SECONDS);
    }
    printf("%.0f\n", rates / spans);
    return 0;
}
