#include "app/run/advice.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"

// A solve does best with shallower steps than a product, since its panels cost more as they deepen.
static bool has_short_steps(const json_t *record, int64_t least)
{
    return get_count(record, "config.summa.panel") < least && get_count(record, "plan.steps") > 1 &&
           !json_is_number(get(record, "multiply.times.panel_seconds"));
}

static void advise_on_communication(const json_t *record, json_t *advice)
{
    double chosen = get_figure(record, "plan.bytes_moved"),
           least = get_figure(record, "plan.lower_bound_bytes");
    bool several_nodes = get_count(record, "machine.nodes") > 1;
    if (chosen > 1.5 * least && least > 0)
        append_text(advice,
                    "This is a poor grid: it moves %.1f times the least possible. Leave grid.rows, "
                    "grid.cols and grid.layers on auto, or compare grids with gridmul plan.",
                    chosen / least);
    if (text_is(record, "config.summa.overlap", "off"))
        append_text(advice, "Set summa.overlap = on to move panels during the product.");
    if (text_is(record, "config.summa.transport", "mpi") &&
        get_count(record, "machine.ranks") > get_count(record, "machine.nodes"))
        append_text(advice,
                    "Set summa.transport = shared, so that each node receives a panel once.");
    if (has_short_steps(record, 64))
        append_text(advice, "Raise summa.panel: short steps pay the latency many times.");
    if (several_nodes && get(record, "config.matrix.operation"))
        append_text(advice, "The network is exposed. Measure it with gridmul bench, and compare "
                            "grids and blocks with gridmul sweep.");
    else if (several_nodes)
        append_text(advice,
                    "The network is exposed. Measure it with gridmul bench, and give that record "
                    "as run.calibration so that grid.layers and the grid suit it.");
    append_text(advice,
                "A larger matrix.m and matrix.n for each rank does more work for each byte moved.");
}

static void advise_on_computation(const json_t *record, json_t *advice)
{
    if (text_is(record, "config.summa.kernel", "blis"))
        append_text(advice, "summa.kernel = packed is faster than BLIS's public gemm.");
    if (has_short_steps(record, 128))
        append_text(advice, "Raise summa.panel to 256 or more: short runs of k slow the kernel.");
    if (text_is(record, "machine.blis_kernel", "generic"))
        append_text(
            advice,
            "BLIS's generic kernel is slow; unset BLIS_ARCH_TYPE or install a BLIS for this CPU.");
}

void advise(json_t *record)
{
    static const char *const FIXED[][2] = {
        {"oversubscribed", "Lower grid.threads or the rank count until each thread has a core; "
                           "gridmul doctor shows the binding."},
        {"too_short", "Raise matrix.m, n and k, or run.repeat."},
        {"uneven_work", "Lower grid.block, or leave it, grid.rows and grid.cols on auto."},
        {"slow_rank", "Run gridmul doctor on that host, and look for other work or a low clock "
                      "there; grid.bind and grid.threads decide where threads run."},
        {"waiting", "Ranks take turns waiting. Set summa.overlap = on and raise summa.panel, and "
                    "look for other work on the nodes."},
        {"openmp_imbalance",
         "Lower grid.threads and use more ranks, or look for other work on those cores."},
        {"off_cpu", "Look for other work on these cores, and for paging."},
        {"serial",
         "Lower grid.threads, or raise summa.panel: steps are too small to share among threads."},
    };
    json_t *summary = get(record, "summary"), *advice = json_array();
    for (int i = 0; i < COUNT_OF(FIXED); i++)
        if (text_is(summary, "cause", FIXED[i][0]))
            append_text(advice, "%s", FIXED[i][1]);
    if (text_is(summary, "cause", "communication"))
        advise_on_communication(record, advice);
    if (text_is(summary, "cause", "computation"))
        advise_on_computation(record, advice);
    put(summary, "advice", advice);
    double root_only = fmax(0, get_figure(record, "phases.sequential.seconds"));
    if (text_is(record, "config.matrix.populate", "root"))
        root_only += get_figure(record, "phases.populate.seconds") +
                     fmax(0, get_figure(record, "phases.write.seconds"));
    put_figure(summary, "root_only_seconds", root_only);
}
