#include "kernels/micro/microkernel.h"

#include <string.h>

#include "kernels/micro/families.h"
#include "kernels/micro/kernel_choice.h"

// The widest; or, when the user has named a kernel of BLIS's, the widest that is no wider.
static const OwnKernels *own_kernels(void)
{
    const OwnKernels *sets[] = {avx512_kernels(), avx2_kernels(), neon_kernels()};
    for (size_t i = 0; i < sizeof sets / sizeof(const OwnKernels *); i++)
        if (sets[i] && (!kernel_choice()->requested || !family_named(sets[i]->family) ||
                        family_rate(sets[i]->family) <= family_rate(kernel_choice()->name)))
            return sets[i];
    return NULL;
}

static bool runs_on_amd(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_is("amd");
#else
    return false;
#endif
}

bool microkernel_query(ElementType type, Microkernel *kernel)
{
    const Element *element = &ELEMENTS[type];
    const OwnKernels *own = own_kernels();
    const char *blis_family = kernel_choice()->name;
    BlisKernel blis;
    bool has_blis = blis_kernel_query(type, &blis);
    bool as_wide = has_blis && (!own || family_rate(blis_family) >= family_rate(own->family));
    // Portable C is no match for vectors, whatever the processor.
    as_wide = as_wide && !(own && strcmp(blis_family, "generic") == 0);
    // On AMD's cores ours measures faster: it loops over tiles and prefetches by itself.
    bool uses_blis = as_wide && !(own && runs_on_amd());
    int64_t own_rows = own ? own->row_bytes * element->reals / element->size : 0;
    if (uses_blis)
        *kernel = (Microkernel){blis_family, blis.rows, blis.cols, blis, own, NULL};
    else if (own)
        *kernel = (Microkernel){
            .family = own->family, .rows = own_rows, .cols = own->cols, .own_set = own};
    if (own && kernel->rows == own_rows && kernel->cols == own->cols)
        kernel->own = element->single ? own->in_single : own->in_double;
    return uses_blis || own;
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
