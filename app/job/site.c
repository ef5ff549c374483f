#include "app/job/site.h"

#include <math.h>

#include "comm/ranks/probe.h"
#include "instrument/base/json.h"
#include "instrument/record/record.h"

void site_set_rate(Site *site, const Config *config, double float64_rate)
{
    if (float64_rate > 0)
        site->flop_rate = float64_rate * (ELEMENTS[config->matrix.type].single ? 2 : 1);
}

static Machine machine_here(const Config *config, const Placement *placement, int ranks,
                            int ranks_per_node)
{
    ElementType type = (ElementType)config->matrix.type;
    const Limits *limits = &placement->limits;
    Site site = {.ranks = ranks,
                 .ranks_per_node = ranks_per_node,
                 .threads = placement->threads,
                 .same_kernel_everywhere = true,
                 .within_node = ASSUMED_WITHIN_NODE,
                 .between_nodes = ASSUMED_BETWEEN_NODES};
    site_use_kernel(&site, type);
    return (Machine){site,
                     config->run.memory != AUTO
                         ? (double)config->run.memory
                         : fmin(limits->available_bytes, limits->cgroup_free_bytes),
                     limits->address_space_free_bytes, fmin(INFINITY, limits->shared_free_bytes)};
}

Machine machine_of_job(const Job *job)
{
    const World *world = &job->world;
    Machine machine = machine_here(job->config, &job->placement, world->size, world->largest_node);
    Site *site = &machine.site;
    double rows = (double)site->blocking.tile_rows, cols = (double)site->blocking.tile_cols;
    double least[] = {
        machine.node_memory,  machine.rank_memory, site->has_microkernel, rows, -rows, cols, -cols,
        machine.shared_memory};
    all_reduce(least, sizeof least / sizeof *least, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    machine.node_memory = least[0];
    machine.rank_memory = least[1];
    machine.shared_memory = least[7];
    site->has_microkernel = least[2] != 0;
    site->same_kernel_everywhere = least[3] == -least[4] && least[5] == -least[6];
    site->nodes = &world->nodes;
    return machine;
}

Machine machine_imagined(const Config *config, const Placement *placement, int ranks,
                         int ranks_per_node)
{
    Machine machine =
        machine_here(config, placement, ranks, ranks_per_node < ranks ? ranks_per_node : ranks);
    machine.site.threads = config->grid.threads != AUTO
                               ? (int)config->grid.threads
                               : placement_predict_threads(placement, machine.site.ranks_per_node);
    // A login node's ulimit says nothing about a job's.
    machine.rank_memory = INFINITY;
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

void site_calibrate(Site *site, const Config *config, const json_t *calibration)
{
    calibrate_link(&site->within_node, get(calibration, "fit.within_node"));
    calibrate_link(&site->between_nodes, get(calibration, "fit.between_nodes"));
    site_set_rate(site, config, 1e9 * get_figure(calibration, "fit.kernel_gflops"));
}
