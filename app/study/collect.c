// What a point's run left behind in running/ and logs/ becomes its result in points/.
#include "app/study/study.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/html/page.h"
#include "instrument/profile/parts.h"
#include "instrument/record/record.h"

// Opening a folder checks it with the server, which drops a cached "no such file".
void study_refresh(const Study *study)
{
    char *folder = study_path(study, "running");
    DIR *listing = opendir(folder);
    if (listing)
        closedir(listing);
    free(folder);
}

static void point_clear(const Study *study, const Point *point)
{
    static const char *const ENDINGS[] = {".json", PROVENANCE_ENDING, BEFORE_ENDING, AFTER_ENDING};
    for (int i = 0; i < COUNT_OF(ENDINGS); i++) {
        char *path = point_path(study, point, "running", ENDINGS[i]);
        unlink(path);
        free(path);
    }
    char *parts = point_path(study, point, "running", ".json" PARTS_ENDING);
    parts_remove(parts);
    free(parts);
}

bool point_prepare(const Study *study, const Point *point, Status *status)
{
    point_clear(study, point);
    return point_note_provenance(study, point, status);
}

// gridmul's own message if the log has one, and otherwise the log's last line.
static char *reason_in_log(const char *path, const Outcome *outcome)
{
    char *log = process_read_log(path), *text = text_trim(log), *line = strstr(text, ERROR_PREFIX),
         *reason;
    if (line)
        line += strlen(ERROR_PREFIX);
    else if (!(line = strstr(text, "gridmul: rank")))
        line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    line[strcspn(line, "\n")] = '\0';
    reason = text_format("%s%s%.400s",
                         outcome ? label("exit code %d", outcome->code).text
                                 : "the job ended without a result",
                         line[0] ? ": " : "", line);
    free(log);
    return reason;
}

static char *reason_of_failure(const json_t *record, const char *log, const Outcome *outcome)
{
    if (get(record, "unfinished"))
        return text_format("%s", get_text(record, "unfinished.reason"));
    if (text_is(record, "format", "gridmul-profile") && outcome)
        return text_format("the program ended with exit code %d", outcome->code);
    return reason_in_log(log, outcome);
}

static void put_outcome(json_t *record, bool multiplies, const char *log, const Outcome *outcome)
{
    json_t *point = get(record, "point");
    bool complete = get(record, "summary") && !get(record, "interrupted"),
         clean = complete && (!outcome || outcome->code == 0);
    if (text_is(record, "verify.status", "failed") ||
        (multiplies && outcome && outcome->code == EXIT_VERIFY)) {
        put_text(point, "status", "wrong");
        put_text(point, "reason", "verification failed");
    } else if (outcome && outcome->timed_out) {
        put_text(point, "status", "timeout");
        put(point, "reason",
            json_sprintf("it ran past its time limit%s",
                         text_is(record, "summary.cause", "deadlock") ? ", in a deadlock" : ""));
    } else if (clean) {
        put_text(point, "status",
                 !multiplies || text_is(record, "verify.status", "passed") ? "passed"
                                                                           : "unverified");
        put(point, "reason", json_incref(get(record, "verify.reason")));
    } else {
        char *reason = reason_of_failure(record, log, outcome);
        put_text(point, "status", "failed");
        put_text(point, "reason", reason);
        free(reason);
    }
}

// A run that went well has written its record, though this host may not see it at once.
static json_t *await_record(const Study *study, const char *path, const Outcome *outcome)
{
    enum { TRIES = 50, PAUSE_US = 100000 };
    for (int tries = 0; study_refresh(study), access(path, F_OK) != 0; usleep(PAUSE_US))
        if (!outcome || outcome->code != 0 || ++tries == TRIES)
            break;
    json_t *record = record_load(path, &(Status){0});
    return record ? record : parts_load(path, &(Status){0});
}

bool point_collect(const Study *study, Point *point, const Outcome *outcome, Status *status)
{
    char *left = point_path(study, point, "running", ".json"),
         *log = point_path(study, point, "logs", ".log");
    char *path = point_path(study, point, "points", ".json");
    json_t *record = await_record(study, left, outcome);
    if (!record)
        record = record_create("gridmul-failure");
    put(record, "point", point_describe(study, point));
    put(record, "made_with", point_provenance(study, point));
    put_outcome(record, !study->program, log, outcome);
    if (record_save(record, path, "", status))
        point_clear(study, point);
    json_decref(point->row);
    point->row = row_of_record(record);
    json_decref(record);
    free(left);
    free(log);
    free(path);
    return status->code == 0;
}
