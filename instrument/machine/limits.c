#include "instrument/machine/limits.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "instrument/base/system_file.h"
#include "instrument/base/text.h"

static double cgroup_figure(const char *folder, const char *file, const char *key)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return system_file_figure(path, key);
}

static double cgroup_cpus(const char *folder)
{
    char path[2 * PATH_MAX], text[64], *period;
    snprintf(path, sizeof path, "%s/cpu.max", folder);
    system_file_read(path, text, sizeof text);
    double quota = strtod(text, &period);
    if (quota > 0)
        return quota / strtod(period, NULL);
    quota = cgroup_figure(folder, "cpu.cfs_quota_us", "");
    return quota > 0 ? quota / cgroup_figure(folder, "cpu.cfs_period_us", "") : INFINITY;
}

// Version 2 and version 1 name their files differently; fmin and fmax skip the ones that are
// absent.
static void apply_cgroup(Limits *limits, const char *folder)
{
    double limit = fmin(cgroup_figure(folder, "memory.max", ""),
                        cgroup_figure(folder, "memory.limit_in_bytes", ""));
    // Other file pages can be dropped to make room, but those of tmpfs and the kernel's own cannot.
    static const char *const HELD[] = {"anon ", "shmem ", "slab_unreclaimable ", "pagetables "};
    static const char *const HELD_IN_VERSION_1[] = {"total_rss ", "total_shmem "};
    bool version_1 = !isnan(cgroup_figure(folder, "memory.stat", HELD_IN_VERSION_1[0]));
    double used = 0;
    for (int i = 0; i < (version_1 ? COUNT_OF(HELD_IN_VERSION_1) : COUNT_OF(HELD)); i++)
        used += fmax(
            0, cgroup_figure(folder, "memory.stat", (version_1 ? HELD_IN_VERSION_1 : HELD)[i]));
    if (limit < 0x1p62) {
        limits->cgroup_bytes = fmin(limits->cgroup_bytes, limit);
        limits->cgroup_free_bytes = fmin(limits->cgroup_free_bytes, fmax(0, limit - used));
    }
    limits->cgroup_cpus = fmin(limits->cgroup_cpus, cgroup_cpus(folder));
}

// SLURM sets the limit on the job, which is an ancestor of the task's own group.
static void apply_cgroups(Limits *limits)
{
    char text[8192], *rest = text;
    system_file_read("/proc/self/cgroup", text, sizeof text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line ||
            (controllers[0] && !strstr(controllers, "memory") && !strstr(controllers, "cpu")))
            continue;
        for (char *slash = line + strlen(line); slash; slash = strrchr(line, '/')) {
            *slash = '\0';
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", controllers, line);
            apply_cgroup(limits, folder);
        }
    }
}

static void apply_ulimit(Limits *limits, int resource, const char *used_key)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return;
    double used = 1024 * system_file_figure("/proc/self/status", used_key);
    limits->address_space_bytes = fmin(limits->address_space_bytes, (double)limit.rlim_cur);
    limits->address_space_free_bytes =
        fmin(limits->address_space_free_bytes, (double)limit.rlim_cur - used);
}

Limits limits_read(void)
{
    Limits limits = {.total_bytes = 1024 * system_file_figure("/proc/meminfo", "MemTotal:"),
                     .available_bytes = 1024 * system_file_figure("/proc/meminfo", "MemAvailable:"),
                     .cgroup_bytes = INFINITY,
                     .cgroup_free_bytes = INFINITY,
                     .cgroup_cpus = INFINITY,
                     .address_space_bytes = INFINITY,
                     .address_space_free_bytes = INFINITY,
                     .shared_free_bytes = NAN,
                     .huge_pages = "unknown"};
    struct statvfs shared;
    char modes[128];
    apply_cgroups(&limits);
    apply_ulimit(&limits, RLIMIT_AS, "VmSize:");
    apply_ulimit(&limits, RLIMIT_DATA, "VmData:");
    if (statvfs("/dev/shm", &shared) == 0)
        limits.shared_free_bytes = (double)shared.f_bavail * (double)shared.f_frsize;
    system_file_read("/sys/kernel/mm/transparent_hugepage/enabled", modes, sizeof modes);
    if (strchr(modes, '['))
        sscanf(strchr(modes, '['), "[%15[a-z]", limits.huge_pages);
    return limits;
}
