#include "app/study/overlay.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/record.h"
#include "instrument/record/views.h"

// The end of its directory's name, which a legend has room for.
static json_t *short_name(const char *path, int number)
{
    enum { LONGEST = 16 };
    size_t end = strlen(path) - (text_ends_with(path, "/" STUDY_RECORD) ? strlen(STUDY_RECORD) : 0);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t begin = end;
    while (begin > 0 && end - begin < LONGEST && path[begin - 1] != '/')
        begin--;
    return text_json(label("%d: %.*s", number, (int)(end - begin), path + begin).text);
}

static Label size_of(const json_t *point)
{
    return json_is_number(get(point, "m")) ? label("At %.0f x %.0f x %.0f", get_figure(point, "m"),
                                                   get_figure(point, "n"), get_figure(point, "k"))
                                           : label("For the program");
}

// By size, the point of a study that has the least time.
static json_t *fastest_by_size(const json_t *study)
{
    json_t *fastest = json_object();
    FOR_EACH (point, get(study, "points")) {
        const json_t *before = json_object_get(fastest, size_of(point).text);
        if (json_is_number(get(point, "speedup")) &&
            !(get_figure(before, "seconds") <= get_figure(point, "seconds")))
            json_object_set(fastest, size_of(point).text, point);
    }
    return fastest;
}

static json_t *say_which_is_faster(json_t *const studies[2], const char *const paths[2])
{
    json_t *findings = json_array(),
           *fastest[] = {fastest_by_size(studies[0]), fastest_by_size(studies[1])}, *first;
    const char *size;
    json_object_foreach (fastest[0], size, first) {
        const json_t *points[] = {first, json_object_get(fastest[1], size)};
        int winner = get_figure(points[1], "seconds") < get_figure(first, "seconds");
        double least = get_figure(points[winner], "seconds"),
               most = get_figure(points[!winner], "seconds");
        if (points[1])
            append_text(findings,
                        "%s, study %d (%s) is faster, by a ratio of %.2f: its best point %s takes "
                        "%s, and the other's %s takes %s.",
                        size, winner + 1, paths[winner], most / least,
                        get_text(points[winner], "name"), label_seconds(least).text,
                        get_text(points[!winner], "name"), label_seconds(most).text);
    }
    if (json_array_size(findings) == 0)
        append_text(
            findings,
            "The studies have no finished size in common, so neither can be called faster.");
    json_decref(fastest[0]);
    json_decref(fastest[1]);
    return findings;
}

json_t *studies_overlay(json_t *const studies[2], const char *const paths[2], Status *status)
{
    for (int i = 0; i < 2; i++)
        if (!text_is(studies[i], "format", "gridmul-study"))
            status_set(status, EXIT_INPUT,
                       "%s is no study, and only studies are drawn together; try gridmul compare",
                       paths[i]);
    if (!get(studies[0], "command") != !get(studies[1], "command"))
        status_set(status, EXIT_INPUT,
                   "one of these studies is of a program, and the other of the multiply");
    if (strcmp(record_operation(studies[0]), record_operation(studies[1])) != 0)
        status_set(status, EXIT_INPUT, "one of these studies is of %.40s, and the other of %.40s",
                   record_operation(studies[0]), record_operation(studies[1]));
    if (status->code != 0)
        return NULL;
    json_t *both = json_deep_copy(studies[0]), *rows = json_array();
    for (int i = 0; i < 2; i++) {
        json_t *name = short_name(paths[i], i + 1);
        FOR_EACH (point, get(studies[i], "points")) {
            json_t *row = append_object(rows);
            json_object_update(row, point);
            json_object_set(row, "study", name);
            put(row, "name", json_sprintf("%d: %s", i + 1, get_text(point, "name")));
            if (get_text(point, "baseline")[0])
                put(row, "baseline", json_sprintf("%d: %s", i + 1, get_text(point, "baseline")));
        }
        json_decref(name);
    }
    const json_t *sweep = get(studies[1], "config.sweep");
    char *title = text_format("%s (1) and %s (2)", paths[0], paths[1]);
    put_text(get(both, "config.sweep"), "directory", title);
    // A list that either study sweeps gets its lines.
    for (const char *const *key = (const char *const[]){"threads", "block", NULL}; *key; key++)
        if (strchr(get_text(sweep, *key), ','))
            json_object_set(get(both, "config.sweep"), *key, get(sweep, *key));
    if (!json_equal(get(both, "config.matrix"), get(studies[1], "config.matrix")) ||
        strcmp(get_text(both, "config.sweep.size"), get_text(sweep, "size")) != 0 ||
        !json_equal(get(both, "config.sweep.scaling"), get(sweep, "scaling")))
        append_text(
            member_array(both, "warnings"),
            "the studies are of different problems; the headings and the config are the first's");
    put(both, "points", rows);
    put(both, "comparison", say_which_is_faster(studies, paths));
    json_object_del(both, "growth");
    json_object_del(both, "best");
    json_object_del(both, "best_by_size");
    free(title);
    return both;
}
