#include "comm/scalapack/host.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Naming these makes a program that links BLACS statically export them.
__attribute__((weak)) void blacs_gridinfo_(const int *context, int *rows, int *cols, int *row,
                                           int *col);
__attribute__((weak)) void blacs_get_(const int *context, const int *what, int *value);

static void *symbol_of(const char *name, void *private_scope)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    return symbol || !private_scope ? symbol : dlsym(private_scope, name);
}

// Handles differ between families of MPI. This call takes none.
static bool is_our_mpi(void *private_scope)
{
    char version[1 << 14] = "";
    int length, (*get_version)(char *, int *);
    *(void **)&get_version = symbol_of("MPI_Get_library_version", private_scope);
    if (get_version)
        get_version(version, &length);
#if defined(OPEN_MPI)
    return strstr(version, "Open MPI");
#elif defined(MPICH)
    return strstr(version, "MPICH") || strstr(version, "Intel(R) MPI") ||
           strstr(version, "MVAPICH");
#else
    return get_version && !strstr(version, "Open MPI") && !strstr(version, "MPICH");
#endif
}

Host host_find(const void *caller)
{
    Dl_info object;
    void *scope =
        dladdr(caller, &object) ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    Host host = {scope, blacs_gridinfo_, blacs_get_, false};
    if (!host.gridinfo || !host.get) {
        *(void **)&host.gridinfo = symbol_of("blacs_gridinfo_", scope);
        *(void **)&host.get = symbol_of("blacs_get_", scope);
    }
    host.has_our_mpi = is_our_mpi(scope);
    return host;
}

void *host_routine(const Host *host, const char *symbol)
{
    static const char IN_THIS_LIBRARY;
    Dl_info ours, found;
    void *routine = symbol_of(symbol, host->scope);
    return routine && dladdr(&IN_THIS_LIBRARY, &ours) && dladdr(routine, &found) &&
                   found.dli_fbase != ours.dli_fbase
               ? routine
               : NULL;
}

bool host_locate(const Host *host, Request *request)
{
    static const int COMMUNICATOR_OF_GRID = 10;
    host->gridinfo(&request->blacs_context, &request->rows, &request->cols, &request->row,
                   &request->col);
    if (request->rows < 1 || request->row < 0)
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
    if (dladdr(core_path, &ours) && realpath(ours.dli_fname, path))
        snprintf(core_path, sizeof core_path, "%s/" PGEMM_CORE_LIBRARY, dirname(path));
}

// A rank that forwarded alone would leave the others waiting, so a failure ends the job.
Handler host_open_core(void)
{
    void *core = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
    Handler handler = core ? (Handler)dlsym(core, "gridmul_pgemm_handle") : NULL;
    if (handler)
        return handler;
    fprintf(stderr,
            ERROR_PREFIX "cannot load " PGEMM_CORE_LIBRARY
                         ": %s; set GRIDMUL_PGEMM=off to run without it\n",
            dlerror());
    exit(EXIT_MACHINE);
}
