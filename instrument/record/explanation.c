#include "instrument/record/explanation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/record/source_views.h"

// As "The most is in solve (solver.c:12), for 2 s." A place that explains under a tenth of
// `seconds` would mislead.
static void name_place(json_t *summary, const char *opening, const json_t *place,
                       const char *figure, double seconds)
{
    if (!(get_figure(place, figure) > 0.1 * seconds))
        return;
    char *where = place_text(place);
    char *verdict = text_format("%s %s %s, for %s.", get_text(summary, "verdict"), opening, where,
                                label_seconds(get_figure(place, figure)).text);
    put_text(summary, "verdict", verdict);
    free(verdict);
    free(where);
}

static const json_t *largest(const json_t *list, const char *figure)
{
    return json_array_get(list, (size_t)tally_of(list, figure).max_rank);
}

static bool sleeps(const json_t *site)
{
    return strstr(get_text(site, "call"), "sleep") != NULL;
}

static const json_t *longest_system_site(const json_t *record, bool sleeping)
{
    FOR_EACH (site, get(record, "profile.system_sites"))
        if (sleeps(site) == sleeping)
            return site;
    return NULL;
}

static const json_t *longest_file_site(const json_t *record)
{
    const json_t *longest = longest_system_site(record, false);
    FOR_EACH (site, get(record, "profile.sites"))
        if (strstr(get_text(site, "call"), "_File_") &&
            !(get_figure(site, "seconds") <= get_figure(longest, "seconds")))
            longest = site;
    return longest;
}

static void explain_late_rank(json_t *summary, const json_t *record)
{
    const json_t *rank =
        json_array_get(get(record, "profile.ranks"), (size_t)get_count(summary, "slow_rank"));
    const json_t *late = get(rank, "late_in"), *extra = get(rank, "extra_in");
    double wait = get_figure(summary, "mpi_imbalance_seconds");
    name_place(summary, "While they waited, it was in", late, "seconds", wait);
    if (text_is(summary, "cause", "slow_rank") &&
        !(json_equal(get(late, "function"), get(extra, "function")) &&
          text_is(late, "object", get_text(extra, "object"))))
        name_place(summary, "Beyond what other ranks do, it was in", extra, "seconds", wait);
}

static void explain_cause(json_t *summary, const json_t *record)
{
    const json_t *functions = get(record, "profile.functions");
    const char *most = "Summed over ranks, the most is in";
    double ranks = get_figure(record, "machine.ranks");
    if (text_is(summary, "cause", "io"))
        name_place(summary, most, longest_file_site(record), "seconds", 0);
    else if (get(summary, "slow_rank"))
        explain_late_rank(summary, record);
    else if (text_is(summary, "cause", "communication"))
        name_place(summary, most, json_array_get(get(record, "profile.sites"), 0), "seconds", 0);
    else if (text_is(summary, "cause", "computation"))
        name_place(summary, most, json_array_get(functions, 0), "seconds",
                   ranks * get_figure(summary, "computation_seconds"));
    else if (text_is(summary, "cause", "serial") &&
             get_figure(summary, "off_cpu_seconds") < 0.5 * get_figure(summary, "serial_seconds"))
        name_place(summary, most, largest(functions, "serial_seconds"), "serial_seconds",
                   0.5 * ranks * get_figure(summary, "serial_seconds"));
    else if (text_is(summary, "cause", "serial") || text_is(summary, "cause", "off_cpu"))
        name_place(summary, most, longest_system_site(record, true), "seconds",
                   ranks * get_figure(summary, "off_cpu_seconds"));
}

// Bytes a second, if memory rose in each of the last three quarters of the run; otherwise 0.
static double steady_growth(const json_t *rank)
{
    const json_t *bytes = get(rank, "memory.bytes");
    size_t count = json_array_size(bytes), quarter = count / 4;
    double peaks[4] = {0};
    for (size_t slice = count - 4 * quarter; slice < count; slice++) {
        double *peak = &peaks[(slice - count % 4) / quarter];
        *peak = fmax(*peak, figure_of(json_array_get(bytes, slice)));
    }
    double growth = peaks[3] - peaks[0];
    for (int i = 1; i < 4; i++)
        if (growth < fmax(50e6, 0.2 * peaks[3]) || peaks[i] - peaks[i - 1] < 0.15 * growth)
            return 0;
    return growth / (3 * (double)quarter * get_figure(rank, "memory.slice_seconds"));
}

static void advise_on_memory(json_t *summary, const json_t *record)
{
    Tally growth = {0};
    FOR_EACH (rank, get(record, "profile.ranks"))
        tally_add(&growth, steady_growth(rank), (int)rank_index);
    if (growth.max > 0)
        append_text(member_array(summary, "advice"),
                    "Memory grows throughout the run, by %s a second on rank %d. Look for a leak "
                    "before a longer one.",
                    label_bytes(growth.max).text, growth.max_rank);
    double faults = get_figure(summary, "counters.major_faults.average");
    if (text_is(summary, "cause", "off_cpu") &&
        faults > 200 * get_figure(summary, "off_cpu_seconds"))
        append_text(member_array(summary, "advice"),
                    "A rank had %.0f page faults that went to disk: memory is short, or it reads "
                    "mapped files.",
                    faults);
}

static void warn_of_short_calls(json_t *record)
{
    static const double SHORT_CALL_SECONDS = 5e-7;
    double all = get_figure(record, "summary.wall_seconds") * get_figure(record, "machine.ranks");
    FOR_EACH (call, get(record, "command") ? get(record, "profile.calls") : NULL)
        if (get_figure(call, "seconds") < SHORT_CALL_SECONDS * get_figure(call, "calls") &&
            get_figure(call, "seconds") - get_figure(call, "wait_seconds") > fmax(0.1, 0.1 * all))
            append_text(member_array(record, "warnings"),
                        "the calls of %s are so short and so many that much of their time is the "
                        "profiler's own; time the program without it too",
                        get_text(call, "call"));
}

void explanation_add(json_t *record)
{
    warn_of_short_calls(record);
    explain_cause(get(record, "summary"), record);
    advise_on_memory(get(record, "summary"), record);
}
