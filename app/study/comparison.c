#include "app/study/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/text/text_report.h"

// The standard error of a median, from the quartiles, which one stray sample cannot move far.
// Few samples understate the noise, so the estimate is widened for them.
static double median_error(const json_t *point)
{
    double count = get_figure(point, "count"),
           deviation = (get_figure(point, "p75") - get_figure(point, "p25")) / 1.349;
    return count < 2 ? NAN : 1.253 * deviation / sqrt(count) * (1 + 2 / (count - 1));
}

typedef struct {
    int regressions, judged, oversubscribed, phases;
} Score;

static const char *judge(const json_t *old, const json_t *new, double threshold_percent,
                         Score *score)
{
    double before = get_figure(old, "median"), after = get_figure(new, "median");
    double noise = 3 * hypot(median_error(old), median_error(new));
    bool apart = get_figure(new, "p25") > get_figure(old, "p75") ||
                 get_figure(new, "p75") < get_figure(old, "p25");
    if (!text_is(new, "status", "passed")) {
        bool regressed = text_is(old, "status", "passed");
        score->regressions += regressed;
        score->judged += regressed;
        return regressed ? "REGRESSION: it no longer passes" : "no result in either";
    }
    if (!text_is(old, "status", "passed"))
        return "passes now";
    if (!text_is(old, "problem", get_text(new, "problem")))
        return "not judged: different problems";
    if (isnan(noise))
        return "not judged: one sample shows no noise";
    score->judged++;
    if (!apart || fabs(after - before) <= noise)
        return "within noise";
    if (after > before * (1 + threshold_percent / 100)) {
        score->regressions++;
        return "REGRESSION";
    }
    return after < before ? "faster" : "slower, within the threshold";
}

static Label time_or_status(const json_t *point)
{
    if (!point)
        return label("absent");
    return text_is(point, "status", "passed") ? label_seconds(get_figure(point, "median"))
                                              : label("%s", get_text(point, "status"));
}

static Label change(double before, double after)
{
    if (after > 10 * before && before > 0)
        return label("x%.0f", after / before);
    return isfinite(after / before) ? label("%+.1f%%", 100 * (after / before - 1))
                                    : label("%s", "");
}

static void print_point(const char *name, const json_t *old, const json_t *new,
                        double threshold_percent, Score *score)
{
    bool timed = text_is(old, "status", "passed") && text_is(new, "status", "passed");
    const char *verdict = old && new ? judge(old, new, threshold_percent, score) : "in one only",
               *phase;
    json_t *seconds;
    score->oversubscribed += timed && (json_is_true(get(old, "oversubscribed")) ||
                                       json_is_true(get(new, "oversubscribed")));
    print_line(
        stdout, "%-32s %11s %11s %9s  %s", name, time_or_status(old).text, time_or_status(new).text,
        timed ? change(get_figure(old, "median"), get_figure(new, "median")).text : "", verdict);
    json_object_foreach (timed ? get(old, "phases") : NULL, phase, seconds) {
        double after = figure_of(json_object_get(get(new, "phases"), phase));
        score->phases++;
        print_line(stdout, "  %-30s %11s %11s %9s", phase, label_seconds(figure_of(seconds)).text,
                   label_seconds(after).text, change(figure_of(seconds), after).text);
    }
}

// Keyed by the line itself, so that what all points share is said once.
static void note_differences(json_t *differences, const json_t *old, const json_t *new)
{
    const char *key;
    json_t *before;
    json_object_foreach (get(old, "facts"), key, before) {
        const json_t *after = json_object_get(get(new, "facts"), key);
        if (!after || json_equal(before, after))
            continue;
        char *from = value_text(before), *to = value_text(after),
             *line = text_format("%s: %s -> %s", key, from, to);
        put_flag(differences, line, true);
        free(from);
        free(to);
        free(line);
    }
}

int comparison_print(const json_t *old, const json_t *new, double threshold_percent)
{
    json_t *old_points = get(old, "points"), *new_points = get(new, "points"), *point;
    const char *name;
    Score score = {0};
    int common = 0;
    json_object_foreach (old_points, name, point)
        common += json_object_get(new_points, name) != NULL;
    if (common == 0)
        return -1;
    json_t *differences = json_object();
    print_line(stdout, "%-32s %11s %11s %9s  %s", "Point and phase", "Old", "New", "Change",
               "Verdict");
    json_object_foreach (old_points, name, point) {
        print_point(name, point, json_object_get(new_points, name), threshold_percent, &score);
        note_differences(differences, point, json_object_get(new_points, name));
    }
    json_object_foreach (new_points, name, point)
        if (!json_object_get(old_points, name))
            print_point(name, NULL, point, threshold_percent, &score);
    printf("\n%sConfig and machine %s\n",
           score.phases ? "Phases are timed once, so they are shown and not judged.\n" : "",
           json_object_size(differences) ? "differ:" : "are the same.");
    json_object_foreach (differences, name, point)
        print_line(stdout, "  %s", name);
    json_decref(differences);
    fflush(stdout);
    if (score.oversubscribed > 0)
        fprintf(stderr,
                "gridmul: warning: %d of the points had more threads than cores, so their timings "
                "say little\n",
                score.oversubscribed);
    if (text_is(old, "kind", "gridmul-profile"))
        fputs("gridmul: warning: a profile is one sample, so its change is not judged\n", stderr);
    else if (score.judged < (int)json_object_size(old_points))
        fprintf(stderr,
                "gridmul: warning: only %d of %zu points could be judged; that takes the same "
                "problem, passed and repeated on both sides (run.repeat = 5 is enough); a "
                "program's point is one sample\n",
                score.judged, json_object_size(old_points));
    return score.regressions;
}
