// From [sweep] to a list of points.
#include "app/study/study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/plan/machine.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/region.h"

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
    if (point->threads == AUTO || study->program)
        words_add(&options, "%d", point->planned_threads);
    if (getenv(ARCH_VARIABLE) && !study->program)
        words_add(&options, "%s", getenv(ARCH_VARIABLE));
    for (size_t word = 0; word < options.count; word++)
        for (const char *c = options.items[word]; *c; c++)
            key = key_mix(key, (unsigned char)*c);
    words_free(&options);
    snprintf(point->file, sizeof point->file, "%s.%012llx", point->name,
             (unsigned long long)(key >> 16));
}

static Point point_at(const Study *study, const int64_t *const *items)
{
    const Config *config = study->config;
    int64_t fewest = INT64_MAX, own[3] = {config->matrix.m, config->matrix.n, config->matrix.k};
    Point point = {.ranks = *items[BY_RANKS],
                   .threads = *items[BY_THREADS],
                   .block = *items[BY_BLOCK],
                   .panel = *items[BY_PANEL]};
    memcpy(point.grid, items[BY_GRID], sizeof point.grid);
    for (int i = 0; i < config->sweep.ranks.count; i++)
        fewest = min64(fewest, config->sweep.ranks.items[i][0]);
    point.planned_threads = point.threads == AUTO ? study->auto_threads : (int)point.threads;
    // Each matrix grows as the square of the factor, and so as the ranks do.
    double growth =
        config->sweep.scaling == SCALING_WEAK ? (double)point.ranks / (double)fewest : 1;
    double factor = study->program ? growth : sqrt(growth);
    for (int side = 0; side < 3; side++)
        point.sizes[side] = llround(fmin(
            0x1p50, factor * (double)(config->sweep.size.count ? *items[BY_SIZE] : own[side])));
    if (!study->program && !task_scales(task_of(config), SIZE_N))
        point.sizes[SIZE_N] = own[SIZE_N];
    point.base_size = config->sweep.size.count ? *items[BY_SIZE] : own[0];
    if (study->program && config->sweep.size.count == 0)
        point.base_size = point.sizes[0] = point.sizes[1] = point.sizes[2] = AUTO;
    return point;
}

typedef struct {
    Config *scratch;
    json_t *calibration, *names;
    double rate;
} Assumptions;

static bool plan_point(const Study *study, Point *point, const Assumptions *assumed)
{
    Config *config = assumed->scratch;
    RunPlan plan;
    *config = *study->config;
    point_apply(point, config);
    config->grid.threads = point->planned_threads;
    int64_t cores = config->slurm.cores_per_node;
    Machine machine = machine_imagined(
        config, &study->here, (int)point->ranks,
        (int)(cores == AUTO ? point->ranks : max64(1, cores / point->planned_threads)));
    machine_calibrate(&machine, config, assumed->calibration);
    if (!plan_make(config, &machine, &plan, &(Status){0}))
        return false;
    // Only now, since the run chooses its grid without measuring.
    if (!assumed->calibration)
        machine_set_rate(&machine, config, assumed->rate);
    point->planned = plan.library.summa.grid;
    point->memory_bytes = plan_memory(&plan, &machine).root;
    point->fits = plan_fits(&plan, &machine);
    point->prediction = task_predict(&plan.library, &machine);
    return true;
}

static void add_point(Study *study, Point point, const Assumptions *assumed)
{
    int64_t cores = study->config->slurm.cores_per_node;
    name_point(&point);
    if (json_object_get(assumed->names, point.name))
        return;
    put_flag(assumed->names, point.name, true);
    fingerprint(study, &point);
    if (study_uses_srun(study) && cores != AUTO && point.threads > cores)
        append_text(study->skipped, "%s: a node has only %lld cores", point.name, (long long)cores);
    else if (study->program || plan_point(study, &point, assumed))
        study->points[study->count++] = point;
    // Ranks that were taken from the grids were never meant to go with the other grids.
    else if (config_is_given(study->config, "sweep.ranks"))
        append_text(study->skipped, "%s: that grid cannot be made of %lld ranks", point.name,
                    (long long)point.ranks);
}

static Label planned_run(const Point *point)
{
    const int64_t facts[] = {point->sizes[0],
                             point->sizes[1],
                             point->sizes[2],
                             point->planned_threads,
                             point->block,
                             point->panel,
                             point->planned.rows.size,
                             point->planned.cols.size,
                             point->planned.layers.size};
    uint64_t key = 0;
    for (int i = 0; i < COUNT_OF(facts); i++)
        key = key_mix(key_mix(key, (uint64_t)facts[i]), (uint64_t)point->ranks);
    return label("%llx", (unsigned long long)key);
}

static int autos_in(const Point *point)
{
    return (point->grid[0] == AUTO) + (point->grid[1] == AUTO) + (point->grid[2] == AUTO) +
           (point->threads == AUTO);
}

// An auto that comes to what another point names is left out, unless it has a result already.
static void drop_repeats(Study *study)
{
    json_t *plainest = json_object();
    int kept = 0;
    for (int i = 0; i < study->count; i++) {
        json_t *twin = member_object(plainest, planned_run(&study->points[i]).text);
        if (get_figure(twin, "autos") <= autos_in(&study->points[i]))
            continue;
        put_count(twin, "autos", autos_in(&study->points[i]));
        put_text(twin, "name", study->points[i].name);
    }
    for (int i = 0; i < study->count; i++) {
        const Point *point = &study->points[i];
        const char *twin = get_text(json_object_get(plainest, planned_run(point).text), "name");
        char *result = point_path(study, point, "points", ".json"),
             *aside = point_path(study, point, "superseded", ".json");
        if (strcmp(twin, point->name) == 0 || access(result, F_OK) == 0 || access(aside, F_OK) == 0)
            study->points[kept++] = *point;
        else
            append_text(study->skipped, "%s: it is the same as %s", point->name, twin);
        free(result);
        free(aside);
    }
    study->count = kept;
    json_decref(plainest);
}

bool study_make_points(Study *study, Status *status)
{
    Config *config = study->config;
    if (!study_settle(study, status))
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
    Assumptions assumed = {config_create(), calibration_load(config, status), json_object(),
                           kernel_rate(0.005)};
    study->points = allocate((size_t)combinations, sizeof(Point));
    for (int64_t number = 0; number < combinations && status->code == 0; number++) {
        const int64_t *items[DIMENSIONS];
        for (int64_t dimension = DIMENSIONS - 1, rest = number; dimension >= 0; dimension--) {
            items[dimension] = lists[dimension]->items[rest % max64(1, lists[dimension]->count)];
            rest /= max64(1, lists[dimension]->count);
        }
        add_point(study, point_at(study, items), &assumed);
    }
    drop_repeats(study);
    free(assumed.scratch);
    json_decref(assumed.calibration);
    json_decref(assumed.names);
    if (study->count == 0)
        status_set(status, EXIT_INPUT,
                   "the sweep has no point that can exist (%s); make sweep.grid match sweep.ranks",
                   text_of(json_array_get(study->skipped, 0)));
    return status->code == 0;
}
