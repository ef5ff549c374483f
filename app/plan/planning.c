#include "app/plan/planning.h"

#include "app/job/outputs.h"
#include "app/plan/plan_record.h"
#include "app/plan/problem.h"
#include "instrument/base/json.h"

// The transport is printed before the panels are allocated, so it is best settled now.
static bool fit_shared_memory(Job *job, const Machine *machine, RunPlan *plan)
{
    Workspace workspace = plan->library.workspace;
    if (workspace.ring_share == workspace.rings ||
        workspace.ring_share * machine->ranks_per_node + SHARED_MEMORY_MARGIN <=
            machine->shared_memory)
        return true;
    append_text(member_array(job->record, "warnings"), TOO_LITTLE_SHARED_MEMORY);
    job->config->summa.transport = TRANSPORT_MPI;
    return plan_make(job->config, machine, plan, &job->status);
}

static void make_plan(Job *job, Machine *machine, RunPlan *plan)
{
    json_t *calibration = calibration_load(job->config, &job->status);
    machine_calibrate(machine, job->config, calibration);
    calibration_add_warnings(calibration, member_array(job->record, "warnings"));
    json_decref(calibration);
    if (job->status.code == 0 && plan_make(job->config, machine, plan, &job->status) &&
        fit_shared_memory(job, machine, plan) &&
        plan_check_memory(job->config, machine, plan, &job->status))
        plan_add_warnings(job->config, machine, plan, member_array(job->record, "warnings"));
}

bool job_plan(Job *job, const char *output_keys, Planning *planning)
{
    MatrixFile *files = planning->files;
    Machine *machine = &planning->machine;
    RunPlan *plan = &planning->plan;
    Config *config = job->config;
    if (job->is_root &&
        problem_resolve(config, files, member_array(job->record, "warnings"), &job->status))
        outputs_check(config, output_keys, &job->status);
    if (!job_agree(job))
        return false;
    all_broadcast(config, sizeof *config, 0, MPI_COMM_WORLD);
    all_broadcast(files, OPERANDS * sizeof *files, 0, MPI_COMM_WORLD);
    *machine = machine_of_job(job);
    if (job->is_root)
        make_plan(job, machine, plan);
    if (!job_agree(job))
        return false;
    all_broadcast(config, sizeof *config, 0, MPI_COMM_WORLD);
    all_broadcast(plan, sizeof *plan, 0, MPI_COMM_WORLD);
    return true;
}
