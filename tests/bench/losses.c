// Prints the share of the FMA peak that one thread reaches at each step towards a local product:
// the micro-kernel with both operands in L1, with A from L2, the macro-kernel, and that with
// packing. Usage: losses TYPE M N K ROUNDS, as in `losses d 1500 3000 1000 9`
#include <string.h>

#include "kernels/matrix/buffer.h"
#include "kernels/micro/peak.h"
#include "kernels/product/product.h"
#include "tests/bench/peer.h"

enum { FROM_L1, FROM_L2, MACROKERNEL, WITH_PACKING, STEPS };

static View matrix(ElementType type, int64_t rows, int64_t cols)
{
    const Element *element = &ELEMENTS[type];
    return view_dense(filled((size_t)(rows * cols * element->reals), element->single), type, rows,
                      cols);
}

// A block of A meets one sliver of B. For L1, each tile has the same sliver of A, of a depth that
// fits there.
static double strip_rate(const ProductSpec *spec, View a, View b, View c, bool from_l1)
{
    enum { CALLS = 300, L1_BYTES = 24 << 10 };
    const Microkernel *kernel = &spec->kernel;
    const Element *element = &ELEMENTS[spec->type];
    int64_t size = element->size / element->reals, depth = spec->blocking.depth * element->reals;
    int64_t sliver = kernel->rows * depth * size;
    Strip strip = {.rows = spec->blocking.block_bytes / sliver * kernel->rows,
                   .cols = kernel->cols,
                   .depth = from_l1 ? L1_BYTES / (kernel->rows + kernel->cols) / size : depth,
                   .alpha = 1,
                   .a = a.data,
                   .b = b.data,
                   .c = c.data,
                   .a_tile_step = from_l1 ? 0 : sliver,
                   .b_k_stride = kernel->cols,
                   .b_row_stride = 1};
    double begin = now();
    for (int call = 0; call < CALLS; call++)
        microkernel_run(kernel, &strip, (Prefetch[PREFETCHES]){{0}});
    return CALLS * strip_flops(&strip) / (now() - begin);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    char letter = argv[1][0];
    int m = number(argv[2]), n = number(argv[3]), k = number(argv[4]), rounds = number(argv[5]);
    ProductSpec spec = {.type = element_type(strchr("sc", letter), strchr("cz", letter)),
                        .packed = true,
                        .threads = 1,
                        .rows = m,
                        .cols = n,
                        .longest_depth = k};
    if (!microkernel_query(spec.type, &spec.kernel))
        return 1;
    spec.blocking = blocking_here(spec.type, &spec.kernel);
    View a = matrix(spec.type, m, k), b = matrix(spec.type, k, n), c = matrix(spec.type, m, n);
    char *workspace = filled((size_t)product_workspace_bytes(&spec) / 4, true);
    static double rates[STEPS][MOST_SAMPLES];
    for (int round = 0; round < rounds; round++) {
        Product product;
        product_arrange(&product, &spec, &(Arena){workspace, 0});
        double before = peak_rate(0.005);
        rates[FROM_L1][round] = strip_rate(&spec, a, b, c, true);
        rates[FROM_L2][round] = strip_rate(&spec, a, b, c, false);
        double begin = now(), flops = element_flops(spec.type, m, n, k);
        product_run(&product, 1, (Panel){.view = a}, (Panel){.view = view_transpose(b)}, 0, c,
                    NULL);
        double seconds = now() - begin;
        rates[MACROKERNEL][round] =
            flops / (seconds - product.pack_seconds[OF_A] - product.pack_seconds[OF_B]);
        rates[WITH_PACKING][round] = flops / seconds;
        double peak = (before + peak_rate(0.005)) / (ELEMENTS[spec.type].single ? 1 : 2);
        for (int step = 0; step < STEPS; step++)
            rates[step][round] /= peak;
    }
    for (int step = 0; step < STEPS; step++)
        printf("%.2f%c", median(rates[step], rounds), step + 1 < STEPS ? ' ' : '\n');
    return 0;
}
