#include <stdlib.h>

#include "app/commands/commands.h"
#include "app/doctor/examination.h"
#include "app/job/outputs.h"
#include "app/job/planning.h"
#include "app/network/timing.h"
#include "instrument/base/json.h"
#include "instrument/record/record.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"
#include "kernels/matrix/integers.h"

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
    const Layout *layout = &planning.plan.summa.layout;
    if (job_plan(job, "output.c output.trace", &planning))
        add_finding(job->record, "ok",
                    "a run of %lld x %lld x %lld fits, on a grid of %d x %d x %d",
                    (long long)layout->m, (long long)layout->n, (long long)layout->k, layout->rows,
                    layout->cols, layout->layers);
    return passes(job);
}

// MPI libraries switch algorithm and copy routine by size, so a fault may show at one size only.
static bool check_collectives(Job *job)
{
    region_enter("collective check");
    for (int64_t bytes = 0; job_agree(job) && bytes <= LARGEST_CHECKED; bytes = max64(1, 2 * bytes))
        for (int operation = SENDRECV; operation < OPERATIONS; operation++) {
            Trial trial;
            if (!operation_takes_size(operation, bytes) ||
                operation_buffer_bytes(operation, job->world.size, bytes) > LARGEST_BUFFERS)
                continue;
            if (trial_create(&trial, operation, MPI_COMM_WORLD, bytes)) {
                trial_call(&trial);
                check_payload(&trial, EXIT_MACHINE, &job->status);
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
    healthy &= check_collectives(job);
    if (!job->is_root)
        return;
    print_doctor_findings(stdout, job->record);
    record_save(job->record, job->config->output.json, "", &job->status);
    if (!healthy)
        status_set(&job->status, EXIT_MACHINE,
                   "a run would fail here; see the findings marked error");
}

static int doctor_main(const Syntax *syntax, char **argv)
{
    static Job job;
    if (job_start(&job, syntax, argv, "gridmul-doctor"))
        examine(&job);
    return job_finish(&job);
}

const Command DOCTOR_COMMAND = {
    {"doctor", "matrix grid summa run output.c output.json", "", 0, 0, CONFIG_FIRST_WORD},
    "mpirun -n 4 gridmul doctor [CONFIG] [--section.key=value ...]",
    "Check nodes, binding and libraries before a long job",
    doctor_main};
