#include "kernels/eigen/chain.h"

#include "kernels/eigen/two_sided.h"
#include "kernels/matrix/team.h"
#include "kernels/micro/strip.h"

enum { MOST_VECTORS = 4 };

typedef struct {
    const char *chain;
    char *z;
    int64_t links, step, row_bytes;
    bool single, is_complex;
} Application;

// NOLINTBEGIN(readability-duplicate-include)
#define BYTES 16
#define REGISTERS 16
#define TARGET
#define REAL float
#define NAME(name) name##_float_plain
#include "kernels/eigen/chain_kernel.h"
#define REAL double
#define NAME(name) name##_double_plain
#include "kernels/eigen/chain_kernel.h"

#if defined(__x86_64__)
#undef BYTES
#undef REGISTERS
#undef TARGET
#define BYTES 32
#define REGISTERS 16
#define TARGET __attribute__((target("avx2,fma")))
#define REAL float
#define NAME(name) name##_float_avx2
#include "kernels/eigen/chain_kernel.h"
#define REAL double
#define NAME(name) name##_double_avx2
#include "kernels/eigen/chain_kernel.h"

#undef BYTES
#undef REGISTERS
#undef TARGET
#define BYTES 64
#define REGISTERS 32
#define TARGET __attribute__((target("avx512f")))
#define REAL float
#define NAME(name) name##_float_avx512
#include "kernels/eigen/chain_kernel.h"
#define REAL double
#define NAME(name) name##_double_avx512
#include "kernels/eigen/chain_kernel.h"
#endif
// NOLINTEND(readability-duplicate-include)

static void apply_share(void *context, int thread, int threads)
{
    const Application *job = context;
    Range bytes = range_share(job->row_bytes, CACHE_LINE, threads, thread);
#if defined(__x86_64__)
    if (avx512_kernels())
        (job->single ? apply_float_avx512 : apply_double_avx512)(job, bytes);
    else if (avx2_kernels())
        (job->single ? apply_float_avx2 : apply_double_avx2)(job, bytes);
    else
#endif
        (job->single ? apply_float_plain : apply_double_plain)(job, bytes);
}

void chain_apply(const char *chain, int64_t links, View z, int threads)
{
    const Element *element = &ELEMENTS[z.type];
    team_run("reflect", threads, apply_share,
             &(Application){chain, z.data, links, z.row_stride * element->size,
                            round_up(z.cols * element->size, CACHE_LINE), element->single,
                            element->reals == 2});
}

static char *entry_of(char *link, ElementType type, int64_t index)
{
    return link + (LINK_PADDING + index) * ELEMENTS[type].size;
}

void link_store(char *link, ElementType type, const Handover *reflector, int64_t slot)
{
    handover_store(reflector, slot, type, entry_of(link, type, 0));
    element_store(type, entry_of(link, type, band_width(type) + LINK_PADDING), reflector->last);
}

void chain_finish(char *chain, ElementType type, int64_t links)
{
    int64_t width = band_width(type);
    for (int64_t index = 0; index < links; index++) {
        char *link = chain + index * link_bytes(type),
             *products = entry_of(link, type, width + LINK_PADDING + 1);
        // Each later reflector starts a row further down, so its zeros come first.
        View later = {entry_of(link + link_bytes(type), type, -1),
                      width,
                      LINK_PADDING - index % LINKS_AT_ONCE,
                      1,
                      width + LINK_EXTRAS - 1,
                      type,
                      false};
        two_sided_product(&(TwoSided){later, .w = entry_of(link, type, 0), .z = products}, 1, NULL);
        for (char *product = products; product < products + later.cols * ELEMENTS[type].size;
             product += ELEMENTS[type].size)
            element_store(type, product, conj(element_load(type, product)));
    }
}
