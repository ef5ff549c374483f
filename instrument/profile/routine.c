#include "instrument/profile/routine.h"

#include <stdio.h>
#include <unistd.h>

#include "instrument/base/status.h"
#include "instrument/base/text.h"

FAST_THREAD_LOCAL CallInProgress call_in_progress;

AnyFunction next_definition(const char *name)
{
    return image_function(linker_next_image(name), name);
}

void find_next_function(Callee *routine)
{
    AnyFunction profiled = next_definition(label("P%s", routine->name).text);
    if (!profiled) {
        fprintf(stderr, "gridmul: error: the MPI library has no P%s; link it dynamically\n",
                routine->name);
        _exit(EXIT_MACHINE);
    }
    Image definer = linker_next_image(routine->name);
    bool another_tool =
        definer.dynamic && definer.dynamic != linker_next_image("PMPI_Get_version").dynamic;
    routine->next[ENTRY_MPI] = another_tool ? next_definition(routine->name) : profiled;
    routine->next[ENTRY_PMPI] = profiled;
}
