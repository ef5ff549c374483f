#include "app/plan/machine.h"

#include <math.h>

#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/record/record.h"

void machine_set_rate(Machine *machine, const Config *config, double float64_rate)
{
    if (float64_rate > 0)
        machine->flop_rate = float64_rate * (ELEMENTS[config->matrix.type].single ? 2 : 1);
}

static void apply_memory_option(Machine *machine, const Config *config)
{
    if (config->run.memory != AUTO)
        machine->node_memory = (double)config->run.memory;
}

Machine machine_of_job(const Job *job)
{
    const World *world = &job->world;
    Machine machines[ELEMENT_TYPES];
    survey_machines(world, &job->placement.limits, machines);
    Machine machine = machines[job->config->matrix.type];
    machine.threads = job->placement.threads;
    machine.nodes =
        world->nodes.count * world->largest_node == world->size ? NULL : &job->nodes_by_place;
    apply_memory_option(&machine, job->config);
    return machine;
}

Machine machine_imagined(const Config *config, const Placement *placement, int ranks,
                         int ranks_per_node)
{
    Machine machine = machine_here((ElementType)config->matrix.type, &placement->limits);
    machine.ranks = ranks;
    machine.ranks_per_node = ranks_per_node < ranks ? ranks_per_node : ranks;
    machine.threads = config->grid.threads != AUTO
                          ? (int)config->grid.threads
                          : placement_predict_threads(placement, machine.ranks_per_node);
    // A login node's ulimit says nothing about a job's.
    machine.rank_memory = INFINITY;
    apply_memory_option(&machine, config);
    return machine;
}

json_t *calibration_load(const Config *config, Status *status)
{
    const char *path = config->run.calibration;
    json_t *record = path[0] ? record_load(path, status) : NULL;
    if (!record || json_is_object(get(record, "fit")))
        return record;
    json_decref(record);
    status_set(status, EXIT_INPUT,
               "%s: %.2000s is not a finished record of gridmul bench; make one with "
               "gridmul bench --output.json=FILE",
               config_place(config, "run.calibration"), path);
    return NULL;
}

void calibration_add_warnings(const json_t *calibration, json_t *warnings)
{
    if (json_is_true(get(calibration, "machine.oversubscribed")))
        append_text(warnings, "the calibration was measured oversubscribed, so its rates are too "
                              "low; run gridmul bench with a core for each rank");
}

static void calibrate_link(Link *link, const json_t *fit)
{
    double latency = get_figure(fit, "latency_seconds");
    double bandwidth = get_figure(fit, "exchange_bytes_per_second");
    if (bandwidth < SLOW_BYTES_PER_SECOND && get_figure(fit, "stream_bytes_per_second") > 0)
        bandwidth = get_figure(fit, "stream_bytes_per_second");
    link->latency = latency > 0 ? latency : link->latency;
    link->bandwidth = bandwidth > 0 ? bandwidth : link->bandwidth;
    link->core_cost = fmax(get_figure(fit, "core_seconds_per_byte"), 0);
    link->measured = bandwidth > 0;
}

void machine_calibrate(Machine *machine, const Config *config, const json_t *calibration)
{
    calibrate_link(&machine->within_node, get(calibration, "fit.within_node"));
    calibrate_link(&machine->between_nodes, get(calibration, "fit.between_nodes"));
    machine_set_rate(machine, config, 1e9 * get_figure(calibration, "fit.kernel_gflops"));
}
