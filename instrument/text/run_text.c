// The lines of a run, which follow those of Elemental's Gemm example, and of a plan.
#include "instrument/text/text_report.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/views.h"

static long long count(const json_t *object, const char *path)
{
    return (long long)get_count(object, path);
}

static Label figure(const json_t *object, const char *path)
{
    return label_number(get_figure(object, path), 4);
}

static bool is_gemm(const json_t *record)
{
    return !get(record, "config.matrix.operation");
}

void print_run_problem(FILE *out, const json_t *record)
{
    const json_t *config = get(record, "config");
    if (!is_gemm(record)) {
        print_line(out, "Problem: %s, %s; block %lld, panel %s; overlap %s, transport %s",
                   get_text(record, "plan.problem"), get_text(config, "matrix.type"),
                   count(config, "grid.block"),
                   label_fixed(get_figure(config, "summa.panel"), 0).text,
                   get_text(config, "summa.overlap"), get_text(config, "summa.transport"));
        return;
    }
    print_line(out,
               "Problem: %lld x %lld x %lld %s; block %lld, kblock %lld, panel %lld; overlap %s, "
               "transport %s",
               count(config, "matrix.m"), count(config, "matrix.n"), count(config, "matrix.k"),
               get_text(config, "matrix.type"), count(config, "grid.block"),
               count(config, "grid.kblock"), count(config, "summa.panel"),
               get_text(config, "summa.overlap"), get_text(config, "summa.transport"));
}

void print_run_grid(FILE *out, const json_t *record)
{
    const json_t *config = get(record, "config");
    long long layers = count(config, "grid.layers");
    print_line(out, "grid is %lld x %lld%s", count(config, "grid.rows"), count(config, "grid.cols"),
               layers > 1 ? label(", %lld layers", layers).text : "");
    print_run_problem(out, record);
    const char *own = get_text(record, "machine.blis_own_choice");
    bool replaced = own[0] && !text_is(record, "machine.blis_kernel", own);
    print_line(
        out, "Machine: ranks %lld, threads %lld, nodes %lld; %s kernel on BLIS's %s%s%s",
        count(record, "machine.ranks"), count(record, "machine.threads"),
        count(record, "machine.nodes"), get_text(config, "summa.kernel"),
        get_text(record, "machine.blis_kernel"),
        replaced ? label(" (BLIS would pick %.20s)", own).text : "",
        get_text(record, "machine.own_kernel")[0] && text_is(config, "summa.kernel", "packed")
            ? label(", with our own %.10s tiles", get_text(record, "machine.own_kernel")).text
            : "");
}

void print_run_start(FILE *out, const json_t *record)
{
    enum { LONG_SECONDS = 5 };
    double seconds = get_figure(record, "plan.predicted_seconds");
    print_run_grid(out, record);
    if (seconds *
            (double)(count(record, "config.run.repeat") + count(record, "config.run.warmup")) >=
        LONG_SECONDS)
        print_line(
            out, "Predicted: %s a repetition, %s moved, up to %lld MPI messages a rank (%s rates)",
            label_seconds(seconds).text, label_bytes(get_figure(record, "plan.bytes_moved")).text,
            count(record, "plan.messages"),
            get_text(record, "config.run.calibration")[0] ? "calibrated" : "assumed");
}

static bool print_phase(FILE *out, const json_t *record, const char *phase, const char *title,
                        const char *note)
{
    double seconds = get_figure(json_object_get(get(record, "phases"), phase), "seconds");
    if (isfinite(seconds))
        print_line(out, "%s: %s secs%s", title, label_number(seconds, 4).text, note);
    return isfinite(seconds);
}

static Label rate_note(const json_t *object, const char *path, bool effective)
{
    // With nothing to multiply there is no rate, and the line keeps its shape with 0 flops a
    // second.
    double gflops = get_figure(object, path);
    return label(" (%s GFlop/s)%s", label_number(isnan(gflops) ? 0 : gflops, 4).text,
                 effective ? " effective" : "");
}

