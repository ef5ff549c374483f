#include <blis.h>

#include "kernels/micro/blis_library.h"

#include <stdio.h>
#include <string.h>

static const char *const BUILT_ARCHS[] = {
#ifdef BLIS_CONFIG_SKX
    "skx",
#endif
#ifdef BLIS_CONFIG_KNL
    "knl",
#endif
#ifdef BLIS_CONFIG_HASWELL
    "haswell",
#endif
#ifdef BLIS_CONFIG_SANDYBRIDGE
    "sandybridge",
#endif
#ifdef BLIS_CONFIG_PENRYN
    "penryn",
#endif
#ifdef BLIS_CONFIG_ZEN3
    "zen3",
#endif
#ifdef BLIS_CONFIG_ZEN2
    "zen2",
#endif
#ifdef BLIS_CONFIG_ZEN
    "zen",
#endif
#ifdef BLIS_CONFIG_GENERIC
    "generic",
#endif
    NULL};

const char *blis_version(void)
{
    return bli_info_get_version_str();
}

const char *blis_arch_name(int id)
{
    // Numbers differ between releases, so ask the library. Its list is as long as its header's.
    return id >= 0 && id < BLIS_NUM_ARCHS ? bli_arch_string((arch_t)id) : NULL;
}

bool blis_arch_is_built(const char *name)
{
    for (const char *const *built = BUILT_ARCHS; *built; built++)
        if (strcmp(*built, name) == 0)
            return true;
    return false;
}

int blis_own_choice(void)
{
#if defined(__x86_64__)
    return (int)bli_cpuid_query_id();
#else
    return -1;
#endif
}

static char arch_number[16];

// The Makefile sends BLIS's calls of getenv here. BLIS trusts its variables, and crashes or aborts
// on a wrong one, so it is shown none but the kernel that has been checked against this CPU.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name
char *__wrap_getenv(const char *name);
char *__wrap_getenv(const char *name)
{
    return arch_number[0] && strcmp(name, ARCH_VARIABLE) == 0 ? arch_number : NULL;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

int blis_start(int id)
{
    if (blis_arch_name(id) && blis_arch_is_built(blis_arch_name(id)))
        snprintf(arch_number, sizeof arch_number, "%d", id);
    bli_init();
    return (int)bli_arch_query_id();
}

static const num_t BLIS_TYPES[ELEMENT_TYPES] = {BLIS_FLOAT, BLIS_DOUBLE, BLIS_SCOMPLEX,
                                                BLIS_DCOMPLEX};

static void attach_view(obj_t *object, View view)
{
    // BLIS checks the stride along a dimension of 1 too, though it never steps along it.
    if (view.cols == 1 && view.row_stride == 1)
        view.col_stride = view.rows;
    else if (view.rows == 1 && view.col_stride == 1)
        view.row_stride = view.cols;
    bli_obj_create_with_attached_buffer(BLIS_TYPES[view.type], view.rows, view.cols, view.data,
                                        view.row_stride, view.col_stride, object);
    bli_obj_set_conj(view.conjugate ? BLIS_CONJUGATE : BLIS_NO_CONJUGATE, object);
}

static void attach_scalar(obj_t *object, ElementType type, Scalar value)
{
    bli_obj_scalar_init_detached(BLIS_TYPES[type], object);
    bli_setsc(creal(value), cimag(value), object);
}

void blis_gemm(Scalar alpha, View a, View b, Scalar beta, View c, int threads)
{
    if (c.rows == 0 || c.cols == 0)
        return;
    if (a.cols == 0) {
        view_scale(c, beta, threads);
        return;
    }
    obj_t alpha_object, a_object, b_object, beta_object, c_object;
    attach_scalar(&alpha_object, c.type, alpha);
    attach_scalar(&beta_object, c.type, beta);
    attach_view(&a_object, a);
    attach_view(&b_object, b);
    attach_view(&c_object, c);
    rntm_t runtime;
    bli_rntm_init_from_global(&runtime);
    bli_rntm_set_num_threads(threads, &runtime);
    // The global object leaves off the path for thin products, which a plain call has. Before
    // 2.0, its float32 kernels read past the end of the caller's matrices.
    bli_rntm_set_l3_sup(c.type != FLOAT32, &runtime);
    bli_gemm_ex(&alpha_object, &a_object, &b_object, &beta_object, &c_object, NULL, &runtime);
}
