// The plan: config and machine facts in; grid, panels, memory, bytes and time out. No MPI.
#ifndef APP_SUMMA_PLAN_H
#define APP_SUMMA_PLAN_H

#include "app/config/options.h"
#include "comm/layout.h"
#include "comm/panel_shape.h"
#include "kernels/product.h"

typedef struct {
    double latency;   // seconds
    double bandwidth; // bytes a second into one end, while as much flows out
    double core_cost; // seconds that each such byte takes from the rank's own work, as with TCP
    bool measured;
} Link;

typedef struct {
    int ranks, ranks_per_node, threads;
    const int *node_of; // by rank; NULL when nodes hold consecutive ranks
    bool has_microkernel, same_kernel_everywhere, oversubscribed;
    Blocking blocking;
    double flop_rate; // of one thread's micro-kernel, in the problem's precision
    Link within_node, between_nodes;
    double node_memory, rank_memory; // limits, in bytes
} Site;

typedef struct {
    Layout layout;
    ElementType type;
    int64_t panel;
    int slots;
    bool idle;          // nothing to multiply: C is empty, or alpha or k is 0
    bool merge;         // see PanelShape
    bool shared;        // panels pass through shared memory within a node
    bool packed;        // micro-kernels, not BLIS's public gemm
    bool packed_panels; // panels travel in micro-kernel layout
    int strassen;
    int64_t slab; // see ProductSpec
    bool sequential, verify;
    bool root_populates, root_gathers;
    bool reads_c; // beta is not 0
    bool keeps_c; // the initial C is needed again
} Plan;

// The config's sizes and type must be resolved. Fails only for a grid that cannot exist.
bool plan_make(const Config *config, const Site *site, Plan *plan, Status *status);
// Fails with what is needed, what there is, and what would fit.
bool plan_check_memory(const Config *config, const Site *site, const Plan *plan, Status *status);
// Replaces the config's autos by the plan's choices.
void plan_resolve_config(const Plan *plan, const Site *site, Config *config);
void plan_add_warnings(const Config *config, const Site *site, const Plan *plan, json_t *warnings);

PanelShape plan_panel_shape(const Plan *plan, const Blocking *blocking, Operand operand,
                            Position at);
ProductSpec plan_product_spec(const Plan *plan, const Blocking *blocking, int threads, Position at);
int64_t plan_steps(const Plan *plan, Position at);
double plan_rank_flops(const Plan *plan, Position at);
// The most additions that any term of an entry of C passes through.
int64_t plan_sum_depth(const Plan *plan);

#endif