void print_run_preparation(FILE *out, const json_t *record)
{
    bool local = text_is(record, "config.matrix.populate", "local");
    if (print_phase(out, record, "sequential", "Sequential",
                    rate_note(record, "phases.sequential.gflops", false).text))
        print_line(out, "Root waited for %s seconds",
                   figure(record, "phases.root_wait.seconds").text);
    print_phase(out, record, "populate", "Populate root node",
                local ? " (every rank its own part)" : "");
    if (!print_phase(out, record, "spread", "Spread from root", "") && local)
        print_line(out, "Spread from root: not needed, since matrix.populate = local");
    print_phase(out, record, "setup", "Allocate C and panels", "");
}

static Label panel_note(const json_t *panel)
{
    if (!json_is_true(get(panel, "travels")))
        return label(", already local%s",
                     get_figure(panel, "seconds") == 0 ? " and not copied" : "");
    if (isnan(get_figure(panel, "hidden")))
        return label("%s", "");
    return label(", blocked %s secs, %.0f%% hidden", figure(panel, "blocked_seconds").text,
                 100 * get_figure(panel, "hidden"));
}

static void print_panel(FILE *out, const char *title, const json_t *panel)
{
    // A panel that is read where it lies moves no bytes.
    Label rate =
        get_figure(panel, "seconds") == 0 ? label("0") : figure(panel, "megabytes_per_second");
    print_line(out, "%s: %s secs (%s MB/s) for %lld x %lld local matrix%s", title,
               figure(panel, "seconds").text, rate.text, count(panel, "rows"), count(panel, "cols"),
               panel_note(panel).text);
}

static void print_step(FILE *out, const json_t *step, const char *const *titles, bool effective)
{
    const json_t *gemm = get(step, "gemm");
    print_panel(out, titles[0], get(step, "a"));
    print_panel(out, titles[1], get(step, "b"));
    print_line(out, "%s: %s secs%s for %lld x %lld x %lld product%s", titles[2],
               figure(gemm, "seconds").text, rate_note(gemm, "gflops", false).text,
               count(gemm, "m"), count(gemm, "n"), count(gemm, "k"),
               effective ? ", effective rate" : "");
}

static void print_step_times(FILE *out, const json_t *record)
{
    const json_t *times = get(record, "multiply.times");
    if (!times)
        return;
    if (text_is(record, "config.output.steps", "all"))
        FOR_EACH (step, get(record, "steps"))
            print_line(out, "Step %zu: depth %lld, update %s secs, blocked %s secs", step_index + 1,
                       count(step, "depth"), figure(step, "update_seconds").text,
                       figure(step, "blocked_seconds").text);
    print_line(out, "Steps: %lld", count(record, "plan.steps"));
    if (json_is_number(get(times, "panel_seconds")))
        print_line(out, "Panels: %s secs", figure(times, "panel_seconds").text);
    if (json_is_number(get(times, "swap_seconds")))
        print_line(out, "Row swaps: %s secs", figure(times, "swap_seconds").text);
    print_line(out, "Updates: %s secs", figure(times, "update_seconds").text);
    print_line(out, "Blocked: %s%s", figure(times, "blocked_seconds").text,
               json_is_number(get(times, "blocked_seconds")) ? " secs" : "");
    if (get_figure(times, "moving_seconds") > 0)
        print_line(out, "Redistributing: %s secs", figure(times, "moving_seconds").text);
}

// The rate of periods `first` up to `end` together.
static double rate_of_periods(const json_t *periods, size_t first, size_t end)
{
    double repetitions = 0, time = 0;
    for (size_t index = first; index < end; index++) {
        const json_t *period = json_array_get(periods, index);
        repetitions += get_figure(period, "repetitions");
        time += get_figure(period, "repetitions") / get_figure(period, "gflops");
    }
    return repetitions / time;
}

static void print_rate_over_time(FILE *out, const json_t *periods)
{
    enum { MOST_LINES = 12, BAR = 40 };
    size_t size = json_array_size(periods), lines = size < MOST_LINES ? size : MOST_LINES;
    double rates[MOST_LINES], fastest = 0;
    for (size_t line = 0; line < lines; line++) {
        rates[line] = rate_of_periods(periods, line * size / lines, (line + 1) * size / lines);
        fastest = fmax(fastest, rates[line]);
    }
    if (lines == 0 || fastest <= 0 || !isfinite(fastest))
        return;
    print_line(out, "Rate over time: it ends at %s of its highest",
               label_percent(rates[lines - 1] / fastest).text);
    for (size_t line = 0; line < lines; line++)
        print_line(out, "  until %9s %9s GFlop/s  %.*s",
                   label_seconds(get_figure(json_array_get(periods, (line + 1) * size / lines - 1),
                                            "end_seconds"))
                       .text,
                   label_number(rates[line], 4).text,
                   (int)fmax(0, round(BAR * rates[line] / fastest)),
                   "########################################");
}

