// Multiplies by a product of Householder reflectors, as panels of the sweep in sweep.h. A step's
// reflectors act as I - V T V^H, in the compact WY form of Schreiber and Van Loan, where the
// inverse of T is a triangle of V^H V with 1 / tau on its diagonal. k reflectors of length m take
// about 4 m k - 2 k^2 flops for each vector.
#ifndef COMM_FACTOR_REFLECTORS_H
#define COMM_FACTOR_REFLECTORS_H

#include "comm/factor/sweep.h"

// A lower trapezoid gives Q = H(0) H(1) ..., as QR leaves it. An upper triangle gives the reverse.
typedef struct {
    Matrix v;          // in the form FORM_UNIT
    const char *tau;   // by column of `v`, on every rank
    int64_t bandwidth; // if not 0, a lower trapezoid has only this many diagonals below its own
} Reflectors;

// Operations. c = Q c or c Q, and with `adjoint` the same for Q^H.
void apply_reflectors(Executor *executor, const Reflectors *q, bool from_left, bool adjoint,
                      const Matrix *c);
// c = the first columns of the Q of a QR factorization.
void form_q(Executor *executor, const Reflectors *q, const Matrix *c);
// The rest is for routines that make reflectors in their own column panels.
typedef struct {
    const char *tau;
    int64_t side;
    bool adjoint, conjugates_tau;
    bool is_transposed; // the target
    Product inner;      // for products over a rank's rows
    char *v, *w, *squares[2];
} Reflecting;

void reflecting_arrange(void *reflecting, const ProductSpec *spec, Arena *arena);
// Returns left^H right for this rank's rows, with no gaps, in `memory`.
View reflecting_inner_product(Reflecting *job, char *memory, View left, View right);
// Makes V^H V, for the reflectors from `first` on, the inverse of their T.
void reflecting_invert_t(const Reflecting *job, View gram, int64_t first);
// s = s T^T, or with `adjoint` s conj(T), for the reflectors from `first` on whose V^H V is `gram`.
void reflecting_times_t(Sweep *sweep, const Reflecting *job, View s, View gram, int64_t first);
// A row panel that waits: T V^H C, or with `adjoint` T^H V^H C. The rule's data starts with a
// Reflecting.
void reflect_rows(Sweep *sweep, Range step);

#endif
