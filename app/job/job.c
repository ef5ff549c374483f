#include "app/job/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/job/signals.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/report.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"
#include "instrument/machine/counters.h"
#include "instrument/machine/cpu.h"
#include "instrument/machine/host.h"
#include "instrument/machine/interrupt.h"
#include "instrument/machine/launcher.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/profile/crash.h"
#include "instrument/profile/exchange.h"
#include "instrument/record/record.h"
#include "instrument/text/text_report.h"

static void abort_job(int code)
{
    MPI_Abort(MPI_COMM_WORLD, code);
}

static void abort_for_memory(void)
{
    // Lets the launcher forward the message before it kills its own forwarding processes.
    usleep(100000);
    abort_job(EXIT_MACHINE);
}

static void take_place(Job *job)
{
    const Groups *nodes = &job->world.nodes;
    int size = job->world.size, *tables = allocate(2 * (size_t)size, sizeof(int));
    job->place = nodes->starts[groups_mine(nodes)] + job->world.node_rank;
    job->nodes_by_place = (Groups){
        {0, 1, size, .me = job->place}, nodes->count, tables, tables + size, nodes->starts};
    for (int place = 0; place < size; place++) {
        job->nodes_by_place.group_of[place] = nodes->group_of[nodes->members[place]];
        job->nodes_by_place.members[place] = place;
    }
}

bool job_start(Job *job, const Syntax *syntax, char **argv, const char *record_format)
{
    int threading;
    *job = (Job){0};
    counters_open();
    crash_handlers_install(launcher_rank());
    // srun leaves the other ranks running when one dies; mpiexec does not.
    interrupt_watch(launcher_rank(), launched_by_srun() ? abort_job : NULL);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    on_out_of_memory(abort_for_memory);
    if (!world_open(&job->world, MPI_COMM_WORLD))
        out_of_memory();
    crash_handlers_install(job->world.rank);
    job->is_root = job->world.rank == 0;
    take_place(job);
    signals_connect(&job->world);
    job->config = config_create();
    job->record = record_create(record_format);
    if (launcher_matches(job->world.size, mpi_library_name(), &job->status) && job->is_root)
        arguments_parse(syntax, argv, &job->arguments, job->config, &job->status);
    if (!job_agree(job))
        return false;
    all_broadcast(job->config, sizeof *job->config, 0, MPI_COMM_WORLD);
    return true;
}

static void warn_of_disabled_extensions(Job *job)
{
    char names[40], warning[400] = "";
    Extensions extensions = extensions_of(cpu_registers());
    extensions_text(extensions.present & ~extensions.usable, names, sizeof names);
    if (extensions.present != extensions.usable)
        snprintf(warning, sizeof warning,
                 "the CPU of %.100s has %s, but its OS has not enabled that, "
                 "and a library that looks at the CPU alone will die of SIGILL; update the node's "
                 "kernel",
                 host_name(), names);
    job_warn(job, warning);
}

void kernel_describe(json_t *machine)
{
    Microkernel kernel;
    bool exists = microkernel_query(FLOAT64, &kernel);
    put_text(machine, "blis_kernel", kernel_choice()->name);
    put_text(machine, "own_kernel",
             exists && !kernel.blis.function ? kernel.own_set->instructions : NULL);
}

void job_survey(Job *job)
{
    Placement *placement = &job->placement;
    placement_settle(placement, &job->world, job->config->grid.threads, job->config->grid.bind);
    job_warn(job, kernel_choice()->warning);
    job_warn(job, placement->limit_warning);
    job_warn(job, placement->overlap_warning);
    warn_of_disabled_extensions(job);
    json_t *machine = member_object(job->record, "machine");
    put_count(machine, "ranks", job->world.size);
    put_count(machine, "nodes", job->world.nodes.count);
    put_count(machine, "threads", placement->threads);
    put_flag(machine, "oversubscribed", placement->oversubscribed);
    kernel_describe(machine);
    put_text(machine, "blis_own_choice", kernel_choice()->own);
    put_text(machine, "blis_version", blis_version());
    machine_describe(machine);
    put_text(machine, "compiler", __VERSION__);
    put_text(machine, "huge_pages", placement->limits.huge_pages);
    put(machine, "binding", job_gather(job, placement_describe(placement, &job->world)));
}

