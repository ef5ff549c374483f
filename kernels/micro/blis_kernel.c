#include <blis.h>

#include "kernels/micro/blis_kernel.h"

#include <string.h>

#include "kernels/micro/blis_library.h"

// The context's accessors are inline and differ between releases that share a soname, so the
// packed path needs a header that it knows and a library that matches the header.
#if defined(BLIS_VERSION_MAJOR) && BLIS_VERSION_MAJOR == 2
#define KNOWN_VERSION "2.0"
#define GEMM_KERNEL(type, context) bli_cntx_get_ukr_dt(type, BLIS_GEMM_UKR, context)
#define PREFERS_ROWS(type, context) bli_cntx_ukr_prefers_rows_dt(type, BLIS_GEMM_UKR, context)
#elif !defined(BLIS_VERSION_STRING) && defined(BLIS_NUM_PACKM_KERS)
#define KNOWN_VERSION "0.9"
#define GEMM_KERNEL(type, context) bli_cntx_get_l3_nat_ukr_dt(type, BLIS_GEMM_UKR, context)
#define PREFERS_ROWS(type, context)                                                                \
    bli_cntx_l3_nat_ukr_prefers_rows_dt(type, BLIS_GEMM_UKR, context)
#endif

typedef void (*GemmKernel)(dim_t m, dim_t n, dim_t k, const void *alpha, const void *a,
                           const void *b, const void *beta, void *c, inc_t row_stride,
                           inc_t col_stride, const auxinfo_t *hints, const void *context);

bool blis_kernel_query(ElementType type, BlisKernel *kernel)
{
#ifdef KNOWN_VERSION
    if (strncmp(blis_version(), KNOWN_VERSION, strlen(KNOWN_VERSION)) != 0)
        return false;
    cntx_t *context = (cntx_t *)bli_gks_query_cntx();
    num_t real = ELEMENTS[type].single ? BLIS_FLOAT : BLIS_DOUBLE;
    dim_t mr = bli_cntx_get_blksz_def_dt(real, BLIS_MR, context);
    dim_t nr = bli_cntx_get_blksz_def_dt(real, BLIS_NR, context);
    bool by_rows = PREFERS_ROWS(real, context);
    *kernel = (BlisKernel){.function = (void (*)(void))GEMM_KERNEL(real, context),
                           .context = context,
                           .rows = by_rows ? nr : mr,
                           .cols = by_rows ? mr : nr,
                           .single = ELEMENTS[type].single,
                           .prefers_rows = by_rows};
    // Some kernels want padded or duplicated slivers, which pack.c does not make.
    return mr == bli_cntx_get_blksz_max_dt(real, BLIS_MR, context) &&
           nr == bli_cntx_get_blksz_max_dt(real, BLIS_NR, context) &&
           kernel->rows % ELEMENTS[type].reals == 0;
#else
    (void)type;
    (void)kernel;
    return false;
#endif
}

// A call takes under a microsecond, so each instruction between two of them shows in the rate.
SPECIALISED void run_tiles(BlisKernel kernel, Strip strip, Prefetch ahead[PREFETCHES], bool by_rows)
{
    float floats[2] = {(float)strip.alpha, (float)strip.beta};
    double doubles[2] = {strip.alpha, strip.beta};
    const void *alpha = kernel.single ? (const void *)&floats[0] : &doubles[0];
    const void *beta = kernel.single ? (const void *)&floats[1] : &doubles[1];
    int64_t c_step = kernel.rows * (int64_t)(kernel.single ? sizeof(float) : sizeof(double));
    auxinfo_t hints = {.a_next = (void *)strip.b, .b_next = (void *)strip.b};
    for (int64_t left = strip.rows; left > 0;
         left -= kernel.rows, strip.a += strip.a_tile_step, strip.c += c_step) {
        int64_t rows = min64(kernel.rows, left);
        prefetch_advance(&ahead[0]);
        prefetch_advance(&ahead[1]);
        // A kernel that prefers rows computes C^T = B^T A^T, and C^T is row-major.
        if (by_rows) {
            hints.b_next = (void *)(strip.a + strip.a_tile_step);
            ((GemmKernel)kernel.function)(strip.cols, rows, strip.depth, alpha, strip.b, strip.a,
                                          beta, strip.c, strip.c_stride, 1, &hints, kernel.context);
        } else {
            hints.a_next = (void *)(strip.a + strip.a_tile_step);
            ((GemmKernel)kernel.function)(rows, strip.cols, strip.depth, alpha, strip.a, strip.b,
                                          beta, strip.c, 1, strip.c_stride, &hints, kernel.context);
        }
    }
}

void blis_kernel_run(const BlisKernel *kernel, const Strip *strip, Prefetch ahead[PREFETCHES])
{
    if (kernel->prefers_rows)
        run_tiles(*kernel, *strip, ahead, true);
    else
        run_tiles(*kernel, *strip, ahead, false);
}
