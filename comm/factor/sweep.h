// The right-looking sweep with lookahead that solves and factorizations share. It goes over the
// columns of its target, a step at a time:
//
//     panel(0); publish(0)
//     for k: update(k, the columns of k + 1); panel(k + 1); publish(k + 1); update(k, the rest)
//
// where an update is trailing matrix -= column panel * row panel. A panel is made in shares: the
// ranks of a process row each take some of its rows, and those of a process column some of its
// columns. So no rank makes a panel alone, and a step's depth need not be the caller's block.
#ifndef COMM_FACTOR_SWEEP_H
#define COMM_FACTOR_SWEEP_H

#include "comm/summa/executor.h"
#include "comm/summa/pipeline.h"
#include "kernels/factor/decompose.h"

// A row panel is held transposed, so that k runs along the columns of both.
typedef enum { COLUMN_PANEL, ROW_PANEL, PANEL_KINDS } PanelKind;

typedef struct Sweep Sweep;

typedef struct {
    // Each fills this rank's share of a step's panel. The column panel comes first, replaces its
    // columns of the target, and may end the sweep by returning false on every rank.
    bool (*column_panel)(Sweep *sweep, Range step);
    void (*row_panel)(Sweep *sweep, Range step);
    bool factors; // the rows of a step leave the trailing matrix too
    bool swaps;   // the row panel needs the whole update before it, and replaces its rows
    bool backward;
    // If not 0: a step has this many columns and needs the whole update before it. Its panels are
    // twice as deep, also span the step's own rows and columns, and are not stored.
    int64_t two_sided_step;
    void *data;
} PanelStep;

struct Sweep {
    Executor *executor;
    PanelStep panel;
    Matrix target;
    int64_t extent, depth; // of all steps, and of one
    // Of the step whose panels are being made. Every rank has the diagonal block, and in memory its
    // share of the column panel lies straight below that.
    Matrix diagonal, shares[PANEL_KINDS];
    PanelTools tools;

    Pipeline pipeline;
    Product product; // for the panels
    View memory[PANEL_KINDS];
    int64_t units[PANEL_KINDS];
    char *for_moving;
};

// An operation. The target must come from sweep_borrow. Returns how many columns a step has, or 0
// if there are no steps.
int64_t sweep_run(Executor *executor, const Matrix *target, PanelStep panel);
// No step is deeper.
int64_t sweep_most_depth(const Executor *executor);

// The matrix itself if its layout suits a sweep, or else a copy in scratch memory.
Matrix sweep_borrow(Executor *executor, const Matrix *matrix);
void sweep_give_back(Executor *executor, const Matrix *borrowed, const Matrix *matrix);

// For panel steps, and collective.
// to = from, among the ranks along `dim`, or with NULL among all.
void sweep_move(Sweep *sweep, const GridDim *dim, const Matrix *to, const Matrix *from);
// diagonal = the stored entries of matrix[step, step]
void sweep_fetch_diagonal(Sweep *sweep, const Matrix *matrix, Range step);
// The same back into the target, with no messages.
void sweep_store_diagonal(Sweep *sweep, Range step);
// A share of matrix[trailing rows, step], or of matrix[step, trailing columns].
void sweep_fetch_share(Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step);
// row panel = the adjoint of the column panel
void sweep_mirror_share(Sweep *sweep);
// The target's columns that are still to come after a step.
Range sweep_trailing(const Sweep *sweep, Range step);

#endif
