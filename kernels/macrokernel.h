// The threaded loops around the micro-kernel.
#ifndef KERNELS_MACROKERNEL_H
#define KERNELS_MACROKERNEL_H

#include "kernels/product.h"

// c = beta * c + alpha * a * b^T. A complex A that comes packed holds a complex alpha already.
typedef struct {
    Scalar alpha;
    Factor a, b;
    double beta;
    View c;
} Work;

static inline double work_flops(const Work *work)
{
    return element_flops(work->c.type, work->c.rows, work->c.cols, work->a.view.cols);
}

// It takes the start of the product's workspace.
int64_t macrokernel_workspace_bytes(const ProductSpec *spec);
void macrokernel_run(Product *product, const Work *work);

#endif
