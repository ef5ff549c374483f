// What the drop-in's two halves tell each other.
//
// The half that programs load links no MPI, which could take the place of the program's own. It
// opens the other half, the core, privately for the first call that it handles.
#ifndef COMM_SCALAPACK_REQUEST_H
#define COMM_SCALAPACK_REQUEST_H

#include "comm/api/arguments.h"
#include "comm/scalapack/fortran_call.h"
#include "comm/scalapack/settings.h"

#define PGEMM_CORE_LIBRARY "libgridmul-pgemm-core.so"

// The start of a descriptor, and its kinds.
enum { DESCRIPTOR_KIND, DESCRIPTOR_CONTEXT, DESCRIPTOR_ROWS, DESCRIPTOR_COLS, DESCRIPTOR_BLOCKS };
enum { NINE_ENTRIES = 1, ELEVEN_ENTRIES = 2 };

// A BLACS grid and this rank's place in it. All zeros for a rank that is not in it.
typedef struct {
    int rows, cols, row, col;
} GridPlace;

typedef struct {
    FunctionId function;
    RoutineId routine;
    const char *name;    // as "pdgemm"
    Arguments arguments; // the core points its matrices at the next three
    gridmul_matrix a, b, c;
    int m, n, k;  // as the report gives them
    double terms; // multiply-adds, or the entries of a move
    const FortranCall *call;
    bool omits[OPERANDS];          // vectors that are not wanted
    bool is_by_value;              // eigenvalues are wanted between two bounds
    bool shares_rows, shares_cols; // ScaLAPACK wants A to lie as C does
    int blacs_context;
    GridPlace grid, own_grids[2]; // the second of p?gemr2d's source and destination
    int comm;                     // the grid's, as a Fortran handle
    bool can_forward;             // there is a shared ScaLAPACK
    bool may_decline;             // if gridmul would not win
    bool only_chooses;            // the core is only to say whether it would
    bool only_watches;            // the same for the profiler, so without any other rank
    bool is_refused;              // this rank has found a fault that the others may not have
    PgemmSettings settings;
    double saving;          // the share of its time that gridmul is predicted to save
    int info;               // of a call that is done
    bool binds_inner_calls; // it was declined, and so must the calls be that ScaLAPACK makes in it
    bool is_answered;       // ScaLAPACK has reported its error already
} Request;

// Points the arguments at three matrices, which are the request's own or stand for them.
static inline void request_point_at(const Request *request, Arguments *arguments,
                                    const gridmul_matrix *a, const gridmul_matrix *b,
                                    const gridmul_matrix *c)
{
    arguments->a = request->omits[OPERAND_A] ? NULL : a;
    arguments->b = request->omits[OPERAND_B] ? NULL : b;
    arguments->c = c;
}

// In multiply-adds, of which moving an entry through ScaLAPACK takes as long as this many.
static inline double request_work(const Request *request)
{
    return request->terms * (ROUTINES[request->routine].takes & IS_MOVE ? 256 : 1);
}

#define TOO_SMALL "too small or thin"
#define ANOTHER_MPI "another MPI or BLACS"

// Collective over the grid. Returns NULL once the call is done, or on every rank why it must be
// forwarded, with the matrices untouched.
const char *gridmul_pgemm_handle(Request *request);

#endif
