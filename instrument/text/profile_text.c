// The one-screen summary.
#include "instrument/text/text_report.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/shares.h"
#include "instrument/record/views.h"

static Label time_cell(const json_t *times, const TimeShare *kind)
{
    return label("%10s %6s", label_seconds(get_figure(times, kind->field)).text,
                 label_percent(get_figure(get(times, "shares"), kind->key)).text);
}

// With a focus there are two columns, and the levels belong to the one that is judged.
static void print_times(FILE *out, const json_t *summary, const char *focus)
{
    static const char *const EFFICIENCIES[][2] = {
        {"load_balance_efficiency", "Load balance efficiency"},
        {"communication_efficiency", "Communication efficiency"},
        {"parallel_efficiency", "Parallel efficiency"}};
    const json_t *judged = get(summary, "judged");
    int width = focus[0] ? 21 : 0;
    if (focus[0])
        print_line(out, "  %-25s%10s%21.20s", "", "whole run", focus);
    print_line(out, "  %-25s%10s%*s",
               "Wall time:", label_seconds(get_figure(summary, "wall_seconds")).text, width,
               focus[0] ? label_seconds(get_figure(judged, "wall_seconds")).text : "");
    for (const TimeShare *kind = TIME_SHARES; kind < TIME_SHARES + SHARES; kind++)
        if (kind < TIME_SHARES + SHARE_IO || json_is_number(get(summary, kind->field)))
            print_line(
                out, "  %-25s%s%*s  %s", label("%*s%s:", 2 * kind->depth, "", kind->title).text,
                time_cell(summary, kind).text, width, focus[0] ? time_cell(judged, kind).text : "",
                get_text(get(judged, "levels"), kind->key));
    for (int i = 0; i < COUNT_OF(EFFICIENCIES); i++)
        print_line(out, "  %-25s%10s%*s", label("%s:", EFFICIENCIES[i][1]).text,
                   label_fixed(get_figure(summary, EFFICIENCIES[i][0]), 2).text, width,
                   focus[0] ? label_fixed(get_figure(judged, EFFICIENCIES[i][0]), 2).text : "");
}

static void print_hardware(FILE *out, const json_t *summary)
{
    const json_t *counters = get(summary, "counters");
    const char *note = get_text(summary, "counters_note");
    print_line(out, "  GFlop/s: %s;  CPI: %s;  Memory bound: %s",
               label_number(get_figure(summary, "gflops"), 4).text,
               label_fixed(get_figure(summary, "cpi"), 2).text,
               label_percent(get_figure(summary, "memory_bound")).text);
    if (note[0])
        print_line(out, "  Counters unavailable: %s", note);
    if (get_text(summary, "memory_bound_note")[0])
        print_line(out, "  Memory bound unavailable: %s", get_text(summary, "memory_bound_note"));
    print_line(out, "  Mean CPU time: %s;  page faults: %.0f;  context switches: %.0f",
               label_seconds(get_figure(counters, "user_cpu_seconds.average") +
                             get_figure(counters, "system_cpu_seconds.average"))
                   .text,
               get_figure(counters, "minor_faults.average") +
                   get_figure(counters, "major_faults.average"),
               get_figure(counters, "voluntary_context_switches.average") +
                   get_figure(counters, "involuntary_context_switches.average"));
    print_line(out, "  Peak memory: %s (rank %lld);  mean memory: %s",
               label_bytes(get_figure(summary, "peak_memory_bytes")).text,
               (long long)get_count(summary, "peak_memory_rank"),
               label_bytes(get_figure(summary, "mean_memory_bytes")).text);
}

void print_profile(FILE *out, const json_t *record)
{
    const json_t *summary = get(record, "summary");
    const char *program = text_of(json_array_get(get(record, "command"), 0));
    if (!summary || text_is(record, "config.output.profile", "off") ||
        isnan(get_figure(summary, "mpi_seconds")))
        return;
    if (text_is(record, "config.output.profile", "full"))
        print_profile_tables(out, record);
    fputc('\n', out);
    print_line(out, "Summary%s%s (means over %lld %s)", program[0] ? " of " : "", program,
               (long long)get_count(record, "machine.ranks"),
               get_count(record, "machine.ranks") == 1 ? "rank" : "ranks");
    print_times(out, summary, get_text(record, "profile.focus")[0] ? record_work(record) : "");
    print_hardware(out, summary);
    if (get_figure(summary, "root_only_seconds") > 0 && get_count(record, "machine.ranks") > 1)
        print_line(
            out,
            "  Root-only phases: %s, which other ranks spend waiting; the verdict leaves them out",
            label_seconds(get_figure(summary, "root_only_seconds")).text);
    if (get(record, "profile.calls") &&
        (program[0] || text_is(record, "config.output.profile", "full")))
        print_source_tables(out, record);
    print_line(out, "Verdict: %s", get_text(summary, "verdict"));
    FOR_EACH (advice, get(summary, "advice"))
        print_line(out, "Advice: %s", text_of(advice));
}
