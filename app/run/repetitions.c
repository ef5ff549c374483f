#include "app/run/repetitions.h"

#include <math.h>
#include <stdlib.h>

#include "app/run/acceptance.h"
#include "app/run/phase.h"
#include "app/run/progress.h"
#include "app/run/solution.h"
#include "app/run/step_record.h"
#include "comm/task/task.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/machine/interrupt.h"
#include "instrument/region.h"

enum { STEPS_IN_RECORD = 10000, QUIET_SECONDS = 3 };

// What the root notes while a multiply goes on.
typedef struct {
    Progress progress;
    double flops; // the root's, in one repetition
    gridmul_step *steps;
    int64_t step_count, most_steps;
} Watch;

static void note_flops(void *data, double flops)
{
    progress_add(&((Watch *)data)->progress, flops);
}

static void note_step(void *data, const gridmul_step *step)
{
    Watch *watch = data;
    if (watch->step_count < watch->most_steps)
        watch->steps[watch->step_count++] = *step;
}

static void start_watching(Watch *watch, const Job *job, const RunPlan *plan,
                           gridmul_context *context, bool quiet_start)
{
    const Config *config = job->config;
    int64_t steps = (int64_t)plan->library.steps;
    double flops = task_rank_flops(&plan->library, 0);
    watch->flops = operation_is_gemm(plan_operation(plan)) || flops > 0
                       ? flops
                       : task_flops(&plan->library) / job->world.size;
    watch->most_steps = config->output.steps == STEPS_ALL ? steps : min64(steps, STEPS_IN_RECORD);
    watch->steps = allocate((size_t)watch->most_steps, sizeof *watch->steps);
    if (config->output.progress)
        progress_start(&watch->progress,
                       (double)(config->run.warmup + config->run.repeat) * watch->flops,
                       config->run.seconds, quiet_start ? QUIET_SECONDS : 0);
    gridmul_observe(context, note_flops, note_step, watch);
}

typedef struct {
    int code;
    double own_seconds;
    Spent spent;
    double seconds, signal_number, elapsed; // the most of any rank
} Repetition;

