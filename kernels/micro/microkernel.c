#include "kernels/micro/microkernel.h"

#include <stdlib.h>

#include "kernels/micro/blis_library.h"
#include "kernels/micro/families.h"

// The widest; or, when the user has named a kernel of BLIS's, the widest that is no wider.
static const OwnKernels *own_kernels(void)
{
    const OwnKernels *sets[] = {avx512_kernels(), avx2_kernels(), neon_kernels()};
    for (size_t i = 0; i < sizeof sets / sizeof(const OwnKernels *); i++)
        if (sets[i] && (!getenv(ARCH_VARIABLE) || !family_named(sets[i]->family) ||
                        family_rate(sets[i]->family) <= family_rate(blis_arch_in_use())))
            return sets[i];
    return NULL;
}

bool microkernel_query(ElementType type, Microkernel *kernel)
{
    const Element *element = &ELEMENTS[type];
    const OwnKernels *own = own_kernels();
    BlisKernel blis;
    bool has_blis = blis_kernel_query(type, &blis);
    if (has_blis)
        *kernel = (Microkernel){blis_arch_in_use(), blis.rows, blis.cols, blis, NULL};
    if (!own)
        return has_blis;
    int64_t rows = own->row_bytes * element->reals / element->size;
    bool as_wide = has_blis && family_rate(blis_arch_in_use()) >= family_rate(own->family);
    if (!as_wide || blis.rows != rows || blis.cols != own->cols)
        *kernel = (Microkernel){as_wide ? blis_arch_in_use() : own->family, rows, own->cols, {0}, NULL};
    kernel->own = element->single ? own->in_single : own->in_double;
    return true;
}

void microkernel_run(const Microkernel *kernel, const Strip *strip, Prefetch ahead[PREFETCHES])
{
    // BLIS's kernel would multiply the padding of a narrow strip too.
    bool plain = strip->cols == kernel->cols && strip->b_row_stride == 1 &&
                 strip->b_k_stride == kernel->cols;
    if (kernel->blis.function && (plain || !kernel->own))
        blis_kernel_run(&kernel->blis, strip, ahead);
    else
        kernel->own(strip, ahead);
}
