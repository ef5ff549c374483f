#include "instrument/record/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/base/version.h"
#include "instrument/record/migration.h"

enum { LARGEST_RECORD_MIB = 512, LARGEST_TREES_MB = 750 };

// What each format must have. A name in brackets is an array, and any other an object.
static const struct {
    const char *format, *parts[8];
} FORMATS[] = {
    {"gridmul-run",
     {"config.matrix", "config.grid", "machine", "phases", "[multiply.samples", "[steps",
      "verify"}},
    {"gridmul-profile",
     {"machine", "summary", "[profile.events", "[profile.ranks", "[profile.traffic"}},
    {"gridmul-profile-part", {"machine", "rank"}},
    {"gridmul-plan", {"config.matrix", "config.grid", "plan"}},
    {"gridmul-bench", {"config", "machine", "[benchmarks"}},
    {"gridmul-doctor", {"machine", "[nodes", "[findings"}},
    {"gridmul-study", {"config", "[points"}},
    {"gridmul-pgemm", {"[shapes"}},
    {"gridmul-failure", {"point"}},
};

json_t *record_create(const char *format)
{
    json_t *record = json_object();
    put_text(record, "format", format);
    put_count(record, "version", FORMAT_VERSION);
    member_array(record, "warnings");
    return record;
}

static bool check_record(const json_t *record, const char *path, Status *status)
{
    int64_t version = get_count(record, "version");
    if (strncmp(get_text(record, "format"), "gridmul-", 8) == 0 && version > FORMAT_VERSION)
        return status_fail(status, EXIT_INPUT,
                           "%s has format version %lld, which " NEWER_RECORD
                           " %d; use a later gridmul",
                           path, (long long)version, FORMAT_VERSION);
    for (int i = 0; i < COUNT_OF(FORMATS) && version >= 1; i++) {
        if (!text_is(record, "format", FORMATS[i].format))
            continue;
        for (const char *const *part = FORMATS[i].parts; *part; part++) {
            bool is_list = **part == '[';
            const json_t *value = get(record, *part + is_list);
            if (is_list ? !json_is_array(value) : !json_is_object(value))
                return status_fail(status, EXIT_INPUT, "%s is a damaged record: it lacks %s", path,
                                   *part + is_list);
        }
        return true;
    }
    return status_fail(status, EXIT_INPUT,
                       "%s is not a gridmul record: it lacks a known format and "
                       "version; make one with --output.json=FILE",
                       path);
}

static json_t *parse_file(FILE *in, const char *path, Status *status)
{
    struct stat facts;
    json_error_t error;
    if (fstat(fileno(in), &facts) != 0 || S_ISDIR(facts.st_mode) ||
        facts.st_size > (off_t)LARGEST_RECORD_MIB << 20) {
        status_set(status, EXIT_INPUT,
                   "%s is neither a record, of at most %d MiB, nor a study's directory", path,
                   LARGEST_RECORD_MIB);
        return NULL;
    }
    // Editors on Windows add a byte order mark.
    int first = getc(in);
    if (first != 0xef || getc(in) != 0xbb || getc(in) != 0xbf)
        ungetc(first, in);
    bool too_large;
    json_t *record = json_load_within(in, LARGEST_TREES_MB * (int64_t)1000000, &error, &too_large);
    if (too_large)
        status_set(status, EXIT_INPUT,
                   "%s is too large to open: records may take %d MB in memory, so that gridmul "
                   "stays under 1 GB; drop its longest list, as with jq '.steps = []'",
                   path, LARGEST_TREES_MB);
    else if (!record)
        status_set(status, EXIT_INPUT, "%s:%d: this is a damaged record, or not JSON: %s", path,
                   error.line, error.text);
    return record;
}

json_t *record_load(const char *path, Status *status)
{
    char *in_study = text_format("%s/" STUDY_RECORD, path);
    FILE *in = fopen(access(in_study, F_OK) == 0 ? in_study : path, "re");
    free(in_study);
    if (!in) {
        status_set(status, EXIT_INPUT, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    json_t *record = parse_file(in, path, status);
    fclose(in);
    if (record && check_record(record, path, status)) {
        migrate_record(record);
        return record;
    }
    json_decref(record);
    return NULL;
}

void record_mark_interrupted(json_t *record, int signal_number)
{
    put_flag(record, "interrupted", true);
    put_count(record, "signal", signal_number);
    append_text(member_array(record, "warnings"),
                "interrupted by signal %d; only finished work is recorded", signal_number);
}
