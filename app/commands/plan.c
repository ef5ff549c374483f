#include <math.h>

#include "app/commands/commands.h"
#include "app/job/outputs.h"
#include "app/plan/machine.h"
#include "app/plan/plan_record.h"
#include "app/plan/problem.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/html/page.h"
#include "instrument/machine/host.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/record/record.h"
#include "instrument/text/text_report.h"

enum { ASSUMED_RANKS_PER_NODE = 64 };

static Machine imagine_machine(const Config *config, const json_t *calibration)
{
    static Placement placement;
    int64_t ranks = config->plan.ranks, per_node = config->plan.ranks_per_node;
    if (ranks == AUTO)
        ranks = (int64_t)fmin(1 << 24, (double)max64(1, config->grid.rows) *
                                           (double)max64(1, config->grid.cols) *
                                           (double)max64(1, config->grid.layers));
    if (per_node == AUTO)
        per_node = get_count(calibration, "machine.nodes") > 1
                       ? clamp64(get_count(calibration, "fit.ranks_per_node"), 1, ranks)
                       : ASSUMED_RANKS_PER_NODE;
    placement_survey(&placement);
    Machine machine = machine_imagined(config, &placement, (int)ranks, (int)per_node);
    machine_calibrate(&machine, config, calibration);
    return machine;
}

// This machine's memory may say little about the nodes that will run the job, so only a stated
// limit refuses a plan.
static bool check_memory(const Config *config, const Machine *machine, const RunPlan *plan,
                         json_t *warnings, Status *status)
{
    Status shortage = {0};
    if (!plan_check_memory(config, machine, plan,
                           config->run.memory != AUTO ? status : &shortage) &&
        shortage.code)
        append_text(warnings,
                    "on nodes like this one there is %s; the plan's panels are cut short for that, "
                    "so give run.memory for other nodes",
                    shortage.message);
    return status->code == 0;
}

static bool fill_record(json_t *record, Config *config, const json_t *calibration, Status *status)
{
    MatrixFile files[OPERANDS];
    RunPlan plan;
    json_t *warnings = member_array(record, "warnings");
    if (!problem_resolve(config, files, warnings, status))
        return false;
    Machine imagined = imagine_machine(config, calibration);
    if (!plan_make(config, &imagined, &plan, status) ||
        !check_memory(config, &imagined, &plan, warnings, status))
        return false;
    calibration_add_warnings(calibration, warnings);
    if (kernel_choice()->warning[0])
        append_text(warnings, "%s", kernel_choice()->warning);
    plan_add_warnings(config, &imagined, &plan, warnings);
    plan_resolve_config(&plan, &imagined, config);
    put(record, "config", config_to_json(config, RUN_SECTIONS));
    // The choice rests on a fixed rate, so that it is the one a run makes. The time need not.
    if (!calibration)
        machine_set_rate(&imagined, config, kernel_rate(0.03));
    put(record, "plan", plan_describe(&plan, &imagined));
    plan_warn_of_overrun(record);
    json_t *machine = member_object(record, "machine");
    put_count(machine, "ranks", imagined.ranks);
    put_count(machine, "nodes", ceil_div(imagined.ranks, imagined.ranks_per_node));
    put_count(machine, "threads", imagined.threads);
    kernel_describe(machine);
    machine_describe(machine);
    return true;
}

static void plan_work(Config *config, const CommandLine *arguments, Status *status)
{
    (void)arguments;
    outputs_leave_to_run(config);
    json_t *record = record_create("gridmul-plan"), *calibration = calibration_load(config, status);
    if (status->code == 0 && outputs_check(config, "output.json", status) &&
        fill_record(record, config, calibration, status)) {
        record_print_warnings(record, 0);
        print_record(stdout, record);
        record_save(record, config->output.json, "", status);
    }
    json_decref(calibration);
    json_decref(record);
}

static int plan_main(const Syntax *syntax, char **argv)
{
    return command_without_mpi(syntax, argv, plan_work);
}

const Command PLAN_COMMAND = {
    {"plan", "plan matrix grid summa run output.c output.json", "", 0, 0, CONFIG_FIRST_WORD},
    "gridmul plan [CONFIG] --ranks=N [--ranks-per-node=N] [--section.key=value ...]",
    "Show what a run would do and cost, without running it",
    plan_main};
