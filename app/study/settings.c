// What a study's config leaves open, and what it may not say.
#include "app/study/study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "app/plan/problem.h"
#include "app/study/files.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/region.h"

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

static void note_input(Study *study, const struct stat *facts)
{
    study->inputs_key =
        key_mix(key_mix(study->inputs_key, (uint64_t)facts->st_size),
                (uint64_t)facts->st_mtim.tv_sec * 1000000000 + (uint64_t)facts->st_mtim.tv_nsec);
}

static bool check_path(const Config *config, const char *key, const char *path, Status *status)
{
    for (const char *c = path; *c; c += text_utf8_length(c))
        if (text_utf8_length(c) == 0 || *c == '\n' || *c == '\r')
            return status_fail(status, EXIT_INPUT,
                               "%s: this name %s, so the study's records and best.ini could not "
                               "hold it; rename the file, or link to it",
                               config_place(config, key),
                               text_utf8_length(c) ? "has a line break" : "is not UTF-8");
    return true;
}

static bool settle_operands(Study *study, Status *status)
{
    Config *config = study->config;
    MatrixFile files[OPERANDS];
    if (config->matrix.size.count == SHARE_OF_MEMORY)
        status_set(status, EXIT_INPUT,
                   "%s: a share of memory would change from point to point; give a number, with "
                   "sweep.scaling = weak to keep the memory for each rank",
                   config_place(config, "matrix.size"));
    check_path(config, "run.calibration", config->run.calibration, status);
    for (int operand = 0; operand < OPERANDS; operand++)
        check_path(config, label("matrix.%c", 'a' + operand).text, config->matrix.files[operand],
                   status);
    json_t *unused_warnings = json_array();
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
        note_input(study, &facts);
    }
    return resolved;
}

static bool settle_multiply(Study *study, Status *status)
{
    Config *config = study->config;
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
    default_list(&config->sweep.grid, config->grid.rows, config->grid.cols, config->grid.layers);
    default_list(&config->sweep.block, config->grid.block, AUTO, AUTO);
    default_list(&config->sweep.panel, config->summa.panel, AUTO, AUTO);
    return settle_operands(study, status);
}

static bool settle_program(Study *study, Status *status)
{
    static const char *const OF_THE_MULTIPLY[] = {"sweep.grid", "sweep.block", "sweep.panel"};
    Config *config = study->config;
    struct stat facts;
    bool uses_size = false;
    if (!study->program[0])
        return status_fail(status, EXIT_INPUT, "no program to study; write it after --");
    char *path = file_find_program(study->program[0]);
    bool found = path && stat(path, &facts) == 0;
    free(path);
    if (!found)
        return status_fail(
            status, EXIT_INPUT, "cannot start %.2000s: there is no such program%s",
            study->program[0],
            strchr(study->program[0], '/') ? "" : "; write ./NAME for one in this folder");
    note_input(study, &facts);
    for (int i = 0; i < COUNT_OF(OF_THE_MULTIPLY); i++)
        if (config_is_given(config, OF_THE_MULTIPLY[i]))
            return status_fail(status, EXIT_INPUT, "%s applies only to gridmul's own multiply",
                               config_place(config, OF_THE_MULTIPLY[i]));
    for (char **word = study->program + 1; *word; word++)
        uses_size |= strstr(*word, "{size}") != NULL;
    if (uses_size && config->sweep.size.count == 0)
        return status_fail(status, EXIT_INPUT, "{size} has no values; list them as sweep.size");
    if (config->run.repeat > 1)
        fputs("gridmul: warning: a program runs once for each point, whatever run.repeat says\n",
              stderr);
    if (!uses_size && config->sweep.size.count > 0)
        return status_fail(status, EXIT_INPUT,
                           "%s changes nothing; put {size} in the program's arguments",
                           config_place(config, "sweep.size"));
    default_list(&config->sweep.grid, AUTO, AUTO, AUTO);
    default_list(&config->sweep.block, AUTO, AUTO, AUTO);
    default_list(&config->sweep.panel, AUTO, AUTO, AUTO);
    return true;
}

static int64_t count_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? clamp64(strtol(text, NULL, 10), 0, 1 << 24) : 0;
}

// Every point gets as many threads as the largest has room for, so that ranks alone differ.
static void settle_threads(Study *study)
{
    Config *config = study->config;
    int64_t per_task = max64(1, count_in("SLURM_CPUS_PER_TASK")), most_ranks = 1;
    int64_t inherited = count_in("OMP_NUM_THREADS") > 0 ? count_in("OMP_NUM_THREADS") : per_task;
    bool srun = study_uses_srun(study);
    // On a partition of whole nodes, a node has more CPUs than the job asked for.
    if (srun && !study->batch && config->slurm.cores_per_node == AUTO &&
        count_in("SLURM_NTASKS_PER_NODE") > 0)
        config->slurm.cores_per_node = count_in("SLURM_NTASKS_PER_NODE") * per_task;
    for (int i = 0; i < config->sweep.ranks.count; i++)
        most_ranks = max64(most_ranks, config->sweep.ranks.items[i][0]);
    study->auto_threads = placement_predict_threads(&study->here, (int)most_ranks);
    default_list(&config->sweep.threads, config->grid.threads, AUTO, AUTO);
    // srun must be told the cores for each rank.
    for (int i = 0; i < config->sweep.threads.count && srun; i++)
        if (config->sweep.threads.items[i][0] == AUTO)
            config->sweep.threads.items[i][0] = min64(inherited, 1024);
}

bool study_settle(Study *study, Status *status)
{
    if (!(study->program ? settle_program : settle_multiply)(study, status))
        return false;
    if (study->config->sweep.ranks.count == 0)
        ranks_from_grids(study->config);
    settle_threads(study);
    study->srun_mpi = study_uses_srun(study) ? srun_mpi_type(study) : NULL;
    return true;
}
