// From [sweep] to a list of points.
#include "app/study/study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "app/job/problem.h"
#include "app/job/site.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/region.h"
#include "kernels/matrix/integers.h"
#include "kernels/micro/blis_library.h"
#include "kernels/micro/rate.h"

enum { BY_SIZE, BY_RANKS, BY_GRID, BY_THREADS, BY_BLOCK, BY_PANEL, DIMENSIONS };

static void name_part(Point *point, const char *prefix, int64_t value)
{
    if (value != AUTO)
        text_append(point->name, sizeof point->name, "%s%lld", prefix, (long long)value);
}

static void name_point(Point *point)
{
    bool cube = point->sizes[0] == point->sizes[1] && point->sizes[1] == point->sizes[2];
    name_part(point, "r", point->ranks);
    name_part(point, "-g", point->grid[0]);
    name_part(point, point->grid[0] == AUTO ? "-c" : "x", point->grid[1]);
    name_part(point, "-l", point->grid[2]);
    name_part(point, "-t", point->threads);
    name_part(point, "-b", point->block);
    name_part(point, "-p", point->panel);
    for (int side = 0; side < (cube ? 1 : 3); side++)
        name_part(point, side ? "x" : "-n", point->sizes[side]);
}

// Stored studies are found by this, so it must not change for a config that they can have.
static void fingerprint(const Study *study, Point *point)
{
    Words options = {0};
    uint64_t key = key_mix(study->inputs_key, (uint64_t)point->ranks);
    point_add_options(study, point, &options);
    // The environment can change a run as much as its options.
    if (point->threads == AUTO)
        words_add(&options, "%d", point->planned_threads);
    if (getenv(ARCH_VARIABLE))
        words_add(&options, "%s", getenv(ARCH_VARIABLE));
    for (size_t word = 0; word < options.count; word++)
        for (const char *c = options.items[word]; *c; c++)
            key = key_mix(key, (unsigned char)*c);
    words_free(&options);
    snprintf(point->file, sizeof point->file, "%s.%012llx", point->name,
             (unsigned long long)(key >> 16));
}

static void default_list(List *list, int64_t first, int64_t second, int64_t third)
{
    if (list->count == 0)
        *list = (List){1, {{first, second, third}}};
}

static void ranks_from_grids(Config *config)
{
    List *ranks = &config->sweep.ranks;
    for (int i = 0; i < config->sweep.grid.count; i++) {
        const int64_t *grid = config->sweep.grid.items[i];
        int64_t size =
            (int64_t)fmin(1 << 24, (double)max64(1, grid[0]) * (double)max64(1, grid[1]) *
                                       (double)max64(1, grid[2]));
        bool listed = false;
        for (int j = 0; j < ranks->count; j++)
            listed |= ranks->items[j][0] == size;
        if (!listed)
            ranks->items[ranks->count++][0] = size;
    }
}

