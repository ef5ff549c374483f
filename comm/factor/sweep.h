// The right-looking sweep with lookahead that solves and factorizations share. It goes over the
// columns of its target, a step at a time:
//
//     panel(0); publish(0)
//     for k: update(k, the columns of k + 1); panel(k + 1); publish(k + 1); update(k, the rest)
//
// where an update is a block of the target += column panel * row panel, times a factor. An m x n
// update of depth d takes 2 m n d flops. A panel is first dealt out, in shares, to the ranks on the
// nodes that hold it, which are its makers. Its width is therefore free of the caller's block, and
// the other nodes go on with the update. A panel that is marked `waits` has no lookahead: it is
// made after the whole of the previous update.
#ifndef COMM_FACTOR_SWEEP_H
#define COMM_FACTOR_SWEEP_H

#include "comm/plan/sweep_plan.h"
#include "comm/summa/executor.h"
#include "comm/summa/pipeline.h"
#include "kernels/factor/decompose.h"

typedef struct Sweep Sweep;

// Every rank calls this for each step, and a maker fills its share of the panel in it.
typedef void (*MakePanel)(Sweep *sweep, Range step);

typedef struct {
    MakePanel make;
    Span span;
    PanelWork work;
    const Matrix *source; // where its entries lie; NULL for a row panel that mirrors the other
    bool is_stored;       // it replaces its entries of the target
    bool waits;           // it needs the whole update of the step before
    int64_t bandwidth;    // if not 0, the panel has only zeros from this far beyond its step on
} PanelRule;

// What a routine gives the sweep.
typedef struct {
    PanelRule panels[PANEL_KINDS]; // the column panel is made first
    int64_t extent;                // the indices that the steps go over
    Scalar alpha;                  // target += alpha * column panel * row panel
    bool backward;
    bool skips_zeros;       // of the row panels' source, which is a triangle
    int64_t columns;        // of a step, if the plan is not to choose
    bool has_pairs;         // each column of a step makes two of each panel
    ArrangeRoutine arrange; // or NULL
    void *data;
} SweepRule;

struct Sweep {
    Executor *executor;
    SweepRule rule;
    Matrix target;
    bool updates_source; // the column panels are the target's own
    int64_t depth;       // of a step
    bool ends;           // making a column panel may set this, on every rank alike

    // Of the step whose panels are being made.
    int64_t index;
    Groups makers;   // of the column panel, in all process rows; line.me is -1 on other ranks
    int root;        // the member of those that has the step's first row and column
    Matrix diagonal; // each maker has all of it
    int64_t *pivots; // room for the step's
    Matrix shares[PANEL_KINDS];
    View above_share; // room for a copy of the diagonal block, straight above the column share
    PanelTools tools;

    Pipeline pipeline;
    Product product; // for the panels
    View memory[PANEL_KINDS];
    int64_t units[PANEL_KINDS];
    char *for_diagonal, *for_moving;
    int *maker_ranks;
};

static inline bool sweep_is_maker(const Sweep *sweep)
{
    return sweep->makers.line.me >= 0;
}

static inline bool sweep_all_are_makers(const Sweep *sweep)
{
    return sweep->makers.line.size == sweep->executor->world->size;
}

// It runs on the executor in comm/summa/executor.h. The target must come from borrow_cyclic.
// Returns how many columns a step has, or 0 if there are no steps.
int64_t sweep_run(Executor *executor, const Matrix *target, SweepRule rule);
// For a row panel that waits: this rank's rows of the step's whole column panel, copied into `to`.
View sweep_await_columns(Sweep *sweep, char *to);
// Also for such a panel. Gives the pivots and the diagonal block to a rank that is no maker.
void sweep_await_pivots(Sweep *sweep);
// The target's rows in a step's column panel, or its columns in the row panel.
Range sweep_span(const Sweep *sweep, PanelKind kind, Range step);

#endif
