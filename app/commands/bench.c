#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>

#include "app/commands/commands.h"
#include "app/job/outputs.h"
#include "app/network/ladder.h"
#include "app/network/links.h"
#include "app/network/timing.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/report.h"
#include "instrument/base/text.h"
#include "instrument/html/page.h"
#include "instrument/machine/interrupt.h"
#include "instrument/record/record.h"
#include "instrument/record/views.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"

// Places in OPERATIONS, since ranks have it at different addresses.
typedef struct {
    int count, operations[MAX_WORDS * MAX_WORDS];
    bool overlap, links;
} Selection;

static void select_operation(Selection *selection, const Operation *operation)
{
    selection->operations[selection->count++] = (int)(operation - OPERATIONS);
    selection->overlap |= operation == operation_named("Allgather");
}

static bool select_word(Selection *selection, const char *word, Status *status)
{
    char names[400] = "";
    bool all = strcasecmp(word, "all") == 0, links = strcasecmp(word, "Links") == 0;
    for (const Operation *operation = OPERATIONS; operation->name; operation++) {
        text_append(names, sizeof names, "%s, ", operation->name);
        if (all ? !(operation->traits & NOT_IN_IMB_DEFAULTS) : operation == operation_named(word))
            select_operation(selection, operation);
    }
    selection->links |= links;
    return all || links || operation_named(word) ||
           status_fail(status, EXIT_INPUT, "unknown benchmark '%.80s'; choose from %sLinks, all",
                       word, names);
}

static bool check_request(Job *job, Selection *selection)
{
    static const char *const USUAL[] = {USUAL_OPERATIONS};
    const Config *config = job->config;
    const CommandLine *arguments = &job->arguments;
    List sizes;
    for (int i = 0; i < (arguments->word_count ? arguments->word_count : COUNT_OF(USUAL)); i++)
        if (!select_word(selection, (arguments->word_count ? arguments->words : USUAL)[i],
                         &job->status))
            return false;
    bench_sizes(config, &sizes);
    if (sizes.count == 0)
        return status_fail(
            &job->status, EXIT_INPUT,
            "%s: no power of two lies from there to bench.max_bytes; widen the range",
            config_place(config, "bench.min_bytes"));
    const Operation *first = &OPERATIONS[selection->operations[0]];
    if (job->world.size == 1 && selection->count == 1 && first->traits & (FOR_A_PAIR | IN_WINDOWS))
        return status_fail(&job->status, EXIT_INPUT,
                           "%s needs two ranks; launch it with mpirun -n 2", first->name);
    outputs_leave_to_run(job->config);
    return outputs_check(config, "output.json output.html", &job->status);
}

static bool settle_cache_size(Job *job)
{
    Config *config = job->config;
    if (!config->bench.off_cache || config->bench.cache_bytes != AUTO)
        return true;
    config->bench.cache_bytes = (int64_t)all_reduce_figure(
        (double)largest_cache(job->placement.topology), MPI_MAX, MPI_COMM_WORLD);
    return config->bench.cache_bytes > 0 ||
           status_fail(&job->status, EXIT_MACHINE,
                       "the size of the cache is not known here; give it as bench.cache_bytes");
}

static void describe_request(Job *job, const Selection *selection, char **argv)
{
    struct utsname system;
    int major, minor;
    json_t *machine = get(job->record, "machine"), *command = member_array(job->record, "command");
    uname(&system);
    MPI_Get_version(&major, &minor);
    put_text(machine, "architecture", system.machine);
    put_text(machine, "system", system.sysname);
    put_text(machine, "kernel_version", system.version);
    put_text(machine, "mpi_version", label("%d.%d", major, minor).text);
    put(job->record, "config", config_to_json(job->config, "bench"));
    append_text(command, "gridmul bench");
    for (; *argv; argv++)
        append_text(command, "%s", *argv);
    for (int i = 0; i < selection->count; i++)
        append_text(member_array(job->record, "selected"), "%s",
                    OPERATIONS[selection->operations[i]].name);
    if (selection->links)
        append_text(member_array(job->record, "selected"), "Links");
    member_array(job->record, "benchmarks");
    put_flag(job->record, "complete", false);
}

static void save_interrupted(int signal_number, void *context)
{
    const Job *job = context;
    Status status = {0};
    record_mark_interrupted(job->record, signal_number);
    record_save(job->record, job->config->output.json, job->config->output.html, &status);
    status_report(&status);
}

static void conclude(Job *job, const Selection *selection)
{
    const Config *config = job->config;
    int64_t bytes =
        min64(config->bench.max_bytes, clamp64((64 << 20) / job->world.size, 1, 1 << 20));
    region_enter("fit");
    json_t *overlap = selection->overlap && job->world.size > 1 && bytes > 0
                          ? measure_overlap(bytes, fmin(2, config->bench.seconds), &job->status)
                          : NULL;
    json_t *fit = selection->count > 0 ? fit_machine(job) : NULL;
    region_leave("fit");
    if (!job_agree(job) || !job->is_root) {
        json_decref(overlap);
        json_decref(fit);
        return;
    }
    interrupt_lock();
    put(job->record, "overlap", overlap);
    put(job->record, "fit", fit);
    put_flag(job->record, "complete", true);
    print_bench_findings(stdout, job->record);
    job_show_warnings(job);
    record_save(job->record, config->output.json, config->output.html, &job->status);
    interrupt_unlock();
    if (has_slow_links(job->record))
        status_set(&job->status, EXIT_MACHINE, "some links are slow; they are named above");
}

static void benchmark(Job *job, char **argv)
{
    Selection selection = {0};
    if (job->is_root)
        check_request(job, &selection);
    if (!job_agree(job))
        return;
    all_broadcast(&selection, sizeof selection, 0, MPI_COMM_WORLD);
    job->config->grid.threads = 1;
    job_survey(job);
    if (!settle_cache_size(job))
        return;
    if (config_is_given(job->config, "bench.min_ranks") &&
        job->config->bench.min_ranks > job->world.size)
        job_warn(job, "bench.min_ranks is more than the job has, so all of its ranks are used");
    describe_request(job, &selection, argv);
    job_show_warnings(job);
    if (job->is_root)
        print_bench_header(stdout, job->record);
    interrupt_set_saver(save_interrupted, job);
    bool well = true;
    for (int i = 0; i < selection.count && well; i++)
        well = ladder_run(job, &OPERATIONS[selection.operations[i]]);
    if (well && selection.links)
        links_test(job, (int)job->config->bench.link_rounds, fmin(0.1, job->config->bench.seconds));
    if (well)
        conclude(job, &selection);
}

static int bench_main(const Syntax *syntax, char **argv)
{
    static Job job;
    if (job_start(&job, syntax, argv, "gridmul-bench"))
        benchmark(&job, argv);
    return job_finish(&job);
}

const Command BENCH_COMMAND = {
    {"bench", "bench grid.bind output.json output.html", "", 0, MAX_WORDS, CONFIG_BY_ENDING},
    "mpirun -n 4 gridmul bench [NAME ...] [CONFIG.ini] [--bench.key=value ...]\n"
    "Names: PingPong PingPing Sendrecv Exchange Allreduce Reduce Reduce_local Reduce_scatter "
    "Reduce_scatter_block Allgather Allgatherv Gather Gatherv Scatter Scatterv Alltoall Alltoallv "
    "Bcast Barrier Uniband Biband Links all",
    "Time MPI operations by message size, or find slow links",
    bench_main};
