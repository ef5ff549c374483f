// The reduction of a Hermitian matrix to a band, A = Q B Q^H, by Bischof, Lang and Sun's method.
// Each step is a QR panel and two products, so all of its 4 n^3 / 3 flops run at a product's rate.
// It runs on the executor in comm/summa/executor.h.
#ifndef COMM_EIGEN_BAND_H
#define COMM_EIGEN_BAND_H

#include "comm/summa/executor.h"

// `a` is column-major and cyclic, its order is a multiple of the width, and it has zeros above its
// diagonal. It gets B, with the reflectors below that. Every rank gets all of tau.
void reduce_to_band(Executor *executor, const Matrix *a, int64_t width, char *tau);

#endif
