#include <stdlib.h>

#include "app/commands/commands.h"
#include "app/doctor/examination.h"
#include "app/job/outputs.h"
#include "app/network/links.h"
#include "app/network/trial.h"
#include "app/plan/planning.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/html/page.h"
#include "instrument/record/views.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"

enum { FLAG_STRICT = 1 };
enum { LARGEST_CHECKED = 4 << 20, LARGEST_BUFFERS = 64 << 20 };

// Turns the job's failure into a finding, so that the examination goes on.
static bool passes(Job *job)
{
    bool passed = job->status.code == 0;
    if (!passed)
        add_finding(job->record, "error", "%s", job->status.message);
    job->status = (Status){0};
    return passed;
}

static bool check_run(Job *job)
{
    Planning planning;
    const Grid *grid = &planning.plan.library.summa.grid;
    if (job_plan(job, "output.c output.trace", &planning))
        add_finding(job->record, "ok",
                    "a run of %lld x %lld x %lld fits, on a grid of %d x %d x %d",
                    (long long)grid->m, (long long)grid->n, (long long)grid->k, grid->rows.size,
                    grid->cols.size, grid->layers.size);
    return passes(job);
}

// MPI libraries switch algorithm and copy routine by size, so a fault may show at one size only.
static bool check_collectives(Job *job)
{
    static const char *const CHECKED[] = {USUAL_OPERATIONS};
    region_enter("collective check");
    for (int64_t bytes = 0; job_agree(job) && bytes <= LARGEST_CHECKED; bytes = max64(1, 2 * bytes))
        for (int i = 0; i < COUNT_OF(CHECKED); i++) {
            const Operation *operation = operation_named(CHECKED[i]);
            Trial trial;
            if (operation->traits & FOR_A_PAIR ||
                trial_size(operation, job->world.size, bytes) != bytes ||
                trial_buffer_bytes(operation, job->world.size, bytes, (Buffering){0}) >
                    LARGEST_BUFFERS)
                continue;
            if (trial_create(&trial, operation, MPI_COMM_WORLD, bytes, (Buffering){0})) {
                trial_call(&trial);
                trial_check(&trial, EXIT_MACHINE, &job->status);
            } else {
                status_set(&job->status, EXIT_MACHINE,
                           "out of memory for the collective check; raise the job's memory limit");
            }
            trial_destroy(&trial);
        }
    region_leave("collective check");
    if (job->status.code != 0)
        return passes(job);
    add_finding(job->record, "ok",
                "collectives delivered the right data at every size up to 4 MiB, on all %d ranks",
                job->world.size);
    return true;
}

static bool check_links(Job *job)
{
    enum { QUICK_ROUNDS = 5 };
    if (job->world.nodes.count == 1)
        return true;
    links_test(job, QUICK_ROUNDS, 0.05);
    job_agree(job);
    json_t *findings = view_link_findings(job->record);
    FOR_EACH (finding, findings)
        add_finding(job->record, has_slow_links(job->record) ? "warning" : "ok", "%s",
                    text_of(finding));
    json_decref(findings);
    return passes(job);
}

static void examine(Job *job)
{
    outputs_leave_to_run(job->config);
    if (job->is_root)
        outputs_check(job->config, "output.json", &job->status);
    if (!job_agree(job))
        return;
    job_survey(job);
    examine_nodes(job);
    if (job->is_root) {
        print_doctor_nodes(stdout, job->record);
        fflush(stdout);
    }
    find_faults(job->record);
    bool healthy = check_run(job);
    FOR_EACH (warning, get(job->record, "warnings"))
        add_finding(job->record, "warning", "%s", text_of(warning));
    json_array_clear(get(job->record, "warnings"));
    healthy &= check_links(job);
    healthy &= check_collectives(job);
    if (!job->is_root)
        return;
    print_doctor_findings(stdout, job->record);
    record_save(job->record, job->config->output.json, "", &job->status);
    if (!healthy)
        status_set(&job->status, EXIT_MACHINE,
                   "a run would fail here; see the findings marked error");
    if (job->arguments.flags & FLAG_STRICT &&
        (has_slow_links(job->record) || json_array_size(get(job->record, "slow_ranks")) > 0))
        status_set(&job->status, EXIT_MACHINE, "a rank or a link is slow; see the warnings");
}

static int doctor_main(const Syntax *syntax, char **argv)
{
    static Job job;
    if (job_start(&job, syntax, argv, "gridmul-doctor"))
        examine(&job);
    return job_finish(&job);
}

const Command DOCTOR_COMMAND = {
    {"doctor", "matrix grid summa run output.c output.json", "--strict", 0, 0, CONFIG_FIRST_WORD},
    "mpirun -n 4 gridmul doctor [CONFIG] [--strict] [--section.key=value ...]",
    "Check nodes, links, binding and libraries before a long job",
    doctor_main};
