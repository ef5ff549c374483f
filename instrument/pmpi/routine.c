#include "instrument/pmpi/routine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/status.h"
#include "instrument/base/text.h"

FAST_THREAD_LOCAL CallInProgress call_in_progress;

AnyFunction next_definition(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    AnyFunction function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void *library_defining(const char *name)
{
    Dl_info place;
    return dladdr(dlsym(RTLD_NEXT, name), &place) ? place.dli_fbase : NULL;
}

void find_next_function(Routine *routine)
{
    AnyFunction profiled = next_definition(label("P%s", routine->name).text);
    if (!profiled) {
        fprintf(stderr, "gridmul: error: the MPI library has no P%s; link it dynamically\n",
                routine->name);
        _exit(EXIT_MACHINE);
    }
    void *definer = library_defining(routine->name);
    bool another_tool = definer && definer != library_defining("PMPI_Get_version");
    routine->next[ENTRY_MPI] = another_tool ? next_definition(routine->name) : profiled;
    routine->next[ENTRY_PMPI] = profiled;
}
