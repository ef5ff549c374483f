#include "instrument/html/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/record/views.h"

void html_run_headlines(FILE *out, const json_t *record)
{
    Label median = label("One %.16s, median", record_work(record)),
          in_mpi = label("MPI in the %.16s", record_work(record));
    const Field fields[] = {
        {json_is_true(get(record, "multiply.effective")) ? "GFlop/s, effective" : "GFlop/s",
         "multiply.gflops", AS_NUMBER},
        {median.text, "multiply.median_seconds", AS_SECONDS},
        {"Verified", "verify.status", AS_TEXT},
        {"Ranks", "machine.ranks", AS_WHOLE},
        {"Threads per rank", "machine.threads", AS_WHOLE},
        {in_mpi.text, "summary.judged.shares.mpi", AS_SHARE},
        {"Parallel efficiency", "summary.judged.parallel_efficiency", AS_FIXED},
        {"Peak memory", "summary.peak_memory_bytes", AS_BYTES}};
    html_headlines(out, record, fields, COUNT_OF(fields));
    if (get(record, "multiply.share_of_peak"))
        html_element(out, "p", "Share of peak: %s.", peak_text(record).text);
}

static void draw_phases(FILE *out, const json_t *record)
{
    Chart chart = {CHART_BARS, "Phases", "phase", "time (s)", .empty_reason = "no phase finished"};
    char *note = text_format(
        "The bar of %s is the median repetition, and that of verify is the sum over all of them.",
        record_work(record));
    const char *name;
    json_t *phase;
    chart.note = get_count(record, "multiply.repetitions") > 1 ? note : NULL;
    json_object_foreach (get(record, "phases"), name, phase)
        if (json_is_number(get(phase, "seconds")))
            chart_add(
                &chart, chart_series(&chart, ""),
                chart_category(&chart, strcmp(name, "multiply") == 0 ? record_work(record) : name),
                get_figure(phase, "seconds"));
    chart_draw(out, &chart);
    free(note);
}

// A long run's steps are drawn as the means of equal groups.
static void add_steps(Chart *chart, const char *name, const json_t *steps, const char *path)
{
    enum { MOST_POINTS = 200 };
    size_t count = json_array_size(steps), group = (count + MOST_POINTS - 1) / MOST_POINTS;
    for (size_t first = 0; first < count; first += group) {
        double sum = 0, taken = 0;
        for (size_t step = first; step < first + group && step < count; step++, taken++)
            sum += get_figure(json_array_get(steps, step), path);
        if (isfinite(sum))
            chart_add(chart, chart_series(chart, name), (double)first + 1, sum / taken);
    }
}

static void draw_steps(FILE *out, const json_t *record)
{
    const json_t *steps = get(record, "steps"), *first = json_array_get(steps, 0);
    const char *reason = first ? "rank 0 has no part of it to time" : "no step was multiplied";
    Chart gemm = {CHART_LINES, "Local gemm rate by step, on rank 0",
                  "step",      "GFlop/s",
                  reason,      .x_scale = SCALE_WHOLE};
    Chart gather = {CHART_LINES, "AllGather bandwidth by step, on rank 0",
                    "step",      "MB/s",
                    reason,      .x_scale = SCALE_WHOLE};
    add_steps(&gemm, "", steps, "gemm.gflops");
    add_steps(&gather,
              json_is_true(get(first, "a.travels")) ? "A, along the row" : "A, only packed", steps,
              "a.megabytes_per_second");
    add_steps(&gather,
              json_is_true(get(first, "b.travels")) ? "B, along the column" : "B, only packed",
              steps, "b.megabytes_per_second");
    chart_draw(out, &gemm);
    chart_draw(out, &gather);
}

static void draw_step_times(FILE *out, const json_t *record)
{
    static const char *const PARTS[][2] = {{"panels", "panel_seconds"},
                                           {"row swaps", "swap_seconds"},
                                           {"updates", "update_seconds"},
                                           {"blocked", "blocked_seconds"},
                                           {"redistributing", "moving_seconds"}};
    const json_t *times = get(record, "multiply.times");
    Chart parts = {CHART_BARS, "Parts of the last repetition, on rank 0", "part", "time (s)",
                   .empty_reason = "no repetition finished"};
    Chart steps = {CHART_LINES, "Time by step, on rank 0", "step",
                   "time (s)",  "there was no step",       .x_scale = SCALE_WHOLE};
    for (int i = 0; i < COUNT_OF(PARTS); i++)
        if (get_figure(times, PARTS[i][1]) > 0)
            chart_add(&parts, chart_series(&parts, ""), chart_category(&parts, PARTS[i][0]),
                      get_figure(times, PARTS[i][1]));
    add_steps(&steps, "update", get(record, "steps"), "update_seconds");
    add_steps(&steps, "blocked", get(record, "steps"), "blocked_seconds");
    chart_draw(out, &parts);
    chart_draw(out, &steps);
}

static void write_acceptance(FILE *out, const json_t *record)
{
    static const Field SLOW[] = {
        {"Rank", "rank", AS_WHOLE}, {"Host", "host", AS_TEXT}, {"GFlop/s", "gflops", AS_NUMBER}};
    const json_t *verify = get(record, "verify"), *slow = get(record, "multiply.slow_ranks");
    Chart chart = {CHART_LINES, "Rate over time", "time (s)", "GFlop/s",
                   .empty_reason = "no repetition finished"};
    section_open(out, "Repetitions");
    FOR_EACH (period, get(record, "multiply.over_time"))
        chart_add(&chart, chart_series(&chart, ""), get_figure(period, "end_seconds"),
                  get_figure(period, "gflops"));
    if (json_array_size(get(record, "multiply.over_time")) > 1)
        chart_draw(out, &chart);
    else
        chart_discard(&chart);
    if (json_array_size(slow) > 0)
        html_table(out, "Slow ranks", slow, SLOW, COUNT_OF(SLOW), 128);
    html_facts(out, "Verification", verify);
    section_close(out);
}

void html_run_sections(FILE *out, const json_t *record)
{
    section_open(out, "Where the time went");
    draw_phases(out, record);
    html_time_split(out, record);
    section_close(out);
    write_acceptance(out, record);
    section_open(out, "Steps");
    (get(record, "config.matrix.operation") ? draw_step_times : draw_steps)(out, record);
    section_close(out);
}
