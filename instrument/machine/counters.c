#include "instrument/machine/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"

typedef struct {
    const char *name;
    uint32_t type;
    uint64_t config;
    int descriptor, error;
    double at_start;
    uint64_t id;
} Counter;

static Counter counters[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1, 0, 0, 0},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1, 0, 0, 0},
    {"backend_stall_cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, -1, 0, 0, 0},
    {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, -1, 0, 0, 0},
    {"task_clock_nanoseconds", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1, 0, 0, 0},
};
static struct rusage usage_at_start;
static double queued_at_start;

void counters_open(void)
{
    for (Counter *counter = counters; counter < counters + COUNT_OF(counters); counter++) {
        struct perf_event_attr request = {.type = counter->type,
                                          .size = sizeof request,
                                          .config = counter->config,
                                          .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                         PERF_FORMAT_TOTAL_TIME_RUNNING,
                                          .inherit = 1,
                                          .exclude_kernel = 1,
                                          .exclude_hv = 1};
        counter->descriptor =
            (int)syscall(SYS_perf_event_open, &request, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        counter->error = counter->descriptor < 0 ||
                                 ioctl(counter->descriptor, PERF_EVENT_IOC_ID, &counter->id) != 0
                             ? errno
                             : 0;
    }
}

static double counter_read(const Counter *counter)
{
    struct {
        uint64_t value, enabled, running;
    } reading;
    // A profiled program may have closed the descriptor, and opened a file of its own in its place.
    uint64_t id;
    if (counter->error != 0 || ioctl(counter->descriptor, PERF_EVENT_IOC_ID, &id) != 0 ||
        id != counter->id || read(counter->descriptor, &reading, sizeof reading) <= 0 ||
        reading.running == 0)
        return NAN;
    // When events outnumber the hardware's registers, each is counted part of the time.
    return (double)reading.value * (double)reading.enabled / (double)reading.running;
}

bool scheduler_times_read(const char *path, double *running, double *queued)
{
    char text[96] = "", *rest;
    system_file_read(path, text, sizeof text);
    *running = 1e-9 * (double)strtoull(text, &rest, 10);
    *queued = 1e-9 * (double)strtoull(rest, NULL, 10);
    return text[0];
}

// The time for which the main thread has waited for a core.
static double queued_seconds(void)
{
    double running, queued;
    scheduler_times_read("/proc/self/schedstat", &running, &queued);
    return running > 0 ? queued : NAN;
}

void counters_start(void)
{
    queued_at_start = queued_seconds();
    getrusage(RUSAGE_SELF, &usage_at_start);
    for (Counter *counter = counters; counter < counters + COUNT_OF(counters); counter++)
        counter->at_start = counter_read(counter);
}

const char *counters_missing_reason(void)
{
    switch (counters[0].error) {
    case 0:
        return NULL;
    case EACCES:
    case EPERM:
        return "perf_event_open is not permitted; it needs kernel.perf_event_paranoid <= 2";
    case ENOSYS:
        return "this kernel or container has no perf_event_open";
    default:
        return "this machine exposes no hardware counters, as is usual in a virtual machine";
    }
}

static double seconds_between(struct timeval begin, struct timeval end)
{
    return (double)(end.tv_sec - begin.tv_sec) + 1e-6 * (double)(end.tv_usec - begin.tv_usec);
}

void counters_describe(json_t *rank)
{
    struct rusage now;
    const struct rusage *then = &usage_at_start;
    json_t *values = member_object(rank, "counters");
    getrusage(RUSAGE_SELF, &now);
    for (const Counter *counter = counters; counter < counters + COUNT_OF(counters); counter++) {
        // Some hypervisors accept an event and never count it.
        double count = counter_read(counter) - counter->at_start;
        put_whole(values, counter->name, count > 0 ? count : NAN);
    }
    put_figure(values, "user_cpu_seconds", seconds_between(then->ru_utime, now.ru_utime));
    put_figure(values, "system_cpu_seconds", seconds_between(then->ru_stime, now.ru_stime));
    put_count(values, "minor_faults", now.ru_minflt - then->ru_minflt);
    put_count(values, "major_faults", now.ru_majflt - then->ru_majflt);
    put_count(values, "voluntary_context_switches", now.ru_nvcsw - then->ru_nvcsw);
    put_count(values, "involuntary_context_switches", now.ru_nivcsw - then->ru_nivcsw);
    put_figure(rank, "run_queue_seconds", queued_seconds() - queued_at_start);
    put_text(rank, "counters_note", counters_missing_reason());
    // ru_maxrss would include the launcher's image from before exec.
    put_whole(rank, "peak_memory_bytes", 1024 * system_file_figure("/proc/self/status", "VmHWM:"));
}