// Names the rank, unless the message would be the same without MPI.
static void attribute(char *message, size_t size, int first, int count, const World *world)
{
    if (first > 0 || (count > 1 && count < world->size))
        text_append(message, size, count > 1 ? " (on rank %d and %d more)" : " (on rank %d)", first,
                    count - 1);
}

bool job_agree(Job *job)
{
    Status *status = &job->status;
    int first, count = agree_on_failure(MPI_COMM_WORLD, &status->code, status->message,
                                        sizeof status->message, &first);
    if (count > 0)
        attribute(status->message, sizeof status->message, first, count, &job->world);
    return count == 0;
}

void job_warn(Job *job, const char *warning)
{
    char text[1024];
    snprintf(text, sizeof text, "%s", warning);
    int first, present = text[0] != '\0',
               count = agree_on_failure(MPI_COMM_WORLD, &present, text, sizeof text, &first);
    if (count == 0)
        return;
    attribute(text, sizeof text, first, count, &job->world);
    append_text(member_array(job->record, "warnings"), "%s", text);
}

void job_show_warnings(Job *job)
{
    if (job->is_root)
        job->warnings_shown = record_print_warnings(job->record, job->warnings_shown);
}

static void append_parsed(const char *text, void *array)
{
    json_array_append_new(array, json_loads(text, 0, NULL));
}

json_t *job_gather(const Job *job, json_t *mine)
{
    json_t *all = json_array();
    char *text = json_dumps(mine, JSON_COMPACT);
    if (!text)
        out_of_memory();
    exchange_texts(&(Exchange){MPI_COMM_WORLD, job->world.rank, job->world.size}, text,
                   append_parsed, all);
    free(text);
    json_decref(mine);
    return all;
}

// Once MPICH's mpiexec has forwarded a signal, it reports 0 for ranks unless some output arrives
// after they have ended. So a child has the last word.
static void keep_exit_code_visible(int code)
{
    Label line = label("gridmul: stopped with exit code %d\n", code);
    if (!getenv("MPI_LOCALNRANKS") || fork() != 0)
        return;
    usleep(200000);
    bool written = write(STDERR_FILENO, line.text, strlen(line.text)) > 0;
    usleep(50000);
    _exit(!written);
}

void job_settle(Job *job)
{
    if (job->settled)
        return;
    if (job->is_root)
        status_check_stdout(&job->status);
    int most[] = {job->status.code, interrupt_signal()};
    all_reduce(most, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (most[1] != 0)
        interrupt_save(most[1]);
    job->settled = true;
    job->exit_code = most[1] != 0 ? EXIT_SIGNAL + most[1] : most[0];
    interrupt_close(job->exit_code);
}

int job_finish(Job *job)
{
    job_settle(job);
    int code = job->exit_code;
    // After a launcher mismatch every process is the root of its own world.
    if (job->is_root)
        (job->world.size > 1 ? status_report : launcher_report_once)(&job->status);
    json_decref(job->record);
    free(job->config);
    free(job->nodes_by_place.group_of);
    placement_release(&job->placement);
    world_close(&job->world);
    all_barrier(MPI_COMM_WORLD);
    if (job->world.nodes.count > 1)
        exchange_settle_connections(&(Exchange){MPI_COMM_WORLD, job->world.rank, job->world.size});
    on_out_of_memory(NULL);
    MPI_Finalize();
    if (code > EXIT_SIGNAL && job->is_root)
        keep_exit_code_visible(code);
    return code;
}
