#include "instrument/record/library_views.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/code/objects.h"
#include "instrument/record/replaced.h"

enum { MOST_NAMED = 3, LONGEST_NAME = 72 };
static const double NOTABLE_SHARE = 0.05;

static double all_seconds(const json_t *record)
{
    return tally_of(get(record, "profile.ranks"), "wall_seconds").sum;
}

json_t *view_libraries(const json_t *record)
{
    json_t *rows = json_array();
    double all = all_seconds(record);
    FOR_EACH (entry, get(record, "profile.libraries")) {
        json_t *row = append_object(rows);
        const char *function = get_text(entry, "function");
        double seconds = get_figure(entry, "seconds");
        double replaceable = get_figure(entry, "replaceable_seconds");
        char *where = text_format(
            "%.*s%s (%s)", LONGEST_NAME, function[0] ? function : "unnamed functions",
            strlen(function) > LONGEST_NAME ? "..." : "", file_name_of(get_text(entry, "object")));
        json_object_update(row, entry);
        put_text(row, "where", where);
        put_figure(row, "share", seconds / all);
        put_text(row, "drop_in",
                 replaceable > 0.95 * seconds ? "yes"
                 : replaceable > 0            ? "in part"
                                              : "-");
        free(where);
    }
    return rows;
}

char *libraries_note(const json_t *record)
{
    const char *reason = get_text(record, "summary.sampling_note");
    double untraced =
        tally_of(get(record, "profile.ranks"), "untraced_seconds").sum / all_seconds(record);
    if (reason[0] && get(record, "profile.libraries"))
        return text_format("Time in libraries is unavailable: %s", reason);
    if (untraced > NOTABLE_SHARE)
        return text_format(
            "For %s of the time the stack could not be followed back to the program, "
            "so libraries may have taken that much more.",
            label_percent(untraced).text);
    return NULL;
}

static void write_longest(FILE *out, const json_t *record)
{
    json_t *rows = json_copy(get(record, "profile.libraries"));
    sort_by_figure(rows, "replaceable_seconds", true);
    FOR_EACH (row, rows) {
        double seconds = get_figure(row, "replaceable_seconds");
        if (row_index < MOST_NAMED && seconds > 0)
            fprintf(out, "%s%s%.*s %s", row_index ? ", " : "",
                    drop_in_replaces(get_text(row, "function")) ? "" : "under ", LONGEST_NAME,
                    get_text(row, "function"), label_percent(seconds / all_seconds(record)).text);
    }
    json_decref(rows);
}

void advise_on_drop_in(json_t *record)
{
    double share =
        tally_of(get(record, "profile.libraries"), "replaceable_seconds").sum / all_seconds(record);
    if (!(share >= NOTABLE_SHARE))
        return;
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        out_of_memory();
    fprintf(out, "ScaLAPACK routines that gridmul can speed up take %s of the time (",
            label_percent(share).text);
    write_longest(out, record);
    fprintf(out, "). Try: mpirun -n %lld gridmul accelerate --",
            (long long)get_count(record, "machine.ranks"));
    FOR_EACH (word, get(record, "command")) {
        fputc(' ', out);
        text_write_shell_word(out, text_of(word));
    }
    fclose(out);
    json_array_insert_new(member_array(get(record, "summary"), "advice"), 0, text_json(text));
    free(text);
}
