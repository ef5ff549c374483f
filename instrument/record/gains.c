#include "instrument/record/gains.h"

#include <math.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/record.h"
#include "instrument/record/replaced.h"

static const json_t *row_of(const json_t *rows, const char *routine)
{
    FOR_EACH (row, rows)
        if (text_is(row, "routine", routine))
            return row;
    return NULL;
}

// GRIDMUL_PGEMM_SKIP names a routine in all of its types, so those are judged together.
static void name_losers(json_t *gains, double threshold)
{
    json_t *sums = json_object(), *sum;
    const char *name;
    char skip[1024] = "";
    FOR_EACH (row, get(gains, "routines"))
        if (get_count(row, "handled") > 0 && isfinite(get_figure(row, "gain")) &&
            drop_in_replaces(get_text(row, "routine"))) {
            sum = member_object(sums, get_text(row, "routine") + strlen("pd"));
            add_figure(sum, "with", get_figure(row, "seconds"));
            add_figure(sum, "alone", get_figure(row, "gain") * get_figure(row, "seconds"));
        }
    json_object_foreach (sums, name, sum)
        if (get_figure(sum, "with") > (1 + threshold / 100) * get_figure(sum, "alone"))
            text_append(skip, sizeof skip, "%s%s", skip[0] ? "," : "", name);
    put_text(gains, "skip", skip);
    json_decref(sums);
}

// A routine that was not called as often in both runs is judged by its mean call.
static void add_routine(json_t *gains, const json_t *baseline, const json_t *accelerated,
                        const char *caller)
{
    json_t *row = append_object(get(gains, "routines"));
    bool is_alike = get_count(baseline, "calls") == get_count(accelerated, "calls");
    json_object_update(row, (json_t *)accelerated);
    put_text(row, "caller", caller);
    put_figure(row, "baseline_seconds", get_figure(baseline, "seconds"));
    put_figure(row, "gain",
               get_figure(baseline, "seconds") / get_figure(baseline, "calls") /
                   (get_figure(accelerated, "seconds") / get_figure(accelerated, "calls")));
    put_text(row, "note",
             !is_alike ? label("for a mean call, of %lld in the baseline",
                               (long long)get_count(baseline, "calls"))
                             .text
             : get_figure(accelerated, "gridmul_seconds") > 0 ? ""
                                                              : "left to ScaLAPACK");
}

static void conclude(json_t *gains)
{
    json_t *findings = member_array(gains, "findings");
    append_text(findings, "The whole run: %s without the drop-in and %s with it, a gain of %s.",
                label_seconds(get_figure(gains, "baseline_seconds")).text,
                label_seconds(get_figure(gains, "seconds")).text,
                label_fixed(get_figure(gains, "gain"), 2).text);
    if (get_text(gains, "skip")[0])
        append_text(findings,
                    "Some routines lost. Leave them to ScaLAPACK with GRIDMUL_PGEMM_SKIP=%s",
                    get_text(gains, "skip"));
    else
        append_text(findings, "No routine was slower with gridmul.");
}

json_t *gains_between(const json_t *first, const json_t *second, double threshold)
{
    bool swaps = get_count(second, "handled") < get_count(first, "handled");
    const json_t *baseline = swaps ? second : first, *accelerated = swaps ? first : second;
    json_t *gains = record_create("gridmul-gains"), *warnings = member_array(gains, "warnings");
    json_object_set(gains, "command", get(accelerated, "command"));
    json_object_set(gains, "machine", get(accelerated, "machine"));
    put_figure(gains, "baseline_seconds", get_figure(baseline, "wall_seconds"));
    put_figure(gains, "seconds", get_figure(accelerated, "wall_seconds"));
    put_figure(gains, "gain",
               get_figure(baseline, "wall_seconds") / get_figure(accelerated, "wall_seconds"));
    member_array(gains, "routines");
    // A routine that gridmul runs makes none of the calls that ScaLAPACK's does, so rows go by
    // caller.
    FOR_EACH (row, get(accelerated, "called_by_program")) {
        const json_t *alone = row_of(get(baseline, "called_by_program"), get_text(row, "routine"));
        add_routine(gains, alone, row, "the program");
        FOR_EACH (inner, get(row, "beneath"))
            if (get_count(inner, "handled") > 0)
                add_routine(gains, row_of(get(alone, "beneath"), get_text(inner, "routine")), inner,
                            get_text(row, "routine"));
    }
    FOR_EACH (row, get(gains, "routines"))
        if (text_is(row, "caller", "the program") &&
            get_count(row, "calls") !=
                get_count(row_of(get(baseline, "called_by_program"), get_text(row, "routine")),
                          "calls") &&
            json_array_size(warnings) == 0)
            append_text(warnings, "the two runs made different numbers of calls, so the whole "
                                  "run's gain is not the drop-in's alone");
    name_losers(gains, threshold);
    conclude(gains);
    if (get_count(baseline, "handled") > 0)
        append_text(warnings,
                    "gridmul ran calls in both runs; make the baseline with GRIDMUL_PGEMM=off");
    if (get_count(accelerated, "handled") == 0)
        append_text(warnings, "gridmul ran no call in either run, so any difference is noise");
    if (get(baseline, "command") && get(accelerated, "command") &&
        !json_equal(get(baseline, "command"), get(accelerated, "command")))
        append_text(warnings, "the two runs had different commands");
    return gains;
}
