#include "instrument/machine/host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "instrument/base/json.h"
#include "instrument/base/system_file.h"
#include "instrument/base/version.h"
#include "instrument/machine/cpu.h"
#include "instrument/machine/launcher.h"
#include "instrument/region.h"

uint64_t machine_identity(void)
{
    char boot[64];
    uint64_t key = 0;
    bool known = system_file_read("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    for (const char *c = known ? boot : host_name(); *c; c++)
        key = key_mix(key, (unsigned char)*c);
    return key;
}

void host_describe(json_t *machine)
{
    char text[128];
    struct utsname system;
    struct tm parts;
    time_t now = time(NULL);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    put_text(machine, "date", text);
    put_text(machine, "host", host_name());
    cpu_model(text, sizeof text);
    put_text(machine, "cpu", text);
    put_text(machine, "kernel_release", uname(&system) == 0 ? system.release : NULL);
    put_text(machine, "launcher", launcher_name());
    put_text(machine, "job_id",
             getenv("SLURM_JOB_ID") ? getenv("SLURM_JOB_ID") : getenv("PBS_JOBID"));
    put_text(machine, "gridmul_version", GRIDMUL_VERSION);
}

json_t *own_command(void)
{
    char line[4096] = "";
    json_t *command = json_array();
    system_file_read("/proc/self/cmdline", line, sizeof line - 1);
    for (const char *word = line; *word; word += strlen(word) + 1)
        append_text(command, "%s", word);
    return command;
}
