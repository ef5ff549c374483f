#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>

#include "app/commands/commands.h"
#include "app/job/outputs.h"
#include "app/job/split.h"
#include "app/network/timing.h"
#include "instrument/base/json.h"
#include "instrument/base/report.h"
#include "instrument/base/text.h"
#include "instrument/machine/interrupt.h"
#include "instrument/record/record.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"
#include "kernels/matrix/integers.h"

typedef struct {
    int count;
    Operation operations[MAX_WORDS];
    bool overlap;
} Selection;

static bool select_operations(const Arguments *arguments, Selection *selection, Status *status)
{
    char names[160] = "";
    for (int operation = 0; operation < OPERATIONS; operation++) {
        text_append(names, sizeof names, "%s%s", operation ? ", " : "", OPERATION_NAMES[operation]);
        if (arguments->word_count == 0)
            selection->operations[selection->count++] = operation;
    }
    for (int word = 0; word < arguments->word_count; word++) {
        int operation = 0;
        while (operation < OPERATIONS &&
               strcasecmp(arguments->words[word], OPERATION_NAMES[operation]) != 0)
            operation++;
        if (operation == OPERATIONS)
            return status_fail(status, EXIT_INPUT, "unknown benchmark '%.80s'; choose from %s",
                               arguments->words[word], names);
        selection->operations[selection->count++] = operation;
    }
    for (int i = 0; i < selection->count; i++)
        selection->overlap |= selection->operations[i] == ALLGATHER;
    return true;
}

static int64_t first_size(const Config *config)
{
    int64_t bytes = config->bench.min_bytes > 0;
    while (bytes < config->bench.min_bytes)
        bytes *= 2;
    return bytes;
}

static bool check_request(Job *job, Selection *selection)
{
    const Config *config = job->config;
    if (!select_operations(&job->arguments, selection, &job->status))
        return false;
    if (first_size(config) > config->bench.max_bytes)
        return status_fail(
            &job->status, EXIT_INPUT,
            "%s: no power of two lies from there to bench.max_bytes; widen the range",
            config_place(config, "bench.min_bytes"));
    if (job->world.size == 1 && selection->count == 1 && selection->operations[0] == PINGPONG)
        return status_fail(&job->status, EXIT_INPUT,
                           "PingPong needs two ranks; launch it with mpirun -n 2");
    outputs_leave_to_run(job->config);
    return outputs_check(config, "output.json output.html", &job->status);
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
                    OPERATION_NAMES[selection->operations[i]]);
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

static void run_table(Job *job, Operation operation, MPI_Comm comm, int ranks)
{
    const Config *config = job->config;
    const Limits *limits = &job->placement.limits;
    double room =
        fmin(limits->available_bytes, limits->cgroup_free_bytes) / 2 / job->world.node_size;
    room = all_reduce_figure(room, MPI_MIN, comm);
    interrupt_lock();
    json_t *table = append_object(get(job->record, "benchmarks"));
    put_text(table, "name", OPERATION_NAMES[operation]);
    put_count(table, "ranks", ranks);
    member_array(table, "rows");
    interrupt_unlock();
    if (job->is_root)
        print_bench_heading(stdout, job->record, table);
    fflush(stdout);
    for (int64_t bytes = operation == BARRIER ? 0 : first_size(config);
         bytes <= config->bench.max_bytes; bytes = max64(1, 2 * bytes)) {
        if (!operation_takes_size(operation, bytes))
            continue;
        if (operation_buffer_bytes(operation, ranks, bytes) > room) {
            interrupt_lock();
            append_text(get(job->record, "warnings"),
                        "%s on %d ranks stops before %lld bytes, for lack of memory",
                        OPERATION_NAMES[operation], ranks, (long long)bytes);
            interrupt_unlock();
            return;
        }
        json_t *row = time_operation(operation, comm, bytes, config->bench.iterations,
                                     config->bench.seconds, &job->status);
        if (!row)
            return;
        add_row(job, table, row);
    }
}

// 2, 4, 8, ... and then all ranks.
static bool run_ladder(Job *job, Operation operation)
{
    int all = job->world.size, last = operation == PINGPONG ? 2 : all;
    if (last > all) {
        job_warn(job, "PingPong is left out, since it needs two ranks");
        return true;
    }
    region_enter(OPERATION_NAMES[operation]);
    for (int64_t rung = operation == PINGPONG ? 2 : job->config->bench.min_ranks, ranks = 0;
         ranks < last && job_agree(job); rung *= 2) {
        ranks = min64(rung, last);
        MPI_Comm comm = comm_split(MPI_COMM_WORLD, job->world.rank < ranks ? 0 : MPI_UNDEFINED,
                                   ranks == all ? all : 0);
        if (comm != MPI_COMM_NULL)
            run_table(job, operation, comm, (int)ranks);
        comm_release(&comm);
        wait_for_the_others();
    }
    region_leave(OPERATION_NAMES[operation]);
    return job_agree(job);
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
    json_t *fit = fit_machine(job);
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
        well = run_ladder(job, selection.operations[i]);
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
    "Names: PingPong Sendrecv Bcast Allgather Allreduce Reduce_scatter Alltoall Barrier",
    "Time MPI operations by message size",
    bench_main};
