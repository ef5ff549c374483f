#include "comm/scalapack/core/rival.h"

#include <math.h>

#include "comm/plan/cost.h"

// A time is a weighted sum of these terms:
//   the flops;
//   the same times the share of the steps that a round of blocks is, for panels and uneven parts;
//   the bytes of the panels that reach a rank;
//   a tree of messages for each block, and one for each column;
//   a pass over a rank's part of the output.
enum { FLOPS, UNEVENNESS, PANELS, BLOCKS, COLUMNS, PASS, TERMS };

// The weights are fitted to ScaLAPACK 2.2 on OpenBLAS, measured on one and two ranks and simulated
// on up to 256. BLACS adds about this much to the latency of each message.
static const double BLACS_LATENCY = 1e-6;
// clang-format off
static const double WEIGHTS[ROUTINE_COUNT][TERMS] = {
    [GEMM]  = {1.3, 1.5, 1.3,  0,    0,     0},
    [SYRK]  = {1.6, 0.9, 0.82, 1.4,  0,     0.76},
    [HERK]  = {1.6, 0.9, 0.82, 1.4,  0,     0.76},
    [SYR2K] = {1.7, 0.2, 1.4,  1.1,  0.026, 1.2},
    [HER2K] = {1.7, 0.2, 1.4,  1.1,  0.026, 1.2},
    [SYMM]  = {1.5, 1,   2.3,  0.15, 0,     4.6},
    [HEMM]  = {1.5, 1,   2.3,  0.15, 0,     4.6},
    [TRMM]  = {1.6, 2.9, 0.92, 0,    0.016, 1.4},
    [GEADD] = {0,   0,   2.6,  0.22, 0,     1.6},
    [TRSM]  = {1.7, 1.7, 0.48, 0,    0.053, 2.2},
    [POTRF] = {2,   4.9, 0.37, 0,    0.039, 0.92},
    [GETRF] = {1.5, 16,  0.68, 0,    1,     7.4},
    [TRTRI] = {2.1, 2.5, 0.59, 0,    0.051, 2.2},
    [LAUUM] = {1.4, 2.9, 0.48, 0,    0.048, 2.7},
    [SYGST] = {1.7, 11,  2.9,  2.4,  0.089, 10},
    [SYTRD] = {4.5, 1.7, 4.8,  0,    2.2,   6.1},
    [STEDC] = {2.6, 15,  0.21, 5,    0.045, 13},
    [ORMTR] = {1.2, 6.2, 1.5,  0,    0.1,   12},
    [GEQRF] = {1.5, 16,  1.3,  0,    0.8,   8},
    [UNMQR] = {1.2, 6.2, 1.5,  0,    0.1,   12},
    [UNGQR] = {1.3, 10,  1.3,  0,    0.5,   8},
};
// p?gemr2d is a move too, but by other code than p?geadd's.
static const double OF_GEMR2D[TERMS] = {0, 0, 0.72, 0.39, 0, 4.3};
// clang-format on

// A product leaves in place the one of its three matrices that saves the most.
static double panel_entries(const Request *request)
{
    double m = request->m, n = request->n, k = request->k, rows = request->grid.rows,
           cols = request->grid.cols;
    double down = (cols > 1) / rows, across = (rows > 1) / cols;
    if (ROUTINES[request->routine].takes & IS_MOVE)
        return m * n / (rows * cols) * (rows * cols > 1);
    return fmin((m * down + n * across) * k,
                (down + across) * fmin(fmax(m, k) * n, fmax(n, k) * m));
}

