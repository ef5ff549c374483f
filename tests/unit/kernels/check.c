// Checks the local product on each of our own kernels that this processor has, against sums in long
// double. It needs neither MPI nor BLIS, so it also runs on an emulated processor. Prints their
// families.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "instrument/region.h"
#include "kernels/micro/blis_library.h"
#include "kernels/micro/kernel_choice.h"
#include "kernels/product/product.h"

// These stand in for BLIS.
bool blis_kernel_query(ElementType type, BlisKernel *kernel)
{
    (void)type, (void)kernel;
    return false;
}

void blis_kernel_run(const BlisKernel *kernel, const Strip *strip, Prefetch ahead[PREFETCHES])
{
    (void)kernel, (void)strip, (void)ahead;
    abort();
}

void blis_gemm(Scalar alpha, View a, View b, Scalar beta, View c, int threads)
{
    (void)alpha, (void)a, (void)b, (void)beta, (void)c, (void)threads;
    abort();
}

const KernelChoice *kernel_choice(void)
{
    static const KernelChoice GENERIC = {.name = "generic"};
    return &GENERIC;
}

static int64_t below(int64_t limit)
{
    static uint64_t count;
    return (int64_t)(key_mix(16, count++) % (uint64_t)limit);
}

static View random_view(ElementType type, int64_t rows, int64_t cols, bool may_turn)
{
    bool turned = may_turn && below(2);
    View view = view_dense(malloc((size_t)(rows * cols * ELEMENTS[type].size)), type,
                           turned ? cols : rows, turned ? rows : cols);
    for (int64_t i = 0; i < rows * cols * ELEMENTS[type].reals; i++)
        real_store(view.data, i, ELEMENTS[type].single, (double)(below(2001) - 1000) / 1000);
    view.conjugate = turned && below(2);
    return turned ? view_transpose(view) : view;
}

static long double complex entry(View view, int64_t row, int64_t col)
{
    Scalar value = element_load(view.type, view_at(view, row, col));
    return view.conjugate ? conj(value) : value;
}

static int wrong_entries(const OwnKernels *own, ElementType type, int64_t m, int64_t n, int64_t k)
{
    const Element *element = &ELEMENTS[type];
    Microkernel kernel = {.rows = own->row_bytes * element->reals / element->size,
                          .cols = own->cols,
                          .own_set = own,
                          .own = element->single ? own->in_single : own->in_double};
    ProductSpec spec = {.type = type,
                        .packed = true,
                        .threads = 1,
                        .kernel = kernel,
                        .blocking = blocking_choose(type, &kernel, 32 << 10, 1 << 20),
                        .rows = m,
                        .cols = n,
                        .longest_depth = k};
    View a = random_view(type, m, k, true), b = random_view(type, k, n, true);
    View before = random_view(type, m, n, false), c = random_view(type, m, n, false);
    Scalar alpha = scalar_make(2, (double)(below(2) * (element->reals - 1))),
           beta = (double)below(3);
    Product product;
    Buffer workspace;
    int wrong = 0;
    if (!buffer_allocate(&workspace, product_workspace_bytes(&spec) + 4096))
        abort();
    product_arrange(&product, &spec, &(Arena){workspace.data, 0});
    view_copy(c, before);
    product_run(&product, alpha, panel_of(a), panel_of(view_transpose(b)), beta, c, NULL);
    for (int sample = 0; sample < 200; sample++) {
        int64_t row = sample % 3 ? below(m) : m - 1, col = sample % 5 ? below(n) : n - 1;
        long double complex sum = 0;
        for (int64_t l = 0; l < k; l++)
            sum += entry(a, row, l) * entry(b, l, col);
        wrong += !(cabsl(alpha * sum + beta * entry(before, row, col) - entry(c, row, col)) <=
                   16 * (double)(k + 2) * element->roundoff);
    }
    buffer_free(&workspace);
    free(a.data);
    free(b.data);
    free(c.data);
    free(before.data);
    return wrong;
}

int main(void)
{
    const OwnKernels *sets[] = {avx2_kernels(), avx512_kernels(), neon_kernels()};
    int wrong = 0;
    for (int set = 0; set < 3; set++) {
        for (int trial = 0; trial < 144 && sets[set]; trial++) {
            bool thin = trial % 5 == 0, deep = trial % 7 == 0;
            int64_t m = 1 + below(100) + (thin && !deep ? 1600 : 0),
                    n = 1 + below(thin ? 16 >> below(5) : 40);
            int64_t k = 1 + below(60) + (deep ? 1100 : 0);
            if (trial >= 120) {
                *(trial % 3 ? &m : &n) = 1 + below(4);
                k = 256 + below(trial % 8 ? 40 : 2500);
            }
            wrong += wrong_entries(sets[set], trial % ELEMENT_TYPES, m, n, k);
        }
        if (sets[set])
            puts(sets[set]->family);
    }
    return wrong > 0;
}
