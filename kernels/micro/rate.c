#include "kernels/micro/rate.h"

#include <math.h>

#include "instrument/region.h"
#include "kernels/micro/blis_library.h"
#include "kernels/micro/microkernel.h"

enum { DEPTH = 192, SIDE = 192, TILES = 4, CALLS = 16, BURSTS = 9 };

static double burst_flops(const Microkernel *kernel, View a, View b, View c)
{
    if (!kernel) {
        blis_gemm(1, a, b, 0, c, 1);
        return element_flops(FLOAT64, SIDE, SIDE, DEPTH);
    }
    // Every tile has the same slivers, which stay in L1, and C is one column of tiles.
    Strip strip = {.rows = TILES * kernel->rows,
                   .cols = kernel->cols,
                   .depth = DEPTH,
                   .alpha = 1,
                   .a = a.data,
                   .b = b.data,
                   .c = c.data,
                   .b_k_stride = kernel->cols,
                   .b_row_stride = 1,
                   .c_stride = c.col_stride};
    for (int call = 0; call < CALLS; call++)
        microkernel_run(kernel, &strip, (Prefetch[PREFETCHES]){{0}});
    return CALLS * element_flops(FLOAT64, strip.rows, strip.cols, DEPTH);
}

double kernel_rate(double seconds)
{
    Microkernel kernel;
    Buffer buffer;
    View all;
    bool known = microkernel_query(FLOAT64, &kernel);
    if (!view_allocate(&all, &buffer, FLOAT64, SIDE, 3 * (int64_t)DEPTH))
        return NAN;
    // Zeros draw less power than real data, and so would run at a higher clock.
    for (int64_t i = 0; i < buffer.bytes / 8; i++)
        real_store(buffer.data, i, false, 1.0 / (double)(i % 1021 + 3));
    double rates[BURSTS];
    for (int burst = 0; burst < BURSTS; burst++) {
        double begin = clock_now(), flops = 0, elapsed;
        do
            flops += burst_flops(known ? &kernel : NULL, view_block(all, 0, 0, SIDE, DEPTH),
                                 view_block(all, 0, DEPTH, DEPTH, SIDE),
                                 view_block(all, 0, 2 * (int64_t)DEPTH, SIDE, SIDE));
        while ((elapsed = clock_now() - begin) < seconds / BURSTS);
        int place = burst;
        for (; place > 0 && rates[place - 1] > flops / elapsed; place--)
            rates[place] = rates[place - 1];
        rates[place] = flops / elapsed;
    }
    buffer_free(&buffer);
    return rates[BURSTS / 2];
}
