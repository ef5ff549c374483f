#include "app/study/comparison.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/record/record.h"
#include "instrument/record/views.h"

static void add_facts(json_t *facts, const char *prefix, json_t *members)
{
    const char *key;
    json_t *value;
    json_object_foreach (members, key, value) {
        char *name = text_format("%s.%s", prefix, key);
        if (json_is_object(value))
            add_facts(facts, name, value);
        // These differ between any two runs, and explain nothing.
        else if (!json_is_array(value) &&
                 strncmp(name, "config.output.", strlen("config.output.")) != 0 &&
                 strcmp(key, "date") != 0 && strcmp(key, "job_id") != 0 &&
                 strcmp(key, "memory") != 0)
            json_object_set(facts, name, value);
        free(name);
    }
}

static json_t *add_point(json_t *points, const char *name, const json_t *record)
{
    json_t *point = member_object(points, name), *facts = member_object(point, "facts");
    put_text(point, "status", "passed");
    put_flag(point, "oversubscribed", json_is_true(get(record, "machine.oversubscribed")));
    add_facts(facts, "config", get(record, "config"));
    add_facts(facts, "machine", get(record, "machine"));
    return point;
}

static void add_run(json_t *points, const char *name, const json_t *record)
{
    json_t *point = add_point(points, name, record), *phase;
    const json_t *samples = get(record, "multiply.samples"), *matrix = get(record, "config.matrix");
    const char *key, *status = get_text(record, "point.status");
    if (text_is(record, "verify.status", "failed"))
        put_text(point, "status", "wrong");
    else if (status[0] && strcmp(status, "unverified") != 0)
        put_text(point, "status", status);
    else if (json_array_size(samples) == 0)
        put_text(point, "status", "interrupted");
    put(point, "problem",
        json_sprintf("%s %.0f x %.0f x %.0f %s", get_text(record, "plan.problem"),
                     get_figure(matrix, "m"), get_figure(matrix, "n"), get_figure(matrix, "k"),
                     get_text(matrix, "type")));
    if (matrix)
        put_text(point, "operation", record_operation(record));
    put_count(point, "count", (int64_t)json_array_size(samples));
    put_figure(point, "p25", quantile_of_array(samples, 0.25));
    put_figure(point, "median", quantile_of_array(samples, 0.5));
    put_figure(point, "p75", quantile_of_array(samples, 0.75));
    json_object_foreach (get(record, "phases"), key, phase)
        if (strcmp(key, "multiply") != 0 && json_is_number(get(phase, "seconds")))
            json_object_set(member_object(point, "phases"), key, get(phase, "seconds"));
}

static void add_benchmarks(json_t *points, const json_t *record)
{
    static const char *const FIELDS[][2] = {{"count", "repetitions"},
                                            {"p25", "p25_seconds"},
                                            {"median", "median_seconds"},
                                            {"p75", "p75_seconds"}};
    FOR_EACH (table, get(record, "benchmarks"))
        FOR_EACH (row, get(table, "rows")) {
            Label name =
                label("%s%.20s r%lld %lld B", get_count(table, "groups") > 1 ? "Multi-" : "",
                      get_text(table, "name"), (long long)get_count(table, "ranks"),
                      (long long)get_count(row, "bytes"));
            json_t *point = add_point(points, name.text, record);
            for (int i = 0; i < COUNT_OF(FIELDS); i++)
                json_object_set(point, FIELDS[i][0], get(row, FIELDS[i][1]));
        }
}

static void add_profile(json_t *points, const char *name, const json_t *record)
{
    json_t *point = add_point(points, name, record), *regions = view_regions(record);
    char *command = value_text(get(record, "command"));
    put_text(get(point, "facts"), "command", command);
    free(command);
    if (get(record, "point"))
        json_object_set(point, "status", get(record, "point.status"));
    else if (get(record, "unfinished"))
        put_text(point, "status", "interrupted");
    put_count(point, "count", 1);
    put_figure(point, "median", get_figure(record, "summary.wall_seconds"));
    put_figure(member_object(point, "phases"), "MPI time",
               get_figure(record, "summary.mpi_seconds"));
    FOR_EACH (region, regions)
        json_object_set(get(point, "phases"), get_text(region, "name"), get(region, "seconds"));
    json_decref(regions);
}

static int is_record(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ".json");
}

static bool add_study(json_t *points, const char *path, Status *status)
{
    struct dirent **entries;
    char *folder = text_format("%s/points", path);
    int count = scandir(folder, &entries, is_record, versionsort);
    for (int i = 0; i < count; i++) {
        char *file = text_format("%s/%s", folder, entries[i]->d_name);
        json_t *record = record_load(file, status);
        if (record)
            (text_is(record, "format", "gridmul-profile") ? add_profile : add_run)(
                points, get_text(record, "point.name"), record);
        json_decref(record);
        free(file);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    free(folder);
    return count >= 0;
}

json_t *measurements_load(const char *path, Status *status)
{
    json_t *set = json_object(), *points = member_object(set, "points");
    if (add_study(points, path, status)) {
        put_text(set, "kind", "study");
        return set;
    }
    json_t *record = record_load(path, status);
    put_text(set, "kind", get_text(record, "format"));
    if (text_is(record, "format", "gridmul-run"))
        add_run(points, "multiply", record);
    else if (text_is(record, "format", "gridmul-bench"))
        add_benchmarks(points, record);
    else if (text_is(record, "format", "gridmul-profile"))
        add_profile(points, "program", record);
    else
        status_set(
            status, EXIT_INPUT,
            "cannot compare %s; name a record of run, bench or profile, or a study's directory",
            path);
    json_decref(record);
    return set;
}
