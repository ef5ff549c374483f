#include "app/commands/commands.h"
#include "app/plan/plan_record.h"
#include "app/run/acceptance.h"
#include "app/run/advice.h"
#include "app/run/phase.h"
#include "app/run/repetitions.h"
#include "app/run/snapshot.h"
#include "instrument/base/json.h"
#include "instrument/profile/profile.h"
#include "instrument/record/summary.h"
#include "instrument/text/text_report.h"

static void record_plan(Job *job, const Planning *planning)
{
    if (!job->is_root)
        return;
    put(job->record, "config", config_to_json(job->config, RUN_SECTIONS));
    put(job->record, "plan", plan_describe(&planning->plan, &planning->machine));
}

// Prints what the record has gained, and makes that what a signal would save.
static bool show(Job *job, Snapshot *snapshot, void (*print)(FILE *out, const json_t *record))
{
    job_show_warnings(job);
    if (job->is_root)
        print(stdout, job->record);
    fflush(stdout);
    snapshot_take(snapshot);
    return true;
}

static bool prepare(Job *job, Planning *planning, const Multiplier *multiplier, Operands *operands)
{
    RunPlan *plan = &planning->plan;
    bool shared = plan->library.summa.shared;
    // With local operands, the root drops its whole copies before it makes its own part.
    bool baseline_first = !plan->root_populates;
    if (!((!baseline_first || operands_time_sequential(operands, job, planning)) &&
          operands_populate(operands, job, planning) &&
          (baseline_first || operands_time_sequential(operands, job, planning)) &&
          operands_spread(operands, job, plan, multiplier) &&
          operands_set_up(operands, job, plan, multiplier)))
        return false;
    if (shared != plan->library.summa.shared && job->is_root) {
        record_plan(job, planning);
        print_run_problem(stdout, job->record);
    }
    return true;
}

static void conclude(Job *job, const Config *asked, Snapshot *snapshot, double flops)
{
    Status saving = {0};
    profile_stop();
    profile_finish(job->record, flops, &saving);
    if (!job->is_root)
        return;
    summary_add(job->record);
    put(get(job->record, "summary"), "gflops", json_incref(get(job->record, "multiply.gflops")));
    advise(job->record, asked);
    print_profile(stdout, job->record);
    job_show_warnings(job);
    snapshot_save_final(snapshot, &saving);
    if (saving.code != 0)
        status_set(&job->status, saving.code, "%s", saving.message);
    require_rate(job);
}

static void execute(Job *job, Planning *planning, const Config *asked)
{
    const Config *config = job->config;
    const RunPlan *plan = &planning->plan;
    Multiplier multiplier;
    Operands operands = {0};
    History history;
    Snapshot snapshot = {.job = job, .history = &history};
    history_open(&history, get_figure(job->record, "plan.flops"), config->run.repeat);
    phases_outline(job->record);
    history_describe(&history, job->record);
    member_array(job->record, "steps");
    if (operation_factors(plan_operation(plan)))
        measure_peak(job, plan->library.summa.type);
    bool opened = multiplier_open(&multiplier, job, planning);
    Exchange *exchange = profile_start(&(ProfileOptions){config->output.profile != PROFILE_OFF,
                                                         "multiply", config->output.trace, NULL});
    if (opened && show(job, &snapshot, print_run_start) &&
        prepare(job, planning, &multiplier, &operands) &&
        show(job, &snapshot, print_run_preparation) &&
        repetitions_run(job, planning, &multiplier, &operands, &history,
                        asked->output.progress != ON) &&
        show(job, &snapshot, print_run_multiply) &&
        operands_gather(&operands, job, plan, &multiplier)) {
        if (job->status.code == 0)
            operands_write_result(&operands, job, plan);
        show(job, &snapshot, print_run_result);
        conclude(job, asked, &snapshot,
                 (double)history.repetitions * task_rank_flops(&plan->library, job->place));
    }
    snapshot_close(&snapshot, job);
    exchange_close(exchange);
    history_close(&history);
    operands_free(&operands);
    multiplier_close(&multiplier);
}

static void plan_and_execute(Job *job)
{
    Config *config = job->config;
    Planning planning;
    job_survey(job);
    if (!job_plan(job, "output", &planning))
        return;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option_selected(option, "sweep") && config_is_given(config, option->name)) {
            job_warn(job, "this is one run; the [sweep] keys apply to gridmul sweep");
            break;
        }
    static Config asked;
    asked = *config;
    plan_resolve_config(&planning.plan, &planning.machine, config);
    record_plan(job, &planning);
    if (job->is_root)
        plan_warn_of_overrun(job->record);
    execute(job, &planning, &asked);
}

static int run_main(const Syntax *syntax, char **argv)
{
    static Job job;
    if (job_start(&job, syntax, argv, "gridmul-run"))
        plan_and_execute(&job);
    return job_finish(&job);
}

const Command RUN_COMMAND = {
    {"run", RUN_SECTIONS, "", 0, 0, CONFIG_FIRST_WORD},
    "mpirun -n 4 gridmul [run] [CONFIG] [--section.key=value ...]",
    "Compute C = alpha op(A) op(B) + beta C or another matrix.operation, verified and timed",
    run_main};
