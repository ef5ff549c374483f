#include "instrument/record/library_views.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/code/objects.h"
#include "instrument/record/replaced.h"

enum { MOST_NAMED = 3, LONGEST_NAME = 72 };
static const double NOTABLE_SHARE = 0.05, LEAST_SAVING = 0.03;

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

static void write_command(FILE *out, const json_t *record)
{
    fprintf(out, "mpirun -n %lld gridmul accelerate --",
            (long long)get_count(record, "machine.ranks"));
    FOR_EACH (word, get(record, "command")) {
        fputc(' ', out);
        text_write_shell_word(out, text_of(word));
    }
}

static double share_in(const json_t *record, const char *figure)
{
    return tally_of(get(record, "profile.libraries"), figure).sum / all_seconds(record);
}

static double share_in_objects(const json_t *record, const char *name)
{
    double seconds = 0;
    FOR_EACH (row, get(record, "profile.libraries"))
        seconds +=
            strstr(file_name_of(get_text(row, "object")), name) ? get_figure(row, "seconds") : 0;
    return seconds / all_seconds(record);
}

static void write_gain(FILE *out, const json_t *record)
{
    double taken = share_in(record, "replaceable_seconds"),
           saved = share_in(record, "saved_seconds");
    if (taken >= NOTABLE_SHARE) {
        fprintf(out, "The drop-in would take over ScaLAPACK calls that use %s of the time (",
                label_percent(taken).text);
        write_longest(out, record);
        fprintf(out,
                "). By the cost model it saves about %s, or %s of the run, which leaves those "
                "calls %s of a shorter run",
                label_seconds(saved * get_figure(record, "summary.wall_seconds")).text,
                label_percent(saved).text, label_percent((taken - saved) / (1 - saved)).text);
        fputs(saved >= LEAST_SAVING ? ". Try: " : ", so there is little to gain. To measure it: ",
              out);
        write_command(out, record);
    } else if (share_in_objects(record, "scalapack") >= NOTABLE_SHARE &&
               !(share_in_objects(record, "libgridmul-pgemm") > 0)) {
        fprintf(out,
                "There is little to gain from gridmul's drop-in: ScaLAPACK takes %s of the time, "
                "but the calls that the drop-in would take use only %s. The others are too small, "
                "or are routines that it lacks.",
                label_percent(share_in_objects(record, "scalapack")).text,
                label_percent(taken).text);
    }
}

static void write_about_elpa(FILE *out, const json_t *record)
{
    if (!(share_in(record, "elpa_seconds") >= NOTABLE_SHARE))
        return;
    fprintf(out,
            "ELPA takes %s of the time, and the drop-in does not replace it. ScaLAPACK's "
            "eigensolver with the drop-in may be faster. "
            "Switch the program to ScaLAPACK (in CP2K, PREFERRED_DIAG_LIBRARY SL under &GLOBAL), "
            "and try: ",
            label_percent(share_in(record, "elpa_seconds")).text);
    write_command(out, record);
}

static void advise_first(json_t *record, void (*writer)(FILE *, const json_t *))
{
    char *text = text_written_by(writer, record);
    if (text[0])
        json_array_insert_new(member_array(get(record, "summary"), "advice"), 0, text_json(text));
    free(text);
}

void advise_on_drop_in(json_t *record)
{
    advise_first(record, write_gain);
    advise_first(record, write_about_elpa);
}
