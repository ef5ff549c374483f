#include "app/study/environment.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/text.h"

// What it takes to reach the controller.
#define CONNECTION "SLURM_@(CONF*|JWT|SACK_*)"

// The first rule that matches both the command and the variable decides.
static const struct {
    const char *command, *variable;
    bool passes;
} RULES[] = {
    {"*", CONNECTION, true},
    // A job's cluster is stored with its id, and a filter would hide a job that still waits.
    {"squeue", "@(SQUEUE|SLURM)_*", false},
    // The rest describe a surrounding allocation, or would reach the job's srun as options.
    {"sbatch", "SLURM_@(CLUSTERS|MPI_TYPE|PMI*|SPANK_*)", true},
    {"sbatch", "@(SLURM|SRUN)_*", false},
    // Those that say where a job runs, and on whose account, stay the user's choice.
    {"sbatch",
     "SBATCH_@(WAIT|DEBUG|ARRAY_INX|INPUT|OUTPUT|ERROR|OPEN_MODE|EXPORT|GET_USER_ENV|HINT|SIGNAL)",
     false},
    // Any launcher may start srun, which needs the variables of its allocation.
    {"*", "@(SLURM|SRUN)_@(STD*MODE|INPUT|OUTPUT|ERROR|OPEN_MODE|LABELIO|DEBUG*|EXIT_*)", false},
    {"*", "@(SLURM|SRUN)_@(EXPORT_ENV|REMOTE_CWD|WORKING_DIR|BCAST|SEND_LIBS|SRUN_MULTI)", false},
    {"*", "SLURM_@(WAIT|IMMEDIATE|NO_KILL|SIGNAL|HINT)", false},
    {"scontrol", "SCONTROL_*", false},
};

static bool passes(const char *command, const char *entry)
{
    Label name = label("%.*s", (int)strcspn(entry, "="), entry);
    for (int i = 0; i < COUNT_OF(RULES); i++)
        if (fnmatch(RULES[i].command, command, 0) == 0 &&
            fnmatch(RULES[i].variable, name.text, FNM_EXTMATCH) == 0)
            return RULES[i].passes;
    return true;
}

void environment_prepare(const char *command)
{
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (passes(command, *entry))
            *kept++ = *entry;
    *kept = NULL;
}
