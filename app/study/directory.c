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

char *study_path(const Study *study, const char *name)
{
    return text_format("%s/%s", study->config->sweep.directory, name);
}

char *point_path(const Study *study, const Point *point, const char *folder, const char *ending)
{
    return text_format("%s/%s/%s%s", study->config->sweep.directory, folder, point->file, ending);
}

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

static bool set_aside_others(const Study *study, Status *status)
{
    json_t *current = json_object();
    char *folder = study_path(study, "points");
    DIR *listing = opendir(folder);
    int moved = 0;
    for (int i = 0; i < study->count; i++)
        put_flag(current, study->points[i].file, true);
    for (const struct dirent *entry; listing && status->code == 0 && (entry = readdir(listing));) {
        if (!text_ends_with(entry->d_name, ".json"))
            continue;
        char *stem =
            text_format("%.*s", (int)(strlen(entry->d_name) - strlen(".json")), entry->d_name);
        char *from = text_format("%s/%s", folder, entry->d_name);
        char *to = text_format("%s/superseded/%s", study->config->sweep.directory, entry->d_name);
        if (!json_object_get(current, stem) && make_folder(study, "superseded", status))
            moved += rename(from, to) == 0;
        free(stem);
        free(from);
        free(to);
    }
    if (moved > 0)
        fprintf(
            stderr,
            "gridmul: warning: the config has changed, so %d earlier %s moved to %s/superseded\n",
            moved, moved == 1 ? "point was" : "points were", study->config->sweep.directory);
    if (listing)
        closedir(listing);
    free(folder);
    json_decref(current);
    return status->code == 0;
}

bool point_is_finished(const Point *point)
{
    return text_is(point->row, "status", "passed") || text_is(point->row, "status", "unverified");
}

static void load_point(const Study *study, Point *point, Status *status)
{
    char *path = point_path(study, point, "points", ".json"),
         *aside = point_path(study, point, "superseded", ".json");
    Status reading = {0};
    if (access(path, F_OK) != 0)
        rename(aside, path);
    json_t *record = access(path, F_OK) == 0 ? record_load(path, &reading) : NULL;
    // A damaged point is run again, but one from a later release must not be replaced.
    if (strstr(reading.message, NEWER_RECORD))
        status_set(status, reading.code, "%s", reading.message);
    else if (reading.code != 0)
        fprintf(stderr, "gridmul: warning: %s; that point will run again\n", reading.message);
    point->row = record ? row_of_record(record) : NULL;
    json_decref(record);
    free(path);
    free(aside);
}

bool study_open(Study *study, Status *status)
{
    if (!make_folder(study, "points", status) || !make_folder(study, "running", status) ||
        !make_folder(study, "logs", status) || !lock_directory(study, status) ||
        !set_aside_others(study, status))
        return false;
    for (int i = 0; i < study->count && status->code == 0; i++)
        load_point(study, &study->points[i], status);
    return status->code == 0;
}