static void print_slow_ranks(FILE *out, const json_t *record)
{
    enum { MOST_NAMED = 16 };
    const json_t *slow = get(record, "multiply.slow_ranks");
    if (json_is_array(slow) && json_array_size(slow) == 0 && is_long_run(record) &&
        count(record, "machine.ranks") > 1)
        print_line(out, "Slow ranks: none");
    FOR_EACH (rank, slow)
        if (rank_index < MOST_NAMED)
            print_line(out,
                       "Slow rank: %lld on %s multiplies at %s GFlop/s, and the median rank at %s",
                       count(rank, "rank"), get_text(rank, "host"), figure(rank, "gflops").text,
                       figure(record, "multiply.rank_gflops").text);
    if (json_array_size(slow) > MOST_NAMED)
        print_line(out, "Slow ranks: %zu more are in the record",
                   json_array_size(slow) - MOST_NAMED);
}

void print_run_multiply(FILE *out, const json_t *record)
{
    static const char *const STEP[] = {"[MC,* ] AllGather", "[* ,MR] AllGather", "Local gemm"};
    static const char *const TOTAL[] = {"Total of A panels", "Total of B panels",
                                        "Total of local products"};
    const json_t *multiply = get(record, "multiply");
    bool effective = json_is_true(get(multiply, "effective"));
    size_t samples = get(multiply, "repetitions") ? (size_t)count(multiply, "repetitions")
                                                  : json_array_size(get(multiply, "samples"));
    if (!is_gemm(record)) {
        print_step_times(out, record);
    } else if (text_is(record, "config.output.steps", "all")) {
        FOR_EACH (step, get(record, "steps"))
            print_step(out, step, STEP, effective);
    } else if (get(multiply, "step_totals")) {
        print_line(out, "Steps: %lld", count(record, "plan.steps"));
        print_step(out, get(multiply, "step_totals"), TOTAL, effective);
    }
    if (json_is_number(get(multiply, "layer_sum_seconds")))
        print_line(out, "Sum of layers: %s secs", figure(multiply, "layer_sum_seconds").text);
    print_phase(
        out, record, "multiply",
        label("Distributed %.40s", is_gemm(record) ? "Gemm" : record_operation(record)).text,
        rate_note(multiply, "gflops", effective).text);
    if (samples > 1)
        print_line(out, "Repetitions: %zu, median %s secs, best %s secs, spread %s", samples,
                   figure(multiply, "median_seconds").text, figure(multiply, "best_seconds").text,
                   label_percent(get_figure(multiply, "spread")).text);
    if (get(multiply, "share_of_peak"))
        print_line(out, "Share of peak: %s", peak_text(record).text);
    if (is_long_run(record))
        print_rate_over_time(out, get(multiply, "over_time"));
    print_slow_ranks(out, record);
}