static bool settle_config(Study *study, Status *status)
{
    Config *config = study->config;
    MatrixFile files[OPERANDS];
    json_t *unused_warnings = json_array();
    if (config->matrix.size.count == SHARE_OF_MEMORY)
        status_set(status, EXIT_INPUT,
                   "%s: a share of memory would change from point to point; give a number, with "
                   "sweep.scaling = weak to keep the memory for each rank",
                   config_place(config, "matrix.size"));
    bool resolved = status->code == 0 && problem_resolve(config, files, unused_warnings, status);
    json_decref(unused_warnings);
    for (int operand = 0; operand < OPERANDS && resolved; operand++) {
        struct stat facts;
        if (stat(files[operand].path, &facts) != 0)
            continue;
        if (config->sweep.size.count > 0 || config->sweep.scaling == SCALING_WEAK)
            return status_fail(
                status, EXIT_INPUT,
                "%s changes the sizes, which input files fix; remove one or the other",
                config_place(config,
                             config->sweep.size.count > 0 ? "sweep.size" : "sweep.scaling"));
        study->inputs_key =
            key_mix(key_mix(study->inputs_key, (uint64_t)facts.st_size),
                    (uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec);
    }
    // A study needs checked results and a spread, and has no use for the baseline.
    if (config->run.verify == OFF)
        fputs("gridmul: warning: a sweep verifies every point, whatever run.verify says\n", stderr);
    config->run.verify = ON;
    config->run.sequential = config->run.sequential == ON;
    if (!config_is_given(config, "run.repeat"))
        config->run.repeat = 3;
    if (!config_is_given(config, "run.warmup"))
        config->run.warmup = 1;
    for (int i = 0; i < config->sweep.grid.count; i++)
        if (config->sweep.grid.items[i][2] == AUTO)
            config->sweep.grid.items[i][2] = config->grid.layers;
    // srun must be told the cores for each rank.
    const char *inherited =
        getenv("OMP_NUM_THREADS") ? getenv("OMP_NUM_THREADS") : getenv("SLURM_CPUS_PER_TASK");
    int64_t srun_threads = clamp64(inherited ? strtol(inherited, NULL, 10) : 1, 1, 1024);
    default_list(&config->sweep.threads, config->grid.threads, AUTO, AUTO);
    for (int i = 0; i < config->sweep.threads.count && study_uses_srun(study); i++)
        if (config->sweep.threads.items[i][0] == AUTO)
            config->sweep.threads.items[i][0] = srun_threads;
    default_list(&config->sweep.grid, config->grid.rows, config->grid.cols, config->grid.layers);
    default_list(&config->sweep.block, config->grid.block, AUTO, AUTO);
    default_list(&config->sweep.panel, config->summa.panel, AUTO, AUTO);
    if (config->sweep.ranks.count == 0)
        ranks_from_grids(config);
    return resolved;
}

static Point point_at(const Config *config, const int64_t *const *items)
{
    int64_t fewest = INT64_MAX, own[3] = {config->matrix.m, config->matrix.n, config->matrix.k};
    Point point = {.ranks = *items[BY_RANKS],
                   .threads = *items[BY_THREADS],
                   .block = *items[BY_BLOCK],
                   .panel = *items[BY_PANEL]};
    memcpy(point.grid, items[BY_GRID], sizeof point.grid);
    for (int i = 0; i < config->sweep.ranks.count; i++)
        fewest = min64(fewest, config->sweep.ranks.items[i][0]);
    // Each matrix grows as the square of the factor, and so as the ranks do.
    double factor =
        config->sweep.scaling == SCALING_WEAK ? sqrt((double)point.ranks / (double)fewest) : 1;
    for (int side = 0; side < 3; side++)
        point.sizes[side] = llround(fmin(
            0x1p50, factor * (double)(config->sweep.size.count ? *items[BY_SIZE] : own[side])));
    point.base_size = config->sweep.size.count ? *items[BY_SIZE] : own[0];
    return point;
}

typedef struct {
    Config *scratch;
    json_t *calibration, *names;
    double rate;
} Forecast;

static bool plan_point(const Study *study, Point *point, const Forecast *forecast)
{
    Config *config = forecast->scratch;
    RunPlan plan;
    *config = *study->config;
    point_apply(point, config);
    int64_t cores = config->slurm.cores_per_node;
    Machine machine = machine_imagined(
        config, &study->here, (int)point->ranks,
        (int)(cores == AUTO ? point->ranks : max64(1, cores / max64(1, point->threads))));
    site_set_rate(&machine.site, config, forecast->rate);
    site_calibrate(&machine.site, config, forecast->calibration);
    if (!plan_make(config, &machine, &plan, &(Status){0}))
        return false;
    point->layout = plan.summa.layout;
    point->planned_threads = machine.site.threads;
    fingerprint(study, point);
    point->memory_bytes = plan_memory(&plan, &machine.site).root;
    point->fits = plan_fits(&plan, &machine);
    LinkLoad load = traffic_link_load(&plan.summa, &machine.site, PLANNER_SAMPLE);
    point->predicted_seconds = cost_time(&plan.summa, &machine.site, &load).total;
    return true;
}

static void add_point(Study *study, Point point, const Forecast *forecast)
{
    int64_t cores = study->config->slurm.cores_per_node;
    name_point(&point);
    if (json_object_get(forecast->names, point.name))
        return;
    put_flag(forecast->names, point.name, true);
    if (study_uses_srun(study) && cores != AUTO && point.threads > cores)
        append_text(study->skipped, "%s: a node has only %lld cores", point.name, (long long)cores);
    else if (plan_point(study, &point, forecast))
        study->points[study->count++] = point;
    // Ranks that were taken from the grids were never meant to go with the other grids.
    else if (config_is_given(study->config, "sweep.ranks"))
        append_text(study->skipped, "%s: that grid cannot be made of %lld ranks", point.name,
                    (long long)point.ranks);
}

bool study_make_points(Study *study, Status *status)
{
    Config *config = study->config;
    if (!settle_config(study, status))
        return false;
    const List *lists[DIMENSIONS] = {&config->sweep.size,  &config->sweep.ranks,
                                     &config->sweep.grid,  &config->sweep.threads,
                                     &config->sweep.block, &config->sweep.panel};
    int64_t combinations = 1;
    for (int dimension = 0; dimension < DIMENSIONS; dimension++)
        combinations *= max64(1, lists[dimension]->count);
    if (combinations > MOST_POINTS)
        return status_fail(status, EXIT_INPUT,
                           "[sweep] has %lld combinations, and the limit is %d; shorten its lists",
                           (long long)combinations, MOST_POINTS);
    Forecast forecast = {config_create(), calibration_load(config, status), json_object(),
                         kernel_rate(0.005)};
    study->points = allocate((size_t)combinations, sizeof(Point));
    for (int64_t number = 0; number < combinations && status->code == 0; number++) {
        const int64_t *items[DIMENSIONS];
        for (int64_t dimension = DIMENSIONS - 1, rest = number; dimension >= 0; dimension--) {
            items[dimension] = lists[dimension]->items[rest % max64(1, lists[dimension]->count)];
            rest /= max64(1, lists[dimension]->count);
        }
        add_point(study, point_at(config, items), &forecast);
    }
    free(forecast.scratch);
    json_decref(forecast.calibration);
    json_decref(forecast.names);
    if (study->count == 0)
        status_set(status, EXIT_INPUT,
                   "the sweep has no point that can exist (%s); make sweep.grid match sweep.ranks",
                   text_of(json_array_get(study->skipped, 0)));
    return status->code == 0;
}
