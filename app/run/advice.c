#include "app/run/advice.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/verdict.h"

// A solve does best with shallower steps than a product, since its panels cost more as they deepen.
static bool has_short_steps(const json_t *record, int64_t least)
{
    return get_count(record, "config.summa.panel") < least && get_count(record, "plan.steps") > 1 &&
           !json_is_number(get(record, "multiply.times.panel_seconds"));
}

static void advise_on_communication(const json_t *record, const Config *asked, json_t *advice)
{
    double chosen = get_figure(record, "plan.bytes_moved"),
           least = get_figure(record, "plan.lower_bound_bytes");
    bool several_nodes = get_count(record, "machine.nodes") > 1;
    if (chosen > 1.5 * least && least > 0 &&
        (asked->grid.rows != AUTO || asked->grid.cols != AUTO || asked->grid.layers != AUTO))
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
    else if (several_nodes && !asked->run.calibration[0])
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

void advise(json_t *record, const Config *asked)
{
    bool has_threads = get_count(record, "machine.threads") > 1;
    bool chose_layout =
        asked->grid.block != AUTO || asked->grid.rows != AUTO || asked->grid.cols != AUTO;
    // Advice is given only where following it would change something.
    const struct {
        const char *cause;
        bool applies;
        const char *text;
    } choices[] = {
        {"shared_cores", true, SHARED_CORES_ADVICE},
        {"oversubscribed", has_threads,
         "Lower grid.threads or the rank count until each thread has a core; gridmul doctor shows "
         "the binding."},
        {"oversubscribed", !has_threads,
         "Lower the rank count until each rank has a core; gridmul doctor shows the binding."},
        {"too_short", true, "Raise matrix.m, n and k, or run.repeat."},
        {"uneven_work", chose_layout,
         "Lower grid.block, or leave it, grid.rows and grid.cols on auto."},
        {"uneven_work", !chose_layout,
         "Use a larger matrix, or a number of ranks with more factors."},
        {"slow_rank", true,
         "Run gridmul doctor on that host, and look for other work or a low clock there; grid.bind "
         "and grid.threads decide where threads run."},
        {"waiting", text_is(record, "config.summa.overlap", "off"),
         "Set summa.overlap = on to move panels during the product."},
        {"waiting", true,
         "Ranks take turns waiting. Look for other work on the nodes, and try a larger matrix."},
        {"openmp_imbalance", true,
         "Lower grid.threads and use more ranks, or look for other work on those cores."},
        {"off_cpu", true, "Look for other work on these cores, and for paging."},
        {"serial", true,
         "Lower grid.threads, or raise summa.panel: steps are too small to share among threads."},
    };
    json_t *summary = get(record, "summary"), *advice = json_array();
    for (int i = 0; i < COUNT_OF(choices); i++)
        if (choices[i].applies && text_is(summary, "cause", choices[i].cause))
            append_text(advice, "%s", choices[i].text);
    if (get(summary, "shared_cores") && !text_is(summary, "cause", "shared_cores"))
        append_text(advice, "%s. %s", get_text(summary, "shared_cores"), SHARED_CORES_ADVICE);
    if (text_is(summary, "cause", "communication"))
        advise_on_communication(record, asked, advice);
    if (text_is(summary, "cause", "computation"))
        advise_on_computation(record, advice);
    put(summary, "advice", advice);
    double root_only = fmax(0, get_figure(record, "phases.sequential.seconds"));
    if (text_is(record, "config.matrix.populate", "root"))
        root_only += get_figure(record, "phases.populate.seconds") +
                     fmax(0, get_figure(record, "phases.write.seconds"));
    put_figure(summary, "root_only_seconds", root_only);
}
