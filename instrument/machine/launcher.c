#include "instrument/machine/launcher.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/report.h"
#include "instrument/base/text.h"

typedef struct {
    const char *name, *size_variable, *rank_variable;
} Launcher;

// An mpiexec inside an allocation runs under srun, so the innermost launcher comes first.
static const Launcher LAUNCHERS[] = {
    {"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"MPICH's mpiexec", "PMI_SIZE", "PMI_RANK"},
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
};

static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

bool launched_by_srun(void)
{
    return getenv("SLURM_STEP_NUM_TASKS") && !getenv("MPI_LOCALNRANKS") &&
           !getenv("OMPI_COMM_WORLD_SIZE");
}

static const Launcher *current_launcher(void)
{
    if (launched_by_srun())
        return &LAUNCHERS[COUNT_OF(LAUNCHERS) - 1];
    for (int i = 0; i < COUNT_OF(LAUNCHERS); i++)
        if (getenv(LAUNCHERS[i].size_variable))
            return &LAUNCHERS[i];
    return NULL;
}

int launcher_rank(void)
{
    return current_launcher() ? number_in(current_launcher()->rank_variable) : 0;
}

const char *launcher_name(void)
{
    return current_launcher() ? current_launcher()->name : "none";
}

bool launcher_matches(int world_size, const char *library, Status *status)
{
    const Launcher *launcher = current_launcher();
    if (world_size > 1 || !launcher || number_in(launcher->size_variable) <= 1)
        return true;
    bool open_mpi = strstr(library, "Open MPI");
    return status_fail(status, EXIT_MACHINE,
                       "launcher mismatch: %s started %d processes (%s), but each is alone in its "
                       "MPI world. gridmul was built with %s: launch it with that library's "
                       "mpiexec (%s on Debian), or with srun --mpi=%s",
                       launcher->name, number_in(launcher->size_variable), launcher->size_variable,
                       library, open_mpi ? "mpiexec.openmpi" : "mpiexec.mpich",
                       open_mpi ? "pmix" : "pmi2");
}

int launcher_report_once(const Status *status)
{
    if (launcher_rank() == 0)
        return status_report(status);
    // Some launchers kill the first process, and its message, as soon as another fails.
    if (status->code != 0)
        usleep(500000);
    return status->code;
}
