// Times one process's threaded solve of A x = b, from the library path's LAPACK.
// Usage: lapack_peer lu|cholesky N. Prints the seconds of a second solve.
#include <string.h>

#include "tests/bench/peer.h"

void dgesv_(const int *n, const int *sides, double *a, const int *lda, int *pivots, double *b,
            const int *ldb, int *info);
void dposv_(const char *uplo, const int *n, const int *sides, double *a, const int *lda, double *b,
            const int *ldb, int *info, size_t length);

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int n = number(argv[2]), info = 0, *pivots = calloc((size_t)n, sizeof *pivots);
    bool is_lu = strcmp(argv[1], "lu") == 0;
    double seconds = 0;
    for (int round = 0; round < 2 && info == 0; round++) {
        double *a = filled((size_t)n * (size_t)n, false), *b = filled((size_t)n, false);
        for (size_t i = 0; i < (size_t)n && !is_lu; i++)
            a[i * (size_t)(n + 1)] = n;
        double begin = now();
        if (is_lu)
            dgesv_(&n, &(int){1}, a, &n, pivots, b, &n, &info);
        else
            dposv_("L", &n, &(int){1}, a, &n, b, &n, &info, 1);
        seconds = now() - begin;
        free(a);
        free(b);
    }
    printf("%.9f\n", seconds);
    free(pivots);
    return info != 0;
}
