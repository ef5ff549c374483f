#include "comm/summa/multiply.h"

#include "comm/summa/pipeline.h"

// T[band] = keep * T[band] + alpha * A[band rows, step] * B[step, band cols]
static void multiply_step(Pipeline *pipeline, int64_t step, Band band, Scalar alpha, Scalar keep)
{
    Runs runs = pipeline_runs(pipeline, step);
    for (int64_t run = 0; run < runs.count; run++) {
        Range k = runs_at(&runs, run);
        Panel a = pipeline_panel(pipeline, OPERAND_A, band.rows, k); // from the process row
        Panel b = pipeline_panel(pipeline, OPERAND_B, band.cols, k); // from the process column
        pipeline_product(pipeline, step, k.first, alpha, a, b, step == 0 && run == 0 ? keep : 1,
                         band);
    }
}

// With one layer, T is C. With more, T = alpha * A * B over the layer's share of k, and
// C = beta * C + the sum of the layers' T.
void summa_multiply(Engine *engine, Account *account, const Gemm *gemm)
{
    Pipeline pipeline;
    pipeline_open(&pipeline, engine, account, gemm);
    Scalar alpha = gemm->alpha, keep = pipeline.layered ? 0 : gemm->beta;
    for (int64_t step = 0; step < pipeline.first_banded_step; step++) {
        multiply_step(&pipeline, step, pipeline_whole(&pipeline), alpha, keep);
        pipeline_release(&pipeline, step);
    }
    // The last steps go band by band, so that one band is summed while the next is multiplied.
    for (int64_t band = 0; band < pipeline.bands; band++) {
        for (int64_t step = pipeline.first_banded_step; step < pipeline.steps; step++)
            multiply_step(&pipeline, step, pipeline_band(&pipeline, band), alpha, keep);
        pipeline_sum_band(&pipeline);
    }
    pipeline_close(&pipeline);
}
