// The study's own record: a row for each point, with speedups against a baseline.
#include "app/study/study.h"

#include <math.h>

#include "comm/task/task.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/record.h"
#include "instrument/text/study_text.h"

json_t *point_describe(const Study *study, const Point *point)
{
    json_t *facts = json_object();
    put_text(facts, "name", point->name);
    put_text(facts, "status", "pending");
    put_count(facts, "ranks", point->ranks);
    if (study->program) {
        put_count(facts, "threads", point->planned_threads);
        put_whole(facts, "n", point->sizes[0] == AUTO ? NAN : (double)point->sizes[0]);
        return facts;
    }
    put_count(facts, "rows", point->planned.rows.size);
    put_count(facts, "cols", point->planned.cols.size);
    put_count(facts, "layers", point->planned.layers.size);
    put_count(facts, "threads", point->planned_threads);
    put_count(facts, "block", point->planned.m_cycle.block);
    put_whole(facts, "panel", point->panel == AUTO ? NAN : (double)point->panel);
    put_count(facts, "m", point->sizes[0]);
    put_count(facts, "n", point->sizes[1]);
    put_count(facts, "k", point->sizes[2]);
    return facts;
}

// Of the panels that travel.
static double allgather_rate(const json_t *record)
{
    double bytes = 0, seconds = 0;
    for (int operand = 0; operand < 2; operand++) {
        const json_t *panels =
            get(record, operand ? "multiply.step_totals.b" : "multiply.step_totals.a");
        if (json_is_true(get(panels, "travels"))) {
            bytes += get_figure(panels, "bytes");
            seconds += get_figure(panels, "seconds");
        }
    }
    return bytes / seconds / 1e6;
}

static void copy_fields(json_t *row, const json_t *record, const char *const (*fields)[2],
                        int count)
{
    for (int i = 0; i < count; i++)
        json_object_set(row, fields[i][0], get(record, fields[i][1]));
}

json_t *row_of_record(const json_t *record)
{
    static const char *const SETTINGS[][2] = {
        {"rows", "config.grid.rows"},     {"cols", "config.grid.cols"},
        {"layers", "config.grid.layers"}, {"threads", "config.grid.threads"},
        {"block", "config.grid.block"},   {"panel", "config.summa.panel"},
        {"nodes", "machine.nodes"},       {"oversubscribed", "machine.oversubscribed"}};
    static const char *const FIGURES[][2] = {
        {"seconds", "multiply.median_seconds"},
        {"best_seconds", "multiply.best_seconds"},
        {"spread", "multiply.spread"},
        {"gflops", "multiply.gflops"},
        {"samples", "multiply.samples"},
        {"populate_seconds", "phases.populate.seconds"},
        {"spread_seconds", "phases.spread.seconds"},
        {"setup_seconds", "phases.setup.seconds"},
        {"gather_seconds", "phases.gather.seconds"},
        {"verify_seconds", "phases.verify.seconds"},
        {"mpi_share", "summary.judged.shares.mpi"},
        {"mpi_imbalance_share", "summary.judged.shares.mpi_imbalance"},
        {"peak_memory_bytes", "summary.peak_memory_bytes"}};
    static const char *const OF_A_PROGRAM[][2] = {{"seconds", "summary.wall_seconds"},
                                                  {"mpi_seconds", "summary.mpi_seconds"},
                                                  {"verdict", "summary.verdict"}};
    json_t *row = json_deep_copy(get(record, "point"));
    copy_fields(row, record, SETTINGS, COUNT_OF(SETTINGS));
    // The time of a wrong or unfinished product must not pass for a result.
    if (text_is(row, "status", "passed") || text_is(row, "status", "unverified")) {
        copy_fields(row, record, FIGURES, COUNT_OF(FIGURES));
        put_figure(row, "allgather_mb_per_second", allgather_rate(record));
    }
    if (text_is(row, "status", "passed") && text_is(record, "format", "gridmul-profile")) {
        copy_fields(row, record, OF_A_PROGRAM, COUNT_OF(OF_A_PROGRAM));
        growth_add_calls(row, record);
    }
    return row;
}

static bool is_oversubscribed(const json_t *row)
{
    return json_is_true(get(row, "oversubscribed"));
}

