#include "instrument/preload/threads.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/machine/counters.h"
#include "instrument/preload/guest.h"
#include "instrument/preload/sampler.h"

enum { MOST_THREADS = 1024, MOST_CPUS = 8192, WORDS = MOST_CPUS / 64 };

typedef struct {
    pid_t id;
    Trigger trigger;
    double read_at, running, queued; // seconds
} Thread;

static Thread threads[MOST_THREADS];
static int thread_count, most_busy;
static double measured_at, running_total, queued_total;
static uint64_t busy_cpus[WORDS];
static pid_t main_thread, watching_thread;

// False when the thread has gone.
static bool read_times(Thread *thread, double now)
{
    thread->read_at = now;
    return scheduler_times_read(label("/proc/self/task/%d/schedstat", thread->id).text,
                                &thread->running, &thread->queued) ||
           syscall(SYS_tgkill, getpid(), thread->id, 0) == 0;
}

static void note_cpus(pid_t id)
{
    uint64_t cpus[WORDS] = {0};
    sched_getaffinity(id, sizeof cpus, (cpu_set_t *)cpus);
    for (int word = 0; word < WORDS; word++)
        busy_cpus[word] |= cpus[word];
}

// A busy thread wants a CPU for most of the time.
static void measure_threads(double now)
{
    int busy = 0, living = 0;
    for (int i = 0; i < thread_count; i++) {
        Thread before = threads[i], after = before;
        // The first survey finds the watcher too, before that has made itself known.
        if (before.id == watching_thread || !read_times(&after, now)) {
            sampler_detach(&before.trigger);
            continue;
        }
        double running = after.running - before.running, queued = after.queued - before.queued;
        bool is_busy =
            now - before.read_at > 0.02 && running + queued > 0.6 * (now - before.read_at);
        running_total += running;
        queued_total += queued;
        busy += is_busy;
        if (is_busy || after.id == main_thread || running > 0.005)
            note_cpus(after.id);
        threads[living++] = after;
    }
    thread_count = living;
    most_busy = busy > most_busy ? busy : most_busy;
    measured_at = now;
}

static void adopt_new_threads(double now)
{
    DIR *listing = opendir("/proc/self/task");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        bool known = id == 0 || id == watching_thread || thread_count == MOST_THREADS;
        for (int i = 0; i < thread_count && !known; i++)
            known = threads[i].id == id;
        if (known)
            continue;
        threads[thread_count] = (Thread){.id = id, .trigger = sampler_attach(id)};
        read_times(&threads[thread_count++], now);
    }
    if (listing)
        closedir(listing);
}

void threads_survey(double now)
{
    static nlink_t links;
    struct stat facts = {0};
    pid_t *own_id = on_main_thread ? &main_thread : &watching_thread;
    *own_id = *own_id ? *own_id : (pid_t)syscall(SYS_gettid);
    bool due = now - measured_at > 0.2 + 0.004 * thread_count;
    stat("/proc/self/task", &facts);
    if (due || facts.st_nlink != links)
        adopt_new_threads(now);
    if (due)
        measure_threads(now);
    links = facts.st_nlink;
}

void threads_stop(double now)
{
    measure_threads(now);
    while (thread_count > 0)
        sampler_detach(&threads[--thread_count].trigger);
}

void threads_describe(json_t *rank)
{
    char mask[MOST_CPUS / 4 + 1] = "";
    for (int word = WORDS - 1; word >= 0; word--)
        if (mask[0] || busy_cpus[word])
            text_append(mask, sizeof mask, "%0*llx", mask[0] ? 16 : 1,
                        (unsigned long long)busy_cpus[word]);
    put_text(rank, "cpu_mask", mask);
    put_count(rank, "busy_threads", most_busy);
    put_figure(rank, "run_queue_share", queued_total / (running_total + queued_total));
}
