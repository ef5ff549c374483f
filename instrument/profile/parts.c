#include "instrument/profile/parts.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/profile/gathering.h"
#include "instrument/record/deadlock.h"
#include "instrument/record/program.h"
#include "instrument/record/record.h"

enum { JOB_DIGITS = 16, MOST_RANKS = 1 << 20 };

char *part_path(const char *folder, const char *job, int rank)
{
    return text_format("%s/%s.%d", folder, job, rank);
}

static json_t *load_part(const char *folder, const char *job, int rank, Status *status)
{
    char *path = part_path(folder, job, rank);
    json_t *part = record_load(path, status);
    free(path);
    return part;
}

// The ending that came first is the cause of the others.
static void take_ending(json_t *unfinished, const json_t *part)
{
    double time = get_figure(part, "ending.time");
    if (!isnan(time) && !(get_figure(unfinished, "time") <= time))
        json_object_update(unfinished, get(part, "ending"));
}

json_t *parts_assemble(const char *folder, const char *job, int any_rank, Status *status)
{
    json_t *record = load_part(folder, job, any_rank, status);
    if (!record)
        return NULL;
    json_t *unfinished = member_object(record, "unfinished");
    int ranks = (int)fmin(MOST_RANKS, fmax(1, get_figure(record, "machine.ranks"))), saved = 0;
    Gathering gathering = gathering_begin();
    put_text(unfinished, "reason", "it was killed without warning, or is still running");
    put(unfinished, "rank", NULL);
    for (int rank = 0; rank < ranks; rank++) {
        json_t *part = load_part(folder, job, rank, &(Status){0}), *own = get(part, "rank");
        saved += json_is_object(own);
        take_ending(unfinished, part);
        gathering_take(&gathering,
                       json_is_object(own) ? json_incref(own) : json_pack("{si}", "rank", rank));
        json_decref(part);
    }
    put_text(record, "format", "gridmul-profile");
    put_flag(record, "interrupted", true);
    put_count(unfinished, "saved_ranks", saved);
    json_object_del(unfinished, "time");
    json_object_del(record, "rank");
    json_object_del(record, "ending");
    if (saved < ranks)
        append_text(member_array(record, "warnings"), "only %d of %d ranks saved their figures",
                    saved, ranks);
    gathering_finish(&gathering, record, NULL);
    deadlock_find(record);
    program_conclude(record);
    return record;
}

static bool is_ours(const char *name)
{
    return strspn(name, "0123456789abcdef") == JOB_DIGITS && name[JOB_DIGITS] == '.';
}

static double changed_at(int folder, const char *name)
{
    struct stat facts;
    if (fstatat(folder, name, &facts, 0) != 0)
        return -INFINITY;
    return (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec;
}

json_t *parts_load(const char *record_path, Status *status)
{
    char *folder = text_format("%s" PARTS_ENDING, record_path), job[JOB_DIGITS + 1] = "";
    DIR *listing = opendir(folder);
    double newest = changed_at(AT_FDCWD, record_path);
    int rank = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name, *number = name + JOB_DIGITS + 1;
        if (is_ours(name) && number[strspn(number, "0123456789")] == '\0' &&
            changed_at(dirfd(listing), name) > newest) {
            newest = changed_at(dirfd(listing), name);
            memcpy(job, name, JOB_DIGITS);
            rank = (int)strtol(number, NULL, 10);
        }
    }
    if (listing)
        closedir(listing);
    json_t *record = job[0] ? parts_assemble(folder, job, rank, status) : NULL;
    free(folder);
    return record;
}

void parts_remove(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_ours(entry->d_name))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}