void print_run_result(FILE *out, const json_t *record)
{
    const json_t *verify = get(record, "verify");
    if (!print_phase(out, record, "gather", "Gathered to root", "") &&
        text_is(record, "config.matrix.populate", "local"))
        print_line(out, "Gathered to root: not needed, since matrix.populate = local");
    if (text_is(verify, "status", "skipped"))
        print_line(out, "Verified: skipped (%s)", get_text(verify, "reason"));
    else if (json_is_number(get(verify, "residual")) && json_is_number(get(verify, "bound")))
        print_line(out,
                   "Verified: %s (scaled residual %.2g, as in HPL; it passes under %.2g here, and "
                   "under %lld there)",
                   get_text(verify, "status"), get_figure(verify, "residual"),
                   get_figure(verify, "bound"), count(verify, "threshold"));
    else if (json_is_number(get(verify, "residual")) && get(verify, "threshold"))
        print_line(out, "Verified: %s (scaled residual %.2g, as in HPL, which passes under %lld)",
                   get_text(verify, "status"), get_figure(verify, "residual"),
                   count(verify, "threshold"));
    else if (json_is_number(get(verify, "residual")))
        print_line(out, "Verified: %s (scaled residual %.2g)", get_text(verify, "status"),
                   get_figure(verify, "residual"));
    else
        print_line(out, "Verified: %s (the result holds inf or NaN)", get_text(verify, "status"));
    const char *round = json_is_true(get(verify, "wrong.warmup")) ? "warm-up" : "repetition";
    if (get(verify, "wrong.right_hand_side"))
        print_line(out, "Wrong result: %s %lld, right-hand side %lld", round,
                   count(verify, "wrong.repetition"), count(verify, "wrong.right_hand_side"));
    else if (get(verify, "wrong"))
        print_line(out, "Wrong result: %s %lld, rank %lld on %s", round,
                   count(verify, "wrong.repetition"), count(verify, "wrong.rank"),
                   get_text(verify, "wrong.host"));
    else if (count(verify, "repetitions") > 1)
        print_line(out, "Repetitions verified: %lld", count(verify, "repetitions"));
    print_phase(out, record, "write", "Write result", "");
}

static Label bytes(const json_t *object, const char *path)
{
    return label_bytes(get_figure(object, path));
}

static const char *source_of_rates(const json_t *record)
{
    if (!get_text(record, "config.run.calibration")[0])
        return "kernel measured here, network assumed; see run.calibration";
    return json_is_true(get(record, "plan.rates.network_assumed"))
               ? "kernel from the calibration, network assumed, since it had one node"
               : "from the calibration";
}

void print_plan(FILE *out, const json_t *record)
{
    const json_t *plan = get(record, "plan");
    double moved = get_figure(plan, "bytes_moved"), least = get_figure(plan, "lower_bound_bytes");
    print_run_grid(out, record);
    print_line(out, "Steps: %s, with up to %s panels in flight; ranks per node: %lld",
               label_fixed(get_figure(plan, "steps"), 0).text,
               label_fixed(get_figure(plan, "panels_in_flight"), 0).text,
               count(plan, "ranks_per_node"));
    print_line(out, "Memory per rank: %s on the root%s", bytes(plan, "peak_memory_bytes").text,
               count(plan, "ranks") > 1
                   ? label(", %.20s on others", bytes(plan, "other_rank_memory_bytes").text).text
                   : "");
    print_line(out, "Memory per node: %s, of %s", bytes(plan, "node_memory_bytes").text,
               bytes(record, "config.run.memory").text);
    if (!is_gemm(record))
        print_line(out, "Flops: %s", figure(plan, "flops").text);
    print_line(out, "Bytes moved: %s (%s by MPI, %s through shared memory)",
               label_bytes(moved).text, bytes(plan, "network_bytes").text,
               bytes(plan, "shared_bytes").text);
    if (get_figure(plan, "busiest_link_bytes") > 0)
        print_line(out, "Busiest link: %s into one node; a rank receives up to %lld messages",
                   bytes(plan, "busiest_link_bytes").text, count(plan, "messages"));
    else if (get_figure(plan, "messages") > 0)
        print_line(out, "Messages: a rank receives up to %lld", count(plan, "messages"));
    if (is_gemm(record))
        print_line(out, "Communication lower bound: %s%s", label_bytes(least).text,
                   least > 0 ? label("; this plan moves %.2f times that", moved / least).text : "");
    print_line(out,
               "Predicted time: %s secs (%s GFlop/s), from %s of computing and %s on the network",
               figure(plan, "predicted_seconds").text, figure(plan, "predicted_gflops").text,
               label_seconds(get_figure(plan, "predicted_compute_seconds")).text,
               label_seconds(get_figure(plan, "predicted_network_seconds")).text);
    print_line(out, "Rates: %s GFlop/s a thread, %s/s and %s between nodes (%s)",
               figure(plan, "rates.kernel_gflops").text,
               bytes(plan, "rates.network_bytes_per_second").text,
               label_seconds(get_figure(plan, "rates.network_latency_seconds")).text,
               source_of_rates(record));
}
