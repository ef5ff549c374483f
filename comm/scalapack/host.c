#include "comm/scalapack/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/matrix/cores.h"

// Naming these makes a program that links BLACS statically export them.
__attribute__((weak)) void blacs_gridinfo_(const int *context, int *rows, int *cols, int *row,
                                           int *col);
__attribute__((weak)) void blacs_get_(const int *context, const int *what, int *value);

static void *symbol_of(const char *name, void *private_scope)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    return symbol || !private_scope ? symbol : dlsym(private_scope, name);
}

// Since MPI 5, one library can come with its own ABI or with the standard one, under one name.
static bool has_standard_abi(void *private_scope)
{
    int major = -1, minor, (*get_version)(int *, int *);
    *(void **)&get_version = symbol_of("MPI_Abi_get_version", private_scope);
    if (get_version)
        get_version(&major, &minor);
    return major > 0;
}

// Handles differ between families of MPI. These calls take none.
static bool is_our_mpi(void *private_scope)
{
    char version[1 << 14] = "";
    int length, (*get_version)(char *, int *);
    *(void **)&get_version = symbol_of("MPI_Get_library_version", private_scope);
    if (get_version)
        get_version(version, &length);
#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0
    return has_standard_abi(private_scope);
#endif
    if (has_standard_abi(private_scope))
        return false;
#if defined(OPEN_MPI)
    return strstr(version, "Open MPI");
#elif defined(MPICH)
    return strstr(version, "MPICH") || strstr(version, "Intel(R) MPI") ||
           strstr(version, "MVAPICH");
#else
    return get_version && !strstr(version, "Open MPI") && !strstr(version, "MPICH");
#endif
}

// On one rank, numroc returns the count that it is given. A ScaLAPACK with 4-byte integers sees
// only the low half of each of these arguments, and so cannot return the whole of this one.
static bool has_wide_integers(void *private_scope)
{
    const int64_t count = (INT64_C(0x1357) << 32) + 1, zero = 0, one = 1;
    int64_t (*numroc)(const int64_t *count, const int64_t *block, const int64_t *rank,
                      const int64_t *first_owner, const int64_t *ranks);
    *(void **)&numroc = symbol_of("numroc_", private_scope);
    return numroc && numroc(&count, &one, &zero, &zero, &one) == count;
}

void *host_scope(const void *caller)
{
    Dl_info object;
    return dladdr(caller, &object) ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

Host host_find(const void *caller)
{
    void *scope = host_scope(caller);
    Host host = {scope, blacs_gridinfo_, .get = blacs_get_};
    if (!host.gridinfo || !host.get) {
        *(void **)&host.gridinfo = symbol_of("blacs_gridinfo_", scope);
        *(void **)&host.get = symbol_of("blacs_get_", scope);
    }
    host.has_our_mpi = is_our_mpi(scope);
    host.has_wide_integers = has_wide_integers(scope);
    return host;
}

// The profiler has ScaLAPACK's routines too, only to watch them. A call of MPI must still reach it.
static bool is_theirs(const void *symbol, const char *name)
{
    static const char IN_THIS_LIBRARY;
    Dl_info ours, found;
    return symbol && dladdr(&IN_THIS_LIBRARY, &ours) && dladdr(symbol, &found) &&
           found.dli_fbase != ours.dli_fbase &&
           (strstr(name, "MPI_") || !strstr(found.dli_fname, "libgridmul-profile"));
}

// A call that was its caller's last act seems to come from elsewhere, so all objects are tried
// then.
void *host_routine(const Host *host, const char *symbol)
{
    void *routine = symbol_of(symbol, host->scope);
    for (const struct link_map *object = _r_debug.r_map; object && !is_theirs(routine, symbol);
         object = object->l_next) {
        void *scope = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        routine = scope ? dlsym(scope, symbol) : NULL;
    }
    return is_theirs(routine, symbol) ? routine : NULL;
}

GridPlace host_place(const Host *host, int blacs_context)
{
    GridPlace at;
    host->gridinfo(&blacs_context, &at.rows, &at.cols, &at.row, &at.col);
    return at.rows < 1 || at.row < 0 ? (GridPlace){0} : at;
}

bool host_locate(const Host *host, Request *request)
{
    static const int COMMUNICATOR_OF_GRID = 10;
    request->grid = host_place(host, request->blacs_context);
    if (request->grid.rows == 0)
        return false;
    host->get(&request->blacs_context, &COMMUNICATOR_OF_GRID, &request->comm);
    return true;
}

static char core_path[PATH_MAX + sizeof PGEMM_CORE_LIBRARY];

// Now, since this library's own path may be relative, and the program may change its folder.
__attribute__((constructor)) static void find_core(void)
{
    Dl_info ours;
    char path[PATH_MAX];
    int programs_errno = errno;
    if (dladdr(core_path, &ours) && realpath(ours.dli_fname, path))
        snprintf(core_path, sizeof core_path, "%s/" PGEMM_CORE_LIBRARY, dirname(path));
    errno = programs_errno;
}

Handler host_open_core(void)
{
    // The core brings OpenMP with it, which obeys OMP_PROC_BIND by pinning the thread that loads
    // it.
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    bool has_mask = sched_getaffinity(0, sizeof mask, mask) == 0;
    void *core = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
    if (has_mask)
        sched_setaffinity(0, sizeof mask, mask);
    return core ? (Handler)dlsym(core, "gridmul_pgemm_handle") : NULL;
}
