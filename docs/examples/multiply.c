// mpicc multiply.c $(pkg-config --cflags --libs gridmul)
#include <gridmul.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 500, BLOCK = 64 };

// Entry (i, j) is i + j.
static gridmul_matrix make_matrix(gridmul_context *context)
{
    gridmul_matrix matrix = {GRIDMUL_FLOAT64, N, N, .block_rows = BLOCK, .block_cols = BLOCK};
    int64_t rows, cols, i, j;
    gridmul_local_size(context, &matrix, &rows, &cols);
    double *data = calloc((size_t)(rows * cols + 1), sizeof *data);
    for (int64_t col = 0; col < cols && data; col++)
        for (int64_t row = 0; row < rows; row++) {
            gridmul_global_index(context, &matrix, row, col, &i, &j);
            data[row + col * rows] = (double)(i + j);
        }
    matrix.data = data;
    matrix.ld = rows;
    return matrix;
}

int main(int argc, char **argv)
{
    int rank, ranks, grid[2] = {0, 0};
    gridmul_context *context;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, grid);
    if (gridmul_create(MPI_COMM_WORLD, grid[0], grid[1], &context) != GRIDMUL_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
    gridmul_set(context, "run.verify", "on");

    double alpha = 1, beta = 0;
    gridmul_matrix a = make_matrix(context), c = make_matrix(context);
    int code = gridmul_gemm(context, 'T', 'N', &alpha, &a, &a, &beta, &c);
    if (rank == 0 && code != GRIDMUL_SUCCESS)
        fprintf(stderr, "%s\n", gridmul_error(context));
    else if (rank == 0)
        printf("C[0, 0] = %.0f\n", *(double *)c.data);

    free(a.data);
    free(c.data);
    gridmul_destroy(context);
    MPI_Finalize();
    return code;
}
