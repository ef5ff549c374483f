#include "app/plan/plan_record.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "comm/task/task.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"

void plan_resolve_config(const RunPlan *run, const Machine *machine, Config *config)
{
    enum { MOST_STEPS_PRINTED = 16 };
    const Plan *plan = &run->library.summa;
    config->grid.rows = plan->grid.rows.size;
    config->grid.cols = plan->grid.cols.size;
    config->grid.layers = plan->grid.layers.size;
    config->grid.block = plan->grid.m_cycle.block;
    config->grid.kblock = plan->grid.k_cycles[OPERAND_A].block;
    config->grid.threads = machine->threads;
    config->summa.panel = plan->panel;
    config->summa.transport = plan->shared ? TRANSPORT_SHARED : TRANSPORT_MPI;
    config->summa.kernel = plan->packed ? KERNEL_PACKED : KERNEL_BLIS;
    config->summa.strassen = plan->strassen;
    if (plan_operation(run)->solves)
        config->summa.overlap = ON;
    config->run.sequential = run->sequential;
    config->run.memory = (int64_t)fmin(machine->node_memory, 0x1p62);
    if (config->output.steps == AUTO)
        config->output.steps =
            operation_is_gemm(plan_operation(run)) && run->library.steps <= MOST_STEPS_PRINTED
                ? STEPS_ALL
                : STEPS_NONE;
    config->output.progress = config->output.progress != OFF;
}

void plan_add_warnings(const Config *config, const Machine *machine, const RunPlan *run,
                       json_t *warnings)
{
    const Plan *plan = &run->library.summa;
    const Grid *grid = &plan->grid;
    int64_t block = grid->m_cycle.block;
    // Nearly all of a factorization's work is on A.
    bool factors = operation_factors(plan_operation(run));
    int64_t cols = factors ? grid->k : grid->n;
    int64_t working = min64(grid->rows.size, ceil_div(grid->m, block)) *
                      min64(grid->cols.size, ceil_div(cols, block)) *
                      min64(grid->layers.size, grid->k);
    if (!plan->idle && working < machine->ranks)
        append_text(warnings,
                    "%lld of %d ranks sit idle: with block %lld, a %lld x %lld %s gives "
                    "them nothing; %s",
                    (long long)(machine->ranks - working), machine->ranks, (long long)block,
                    (long long)grid->m, (long long)cols, factors ? "matrix" : "result",
                    block > 1 ? "lower grid.block or use fewer ranks"
                              : "use fewer ranks, or a count with more factors");
    if (!machine->has_microkernel && config->summa.kernel != KERNEL_BLIS)
        append_text(warnings, "the internals of this BLIS are unknown, and gridmul has no kernel "
                              "for this processor, so summa.kernel = blis is used; "
                              "build with BLIS 0.9 or 2.0 for the faster packed kernel");
    if (plan->strassen != config->summa.strassen)
        append_text(warnings, "summa.strassen needs the packed kernel, so arithmetic is classical");
    if (plan->packed && !machine->same_kernel_everywhere)
        append_text(warnings,
                    "ranks use different micro-kernels, so panels travel unpacked, and the "
                    "slowest nodes set the pace");
    if (!run->root_populates && run->root_gathers && machine->ranks > 1)
        append_text(warnings,
                    "a .mtx or HDF5 result is gathered whole on the root; name a .npy file to "
                    "write it in parallel");
}

// As "trsm (side l, uplo u, diag n, transa t), A 90 x 90, B 90 x 20".
static void put_problem(json_t *figures, const RunPlan *run)
{
    const MatrixOperation *operation = plan_operation(run);
    Letters given = run->library.task.letters;
    const struct {
        const char *name;
        unsigned needs;
        char value;
    } letters[] = {{"side", TAKES_SIDE, given.side},
                   {"uplo", TAKES_UPLO, given.uplo},
                   {"diag", TAKES_DIAG, given.diag},
                   {"transa", TAKES_TRANSA, given.transa}};
    const Operand shown[] = {OPERAND_A,
                             operation_is_rank_update(operation) ? OPERAND_C : OPERAND_B};
    char text[200] = "";
    text_append(text, sizeof text, "%s", operation->name);
    for (int i = 0, count = 0; i < COUNT_OF(letters); i++)
        if (operation_takes(operation, letters[i].needs))
            text_append(text, sizeof text, "%s%s %c", count++ ? ", " : " (", letters[i].name,
                        tolower(letters[i].value));
    for (int i = 0; i < COUNT_OF(shown); i++) {
        Layout layout = plan_stored_layout(run, shown[i], true);
        text_append(text, sizeof text, "%s, %c %lld x %lld", i ? "" : ")", "ABC"[shown[i]],
                    (long long)layout.rows.extent, (long long)layout.cols.extent);
    }
    put_text(figures, "problem", text);
}