// Fewest cores, then fewest ranks, then fastest: a slow baseline would flatter every speedup.
static bool is_better_baseline(const json_t *row, const json_t *other)
{
    static const char *const KEYS[] = {"cores", "ranks", "seconds"};
    if (other && is_oversubscribed(row) != is_oversubscribed(other))
        return is_oversubscribed(other);
    for (int i = 0; i < COUNT_OF(KEYS) && other; i++)
        if (get_figure(row, KEYS[i]) != get_figure(other, KEYS[i]))
            return get_figure(row, KEYS[i]) < get_figure(other, KEYS[i]);
    return !other;
}

// Rates rather than times, so that the same formula serves weak scaling. NaN for a point that
// counts in no speedup.
static double rate_of(const json_t *record, const json_t *row)
{
    double work = text_is(record, "config.sweep.scaling", "weak") ? get_figure(row, "ranks") : 1;
    double rate =
        get(record, "command") ? work / get_figure(row, "seconds") : get_figure(row, "gflops");
    return text_is(row, "status", "passed") && rate > 0 ? rate : NAN;
}

static void add_speedups(json_t *record)
{
    json_t *baselines = json_object(), *rows = get(record, "points");
    FOR_EACH (row, rows) {
        Label size = label("%lld", (long long)get_count(row, "size"));
        if (isnan(rate_of(record, row)))
            continue;
        if (is_better_baseline(row, json_object_get(baselines, size.text)))
            json_object_set(baselines, size.text, row);
    }
    FOR_EACH (row, rows) {
        const json_t *baseline =
            isnan(rate_of(record, row))
                ? NULL
                : json_object_get(baselines, label("%lld", (long long)get_count(row, "size")).text);
        double speedup = rate_of(record, row) / rate_of(record, baseline);
        double ideal = get_figure(row, "cores") / get_figure(baseline, "cores");
        put_figure(row, "speedup", speedup);
        put_figure(row, "ideal_speedup", ideal);
        put_figure(row, "efficiency", speedup / ideal);
        put(row, "baseline", json_incref(get(baseline, "name")));
    }
    json_decref(baselines);
}

// `best` is the point of best.ini, with the highest rate. A program's work is not known, so there
// it is the fastest of the largest size.
static void add_best(json_t *record)
{
    json_t *fastest = study_fastest_points(record), *by_size = member_array(record, "best_by_size");
    const json_t *best = NULL;
    bool program = get(record, "command") != NULL, several = study_has_sizes(record);
    FOR_EACH (row, fastest) {
        json_t *entry = append_object(by_size);
        Label file = several ? label(BEST_FOLDER "/n%lld.ini", (long long)get_count(row, "size"))
                             : label("best.ini");
        put_whole(entry, "size", get_figure(row, "size"));
        put_text(entry, "name", get_text(row, "name"));
        put_text(entry, "file", program ? NULL : file.text);
        if (program || !(rate_of(record, row) <= rate_of(record, best)))
            best = row;
    }
    put(record, "best", json_incref(get(best, "name")));
    json_decref(fastest);
}

static json_t *describe_config(const Study *study)
{
    const List *sizes = &study->config->sweep.size;
    json_t *config = config_to_json(
        study->config, study->program ? "sweep slurm" : "matrix grid summa run sweep slurm");
    for (int side = 0; side < SIZE_COUNT && sizes->count > 0; side++)
        if (task_scales(task_of(study->config), side))
            put_whole(get(config, "matrix"), (char[]){"mnk"[side], '\0'},
                      sizes->count == 1 ? (double)sizes->items[0][0] : NAN);
    return config;
}

json_t *study_record(const Study *study)
{
    json_t *record = record_create("gridmul-study"), *rows = member_array(record, "points");
    put(record, "config", describe_config(study));
    for (char **word = study->program; word && *word; word++)
        append_text(member_array(record, "command"), "%s", *word);
    json_object_set(record, "skipped", study->skipped);
    for (const Point *point = study->points; point < study->points + study->count; point++) {
        json_t *row =
            point->row && !point->queued ? json_copy(point->row) : point_describe(study, point);
        put_whole(row, "size", point->base_size == AUTO ? NAN : (double)point->base_size);
        put_figure(row, "cores", get_figure(row, "ranks") * get_figure(row, "threads"));
        json_array_append_new(rows, row);
    }
    add_speedups(record);
    add_best(record);
    if (study->program)
        growth_add(record);
    return record;
}
