#include "app/network/ladder.h"

#include <math.h>
#include <string.h>

#include "app/job/split.h"
#include "app/network/timing.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/html/page.h"
#include "instrument/machine/interrupt.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"

void bench_sizes(const Config *config, List *sizes)
{
    *sizes = config->bench.sizes;
    for (int64_t bytes = 0; bytes <= config->bench.max_bytes && config->bench.sizes.count == 0;
         bytes = max64(1, 2 * bytes))
        if (bytes >= config->bench.min_bytes)
            sizes->items[sizes->count++][0] = bytes;
}

// The row is printed and saved at once, so that a crash in the next loses nothing.
static void add_row(Job *job, json_t *table, json_t *row)
{
    interrupt_lock();
    json_array_append_new(get(table, "rows"), row);
    if (job->is_root) {
        print_bench_row(stdout, table, row);
        fflush(stdout);
        if (strncmp(job->config->output.json, "/dev/", strlen("/dev/")) != 0)
            record_save(job->record, job->config->output.json, "", &job->status);
    }
    interrupt_unlock();
}

static json_t *begin_table(Job *job, const Operation *operation, int ranks, int groups)
{
    interrupt_lock();
    json_t *table = append_object(get(job->record, "benchmarks"));
    put_text(table, "name", operation->name);
    put_count(table, "ranks", ranks);
    put_count(table, "groups", groups);
    member_array(table, "rows");
    interrupt_unlock();
    if (job->is_root)
        print_bench_heading(stdout, job->record, table);
    fflush(stdout);
    return table;
}

static void run_table(Job *job, const Operation *operation, const Method *method, int ranks,
                      int groups)
{
    const Limits *limits = &job->placement.limits;
    double room = all_reduce_figure(fmin(limits->available_bytes, limits->cgroup_free_bytes) / 2 /
                                        job->world.node_size,
                                    MPI_MIN, method->all);
    json_t *table = begin_table(job, operation, ranks, groups);
    List sizes;
    bench_sizes(job->config, &sizes);
    for (int64_t i = 0, previous = -1; i < sizes.count; i++) {
        int64_t bytes = trial_size(operation, ranks, sizes.items[i][0]);
        if (bytes == previous || (bytes < 0 && sizes.items[i][0] < (int64_t)sizeof(float)))
            continue;
        if (bytes < 0 || trial_buffer_bytes(operation, ranks, bytes, method->buffering) > room) {
            interrupt_lock();
            append_text(get(job->record, "warnings"), "%s on %d ranks stops before %lld bytes, %s",
                        operation->name, ranks, (long long)sizes.items[i][0],
                        bytes < 0 ? "whose offsets MPI cannot count" : "for lack of memory");
            interrupt_unlock();
            return;
        }
        json_t *row = time_operation(operation, previous = bytes, method, &job->status);
        if (!row)
            return;
        add_row(job, table, row);
    }
}

static void run_rung(Job *job, const Operation *operation, int ranks)
{
    const Config *config = job->config;
    int all = job->world.size, groups = config->bench.multi ? all / ranks : 1;
    Method method = {.iterations = config->bench.iterations,
                     .seconds = config->bench.seconds,
                     .buffering = {config->bench.huge_pages,
                                   config->bench.off_cache ? config->bench.cache_bytes : 0},
                     .oversubscribed = job->placement.oversubscribed};
    method.all = comm_split(MPI_COMM_WORLD, job->world.rank < groups * ranks ? 0 : MPI_UNDEFINED,
                            groups * ranks == all ? all : 0);
    if (method.all != MPI_COMM_NULL) {
        method.group = comm_split(method.all, job->world.rank / ranks, ranks);
        run_table(job, operation, &method, ranks, groups);
        comm_release(&method.group);
    }
    comm_release(&method.all);
    wait_asleep(MPI_COMM_WORLD);
}

bool ladder_run(Job *job, const Operation *operation)
{
    bool pair = operation->traits & FOR_A_PAIR;
    int64_t fewest = operation->traits & (FOR_A_PAIR | IN_WINDOWS) ? 2 : 1;
    int64_t last = pair ? 2 : job->world.size;
    if (fewest > job->world.size) {
        char warning[80];
        snprintf(warning, sizeof warning, "%s is left out, since it needs two ranks",
                 operation->name);
        job_warn(job, warning);
        return true;
    }
    region_enter(operation->name);
    for (int64_t rung = pair ? 2 : max64(fewest, job->config->bench.min_ranks), ranks = 0;
         ranks < last && job_agree(job); rung *= 2)
        run_rung(job, operation, (int)(ranks = min64(rung, last)));
    region_leave(operation->name);
    return job_agree(job);
}