static void put_routes(json_t *routes, const Plan *plan, const Prediction *prediction)
{
    for (int operand = 0; operand < OPERANDS; operand++) {
        json_t *route = member_object(routes, (const char *[]){"a", "b", "c"}[operand]);
        int groups = (int)max64(1, prediction->groups[operand]);
        put_count(route, "teams", groups);
        put_count(route, "fanout", plan->routes[operand].fanout);
        put_count(route, "hops", tree_depth(groups, plan->routes[operand].fanout));
    }
}

static void put_costs(json_t *figures, const TaskPlan *plan, const Machine *machine)
{
    Prediction prediction = task_predict(plan, machine);
    bool is_gemm = operation_is_gemm(task_operation(plan->task));
    TimeCost time = prediction.time;
    put_whole(figures, "network_bytes", round(prediction.network_bytes));
    put_whole(figures, "shared_bytes", round(prediction.shared_bytes));
    put_whole(figures, "bytes_moved",
              round(prediction.network_bytes) + round(prediction.shared_bytes));
    put_whole(figures, "lower_bound_bytes", is_gemm ? predict_least_bytes(&plan->summa) : NAN);
    put_whole(figures, "busiest_link_bytes", round(prediction.link_bytes));
    put_whole(figures, "messages", round(time.messages));
    put(figures, "routes", is_gemm ? json_object() : json_null());
    if (is_gemm)
        put_routes(get(figures, "routes"), &plan->summa, &prediction);
    put_figure(figures, "predicted_seconds", time.total);
    put_figure(figures, "predicted_compute_seconds", time.compute);
    put_figure(figures, "predicted_network_seconds", time.network);
    put_figure(figures, "predicted_gflops", task_flops(plan) / time.total / 1e9);
    json_t *rates = member_object(figures, "rates");
    put_figure(rates, "kernel_gflops", machine->flop_rate / 1e9);
    put_figure(rates, "network_latency_seconds", machine->between_nodes.latency);
    put_figure(rates, "network_bytes_per_second", machine->between_nodes.bandwidth);
    put_flag(rates, "network_assumed", !machine->between_nodes.measured);
}

json_t *plan_describe(const RunPlan *run, const Machine *machine)
{
    json_t *figures = json_object();
    MemoryCost memory = plan_memory(run, machine);
    double steps = run->library.steps;
    put_count(figures, "ranks", machine->ranks);
    put_count(figures, "ranks_per_node", machine->ranks_per_node);
    put_whole(figures, "steps", steps);
    put_whole(figures, "panels_in_flight", isnan(steps) ? NAN : (double)run->library.summa.slots);
    put_whole(figures, "flops", round(task_flops(&run->library)));
    put_whole(figures, "peak_memory_bytes", memory.root);
    put_whole(figures, "other_rank_memory_bytes", memory.other);
    put_whole(figures, "node_memory_bytes", memory.node);
    put_flag(figures, "fits", plan_fits(run, machine));
    put_costs(figures, &run->library, machine);
    if (!operation_is_gemm(plan_operation(run)))
        put_problem(figures, run);
    return figures;
}

static void warn_of_limit(json_t *record, double needed, double limit, const char *what,
                          const char *whose)
{
    const double margin = 0.8;
    const json_t *matrix = get(record, "config.matrix");
    double k = get_figure(matrix, "k");
    bool factors = text_is(matrix, "operation", "lu") || text_is(matrix, "operation", "cholesky");
    double size = (factors ? k : cbrt(get_figure(matrix, "m") * get_figure(matrix, "n") * k)) *
                  cbrt(margin * limit / needed);
    if (!(limit > 0 && needed > limit))
        return;
    append_text(member_array(record, "warnings"),
                "%s predicted to take %s, which overruns the time limit of %s that %s sets; "
                "matrix.size = %.0f would fit",
                what, label_seconds(needed).text, label_seconds(limit).text, whose, floor(size));
}

void plan_warn_of_overrun(json_t *record)
{
    const char *end = getenv("SLURM_JOB_END_TIME");
    double one = get_figure(record, "plan.predicted_seconds"),
           warmups = get_figure(record, "config.run.warmup");
    warn_of_limit(record, one, get_figure(record, "config.run.seconds"), "one repetition is",
                  "run.seconds");
    warn_of_limit(record, (warmups + 1) * one, end ? strtod(end, NULL) - (double)time(NULL) : NAN,
                  warmups > 0 ? "the warm-up and one repetition are" : "one repetition is",
                  "the SLURM job");
}