// Timed from a barrier, with every operand held once and unpacked, until the last rank is done.
static Repetition multiply_once(const Multiplier *multiplier, const Operands *operands, bool timed,
                                double start)
{
    const char *region = timed ? "multiply" : "warmup";
    Spent spent;
    Invocation with = multiplier_invocation(multiplier, operands->mine);
    all_barrier(MPI_COMM_WORLD);
    region_enter(region);
    double begin = clock_now();
    int code = task_run(&with, &spent);
    double own = clock_now() - begin;
    all_barrier(MPI_COMM_WORLD);
    double end = clock_now(), most[] = {end - begin, interrupt_signal(), end - start};
    region_leave(region);
    all_reduce(most, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return (Repetition){code, own, spent, most[0], most[1], most[2]};
}

static int verify_result(const RunPlan *plan, const Multiplier *multiplier,
                         const Operands *operands, gridmul_verification *found)
{
    Invocation with = multiplier_invocation(multiplier, operands->mine);
    gridmul_matrix initial = operation_is_in_place(plan_operation(plan))
                                 ? with.of[OPERAND_B]
                                 : multiplier_matrix(multiplier, OPERAND_C, &operands->initial_c);
    int code = task_verify(&with, &initial);
    gridmul_last_verification(multiplier->context, found);
    return code;
}

// Repetitions count from 1, and warm-ups up to 0. Every one has the same A, which the first
// studies.
static int verify_once(Job *job, const RunPlan *plan, const Multiplier *multiplier,
                       Operands *operands, History *history, int64_t number,
                       gridmul_verification *found)
{
    region_enter("verify");
    double begin = clock_now();
    int code = number + job->config->run.warmup == 1
                   ? solution_study_factors(plan, multiplier, operands, &history->conditioning)
                   : GRIDMUL_SUCCESS;
    operands_restore_a(operands, job, plan);
    if (code == GRIDMUL_SUCCESS)
        code = plan_operation(plan)->solves
                   ? solution_judge(job, multiplier, operands, history->conditioning, number, found)
                   : verify_result(plan, multiplier, operands, found);
    history->verify_seconds += clock_now() - begin;
    region_leave("verify");
    return code;
}

// Undoes the repetition before, if there was one. Returns the library's code.
static int make_ready(const Job *job, const RunPlan *plan, const Multiplier *multiplier,
                      Operands *operands, bool is_first)
{
    const MatrixOperation *operation = plan_operation(plan);
    if (!is_first || operation_is_in_place(operation))
        operands_restore_c(operands, job, plan);
    if (!is_first && !plan->verify)
        operands_restore_a(operands, job, plan);
    // Where memory is short, the library has given its workspace up in order to verify.
    Invocation with = multiplier_invocation(multiplier, operands->mine);
    return !is_first && plan->library.is_cut ? task_prepare(&with) : GRIDMUL_SUCCESS;
}

// Returns whether another may follow.
static bool repeat_once(Job *job, const RunPlan *plan, const Multiplier *multiplier,
                        Operands *operands, History *history, int64_t number, double start,
                        Repetition *done)
{
    gridmul_verification found = {.outcome = GRIDMUL_UNCHECKED};
    *done = multiply_once(multiplier, operands, number > 0, start);
    if (done->code == GRIDMUL_SUCCESS && plan->verify)
        done->code = verify_once(job, plan, multiplier, operands, history, number, &found);
    if (done->code != GRIDMUL_SUCCESS && done->code != GRIDMUL_WRONG_RESULT)
        return multiplier_check(multiplier, job, done->code);
    interrupt_lock();
    if (number > 0) {
        history_add(history, done->seconds, done->own_seconds, done->elapsed);
        history->product_seconds += done->spent.product_seconds;
        history->verified += found.outcome == GRIDMUL_PASSED || found.outcome == GRIDMUL_FAILED;
    }
    if (job->config->run.verify)
        history_add_verification(history, found);
    interrupt_unlock();
    if (done->code == GRIDMUL_WRONG_RESULT && !plan_operation(plan)->solves)
        blame_wrong_result(job, gridmul_error(multiplier->context), found, number);
    return done->code == GRIDMUL_SUCCESS && done->signal_number == 0;
}

static void record_repetitions(Job *job, const RunPlan *plan, const Multiplier *multiplier,
                               History *history, const Watch *watch, const Spent *spent)
{
    const MatrixOperation *operation = plan_operation(plan);
    gridmul_timings last;
    gridmul_last_timings(multiplier->context, &last);
    int64_t moved[2] = {spent->network_bytes, spent->shared_bytes};
    all_reduce(moved, 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    phase_record(job, "multiply", history_own_median(history));
    phase_record(job, "verify", job->config->run.verify ? history->verify_seconds : NAN);
    double flops = task_rank_flops(&plan->library, job->place);
    if (job->is_root) {
        history_describe(history, job->record);
        if (operation_is_gemm(operation))
            record_steps(job->record, &plan->library.summa, &last, watch->steps, watch->step_count);
        else
            record_step_times(job->record, operation, spent, watch->steps, watch->step_count);
        if (operation->solves)
            put_count(get(job->record, "verify"), "threshold", HPL_THRESHOLD);
        put_count(get(job->record, "multiply"), "network_bytes", moved[0]);
        put_count(get(job->record, "multiply"), "shared_bytes", moved[1]);
    }
    judge_repetitions(job, history, flops);
}

bool repetitions_run(Job *job, const Planning *planning, const Multiplier *multiplier,
                     Operands *operands, History *history, bool quiet_start)
{
    const Config *config = job->config;
    const RunPlan *plan = &planning->plan;
    Watch watch = {0};
    Repetition done = {0};
    double start = 0;
    if (job->is_root)
        start_watching(&watch, job, plan, multiplier->context, quiet_start);
    for (int64_t round = 0, goes_on = true; goes_on; round++) {
        int64_t number = round - config->run.warmup + 1;
        done.code = make_ready(job, plan, multiplier, operands, round == 0);
        if (!multiplier_check(multiplier, job, done.code))
            break;
        watch.step_count = 0;
        start = number == 1 ? clock_now() : start;
        goes_on = repeat_once(job, plan, multiplier, operands, history, number, start, &done) &&
                  (number < config->run.repeat ||
                   (isfinite(config->run.seconds) && done.elapsed < config->run.seconds));
        // Small products never poll, and threads' shares are only estimated.
        progress_finish(&watch.progress, (double)(round + 1) * watch.flops,
                        history->flops / done.seconds / 1e9);
    }
    bool reports = done.code == GRIDMUL_WRONG_RESULT ||
                   (done.code == GRIDMUL_SUCCESS && done.signal_number == 0);
    if (reports)
        record_repetitions(job, plan, multiplier, history, &watch, &done.spent);
    gridmul_observe(multiplier->context, NULL, NULL, NULL);
    free(watch.steps);
    return reports;
}
