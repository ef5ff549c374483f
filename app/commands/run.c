#include "app/run/run.h"

#include <math.h>
#include <stdlib.h>

#include "app/commands/commands.h"
#include "app/job/plan_record.h"
#include "app/job/planning.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/machine/interrupt.h"
#include "instrument/profile/profile.h"
#include "instrument/record/record.h"
#include "instrument/record/summary.h"
#include "instrument/text/text_report.h"

static bool prepare(Run *run)
{
    Config *config = run->job->config;
    job_survey(run->job);
    if (!job_plan(run->job, "output", run->files, &run->machine, &run->plan))
        return false;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option_selected(option, "sweep") && config_is_given(config, option->name)) {
            job_warn(run->job, "this is one run; the [sweep] keys apply to gridmul sweep");
            break;
        }
    run->progress_at_once = config->output.progress == ON;
    plan_resolve_config(&run->plan, &run->machine, config);
    record_outline(run);
    return true;
}

// Prints what the record has gained, and makes that what a signal would save.
static bool show(Run *run, void (*print)(FILE *out, const json_t *record))
{
    record_outline(run);
    job_show_warnings(run->job);
    if (run->job->is_root)
        print(stdout, run->job->record);
    fflush(stdout);
    run_prepare_for_interrupt(run);
    return true;
}

static bool verify(Run *run)
{
    const Config *config = run->job->config;
    if (!run->plan.verify)
        return true;
    Phase phase = phase_begin("verify");
    Claim claim = {&run->plan.summa.layout,
                   run_operand(run, &run->mine[OPERAND_A], OPERAND_A),
                   run_operand(run, &run->mine[OPERAND_B], OPERAND_B),
                   run->mine[OPERAND_C],
                   run->initial_c,
                   config->matrix.alpha,
                   config->matrix.beta,
                   plan_sum_depth(&run->plan.summa),
                   run->plan.summa.strassen,
                   run->job->placement.threads};
    Verification result = verify_product(&claim);
    phase_end(run, phase, true);
    record_verification(run, &result);
    if (result.outcome == VERIFY_FAILED)
        status_set(&run->job->status, EXIT_VERIFY,
                   "verification failed: C[%lld, %lld] is %s%s; run gridmul doctor on these nodes, "
                   "and try summa.kernel = blis",
                   (long long)result.row, (long long)result.col,
                   isinf(result.residual)
                       ? "not finite"
                       : label("off by %.3g times the rounding bound", result.residual).text,
                   config->output.c[0] ? ", so output.c is not written" : "");
    return result.outcome != VERIFY_FAILED;
}

static void conclude(Run *run)
{
    Job *job = run->job;
    const Config *config = job->config;
    Status saving = {0};
    profile_finish(job->record, (double)run->finished * plan_rank_flops(&run->plan.summa, run->at),
                   &saving);
    interrupt_set_saver(NULL, NULL);
    if (!job->is_root)
        return;
    summary_add(job->record);
    put(get(job->record, "summary"), "gflops", json_incref(get(job->record, "multiply.gflops")));
    advise(job->record);
    print_profile(stdout, job->record);
    job_show_warnings(job);
    record_save(job->record, config->output.json, config->output.html, &saving);
    if (saving.code != 0)
        status_set(&job->status, saving.code, "%s", saving.message);
}

static void execute(Run *run)
{
    const Config *config = run->job->config;
    run->at = layout_position(&run->plan.summa.layout, run->job->world.rank);
    profile_start(
        &(ProfileOptions){config->output.profile != PROFILE_OFF, "multiply", config->output.trace});
    // With local operands, the root drops its whole copies before it makes its own part.
    bool baseline_first = !run->plan.root_populates;
    if (show(run, print_run_grid) && (!baseline_first || run_sequential(run)) &&
        run_populate(run) && (baseline_first || run_sequential(run)) && run_spread(run) &&
        run_set_up(run) && show(run, print_run_preparation) && run_multiply(run) &&
        show(run, print_run_multiply) && run_gather(run)) {
        if (verify(run))
            run_write_result(run);
        show(run, print_run_result);
        conclude(run);
    }
    interrupt_set_saver(NULL, NULL);
    engine_close(&run->engine);
}

static int run_main(const Syntax *syntax, char **argv)
{
    static Job job;
    Run run = {.job = &job};
    if (job_start(&job, syntax, argv, "gridmul-run") && prepare(&run))
        execute(&run);
    for (int operand = 0; operand < OPERANDS; operand++) {
        matrix_free(&run.whole[operand]);
        matrix_free(&run.mine[operand]);
    }
    matrix_free(&run.initial_c);
    buffer_free(&run.staging);
    free(run.account.steps);
    free(run.samples);
    free(run.own_samples);
    json_decref(run.interrupted_record);
    return job_finish(&job);
}

const Command RUN_COMMAND = {{"run", RUN_SECTIONS, "", 0, 0, CONFIG_FIRST_WORD},
                             "mpirun -n 4 gridmul [run] [CONFIG] [--section.key=value ...]",
                             "Compute C = alpha op(A) op(B) + beta C, verified and timed",
                             run_main};
