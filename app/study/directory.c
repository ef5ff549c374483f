// A study's directory. points/ holds a record for each point of the current config, and is
// written only by atomic replacement. Runs write into running/ and logs/.
#include "app/study/study.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/record.h"

static bool make_folder(const Study *study, const char *name, Status *status)
{
    char *path = study_path(study, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    if ((mkdir(path, 0777) != 0 && errno != EEXIST) || access(path, W_OK | X_OK) != 0)
        status_set(status, EXIT_INPUT,
                   "%s: cannot write %.2000s: %s; name a folder that you may write to",
                   config_place(study->config, "sweep.directory"), path, strerror(errno));
    free(path);
    return status->code == 0;
}

// Launchers inherit the lock, so this also waits for the last point of a sweep that was killed.
static bool lock_directory(const Study *study, Status *status)
{
    enum { TRIES = 100 };
    char *path = study_path(study, "running/lock");
    int descriptor = open(path, O_RDWR | O_CREAT, 0666), tries = 0;
    free(path);
    while (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && ++tries < TRIES)
        usleep(50000);
    return tries < TRIES ||
           status_fail(status, EXIT_MACHINE,
                       "another sweep is using %s; wait for it, or change sweep.directory",
                       study->config->sweep.directory);
}

bool study_open(const Study *study, Status *status)
{
    return make_folder(study, "points", status) && make_folder(study, "running", status) &&
           make_folder(study, "logs", status) && lock_directory(study, status);
}

bool point_is_finished(const Point *point)
{
    return text_is(point->row, "status", "passed") || text_is(point->row, "status", "unverified");
}

// To STEM.json, or if that is taken STEM.2.json and so on, so that no result replaces another.
static bool move_to_free_name(const char *from, const char *stem, Status *status)
{
    char *to = text_format("%s.json", stem);
    for (int number = 2; access(to, F_OK) == 0; number++) {
        free(to);
        to = text_format("%s.%d.json", stem, number);
    }
    if (rename(from, to) != 0)
        status_set(status, EXIT_MACHINE, "cannot move %.2000s to %.2000s: %s", from, to,
                   strerror(errno));
    free(to);
    return status->code == 0;
}

// Counts the point in `causes`, under what has changed.
static void set_aside(const Study *study, const char *file, const char *cause, json_t *causes,
                      Status *status)
{
    char *from = text_format("%s/points/%s.json", study->config->sweep.directory, file),
         *stem = text_format("%s/superseded/%s", study->config->sweep.directory, file);
    if (make_folder(study, "superseded", status) && move_to_free_name(from, stem, status))
        add_count(causes, cause, 1);
    free(from);
    free(stem);
}

// The names of a folder's records, without their ending.
static Words records_in(const Study *study, const char *name)
{
    Words files = {0};
    char *folder = study_path(study, name);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (text_ends_with(entry->d_name, ".json"))
            words_add(&files, "%.*s", (int)(strlen(entry->d_name) - strlen(".json")),
                      entry->d_name);
    if (listing)
        closedir(listing);
    free(folder);
    return files;
}

static void set_aside_other_configs(const Study *study, json_t *causes, Status *status)
{
    json_t *current = json_object();
    Words files = records_in(study, "points");
    for (int i = 0; i < study->count; i++)
        put_flag(current, study->points[i].file, true);
    for (size_t i = 0; i < files.count && status->code == 0; i++)
        if (!json_object_get(current, files.items[i]))
            set_aside(study, files.items[i], "the config", causes, status);
    words_free(&files);
    json_decref(current);
}

// The record at `path` if it still counts. Otherwise NULL, and `change` is set if it could be read.
static json_t *load_current(const Study *study, const Point *point, const char *path, char **change,
                            Status *reading)
{
    json_t *record = access(path, F_OK) == 0 ? record_load(path, reading) : NULL;
    *change = record ? point_change(study, point, record) : NULL;
    if (!*change)
        return record;
    json_decref(record);
    return NULL;
}

static json_t *bring_back(const Study *study, const Point *point, const Words *aside,
                          const char *to)
{
    json_t *record = NULL;
    for (size_t i = 0; i < aside->count && !record; i++) {
        if (strncmp(aside->items[i], point->file, strlen(point->file)) != 0)
            continue;
        char *change, *from = text_format("%s/superseded/%s.json", study->config->sweep.directory,
                                          aside->items[i]);
        if ((record = load_current(study, point, from, &change, &(Status){0})))
            rename(from, to);
        free(change);
        free(from);
    }
    return record;
}

static void load_point(const Study *study, Point *point, const Words *aside, json_t *causes,
                       Status *status)
{
    char *path = point_path(study, point, "points", ".json"), *change;
    Status reading = {0};
    json_t *record = load_current(study, point, path, &change, &reading);
    // A damaged point is run again, but one from a later release must not be replaced.
    if (strstr(reading.message, NEWER_RECORD))
        status_set(status, reading.code, "%s", reading.message);
    else if (reading.code != 0)
        fprintf(stderr, "gridmul: warning: %s; that point will run again\n", reading.message);
    if (change) {
        set_aside(study, point->file, change, causes, status);
        point->just_collected = false;
    }
    // A job in the queue would replace what came back.
    if (!point->queued && access(path, F_OK) != 0)
        record = bring_back(study, point, aside, path);
    json_decref(point->row);
    point->row = record ? row_of_record(record) : NULL;
    json_decref(record);
    free(path);
    free(change);
}

// The table is about to be written again without the points that were set aside.
static void keep_earlier_table(const Study *study, Status *status)
{
    char *table = study_path(study, STUDY_RECORD), *stem = study_path(study, "earlier-study");
    if (access(table, F_OK) == 0)
        move_to_free_name(table, stem, status);
    free(table);
    free(stem);
}

bool study_load_points(Study *study, Status *status)
{
    json_t *causes = json_object(), *moved;
    const char *cause;
    Words aside = records_in(study, "superseded");
    set_aside_other_configs(study, causes, status);
    for (int i = 0; i < study->count && status->code == 0; i++)
        load_point(study, &study->points[i], &aside, causes, status);
    json_object_foreach (causes, cause, moved)
        fprintf(stderr,
                "gridmul: warning: %s has changed, so %.0f earlier %s moved to %s/superseded\n",
                cause, figure_of(moved), figure_of(moved) == 1 ? "point was" : "points were",
                study->config->sweep.directory);
    if (json_object_size(causes) > 0 && status->code == 0)
        keep_earlier_table(study, status);
    words_free(&aside);
    json_decref(causes);
    return status->code == 0;
}