static Rival predict_routine(const Machine *machine, const Request *request,
                             const gridmul_matrix *output)
{
    ElementType type = (ElementType)output->type;
    RoutineId routine = request->routine;
    bool between_nodes = machine->ranks > machine->ranks_per_node,
         moves = ROUTINES[routine].takes & IS_MOVE;
    double ranks = machine->ranks, size = (double)ELEMENTS[type].size,
           order = moves ? 0 : request->k;
    double block = fmin((double)max64(output->block_rows, output->block_cols), fmax(1, order)),
           sides = request->grid.rows + request->grid.cols;
    double tree = log2(machine->ranks_per_node) * machine->within_node.latency +
                  log2(ranks / machine->ranks_per_node) * machine->between_nodes.latency +
                  log2(ranks) * BLACS_LATENCY;
    // p?syntrd, which the drivers for some of the eigenvalues call, joins each column's messages.
    bool joins =
        routine == SYTRD && (request->call->range || request->function == FUNCTION_syntrd ||
                             request->function == FUNCTION_hentrd);
    double per_byte = 1 / machine->within_node.bandwidth + between_nodes * machine->ranks_per_node /
                                                               2.0 /
                                                               machine->between_nodes.bandwidth;
    double computing = !moves * request->terms * element_flops(type, 1, 1, 1) /
                       (machine->flop_rate * machine->threads * ranks);
    const double terms[TERMS] = {
        computing,
        computing * fmin(ranks - 1, block * (sides - 2) / fmax(1, fmax(request->m, request->n))),
        panel_entries(request) * size * per_byte,
        (moves ? sides : ceil(order / fmax(block, 32))) * tree,
        order * tree * (joins ? 0.55 : 1),
        (double)request->m * request->n * size / ranks / COPY_RATE};
    Rival rival = {.computing = computing};
    const double *weights = request->function == FUNCTION_gemr2d ? OF_GEMR2D : WEIGHTS[routine];
    for (int term = 0; term < TERMS; term++)
        rival.seconds += weights[term] * terms[term];
    // ScaLAPACK's broadcasts wait for each other, which a fast network hides and a slow one does
    // not.
    if (between_nodes && machine->between_nodes.bandwidth < SLOW_BYTES_PER_SECOND)
        rival.seconds += 2.5 * terms[PANELS];
    return rival;
}

// Adds a routine that a driver calls, `times` over.
static void add_stage(Rival *sum, double times, const Machine *machine, Request stage,
                      RoutineId routine, int64_t m, int64_t n, int64_t k)
{
    stage.routine = routine;
    stage.m = (int)m;
    stage.n = (int)n;
    stage.k = (int)k;
    stage.terms = routine_flops(routine, 'L', (int64_t[]){m, n, k}) / 2;
    Rival one = predict_routine(machine, &stage, &stage.c);
    sum->seconds += times * one.seconds;
    sum->computing += fmin(1, times) * one.computing;
}

Rival rival_predict(const Machine *machine, const Request *request, const gridmul_matrix *output)
{
    if (!routine_is_driver(request->routine))
        return predict_routine(machine, request, output);
    Rival sum = {0};
    int64_t n = request->k, longer = max64(request->m, request->n),
            count = request->omits[OPERAND_A] ? 0 : request->arguments.count;
    // Divide and conquer is in real arithmetic, whatever the type.
    double real_share = 2 / element_flops((ElementType)output->type, 1, 1, 1);
    if (request->routine == GESVD) {
        // The reduction to bidiagonal form is like two to tridiagonal form, and the rotations of
        // the QR iteration take far longer than divide and conquer.
        int sides = !request->omits[OPERAND_A] + !request->omits[OPERAND_B];
        add_stage(&sum, 1.25 * (double)longer / (double)n, machine, *request, SYTRD, n, n, n);
        add_stage(&sum, sides * 5 * sqrt(real_share), machine, *request, STEDC, n, n, n);
        add_stage(&sum, sides / 2.0, machine, *request, UNMQR, longer, n, n);
        // Those rotations run on one thread, far below the kernel's rate.
        sum.seconds += sides * 40 * pow((double)n, 3) * ELEMENTS[output->type].reals /
                       machine->flop_rate / machine->ranks;
        return sum;
    }
    bool iterates = !request->call->iwork;
    add_stage(&sum, 1, machine, *request, SYTRD, n, n, n);
    add_stage(&sum, (iterates ? 15 : 1) * real_share * (double)count / (double)n, machine, *request,
              STEDC, n, n, n);
    add_stage(&sum, count > 0, machine, *request, ORMTR, n, count, n);
    add_stage(&sum, request->routine == HEGV, machine, *request, SYGST, n, n, n);
    add_stage(&sum, request->routine == HEGV, machine, *request, TRSM, n, count + n / 3, n);
    return sum;
}
