// Times one process's threaded gemm, from whichever libblas.so.3 the library path finds.
// Usage: blas_peer TYPE TRANS M N K REPEAT, as in `d nt 512 512 512 5`. Prints the median seconds.
#include "tests/bench/peer.h"

typedef void Gemm(const char *, const char *, const int *, const int *, const int *, const void *,
                  const void *, const int *, const void *, const int *, const void *, void *,
                  const int *);
typedef void Gemv(const char *, const int *, const int *, const void *, const void *, const int *,
                  const void *, const int *, const void *, void *, const int *);
extern Gemm sgemm_, dgemm_, cgemm_, zgemm_;
extern Gemv sgemv_, dgemv_, cgemv_, zgemv_;

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    char type = argv[1][0];
    int m = number(argv[3]), n = number(argv[4]), k = number(argv[5]), repeat = number(argv[6]);
    int lda = argv[2][0] == 'n' ? m : k, ldb = argv[2][1] == 'n' ? k : n;
    bool single = type == 's' || type == 'c';
    size_t reals = type == 'c' || type == 'z' ? 2 : 1;
    Gemm *gemm = single ? (reals == 2 ? cgemm_ : sgemm_) : (reals == 2 ? zgemm_ : dgemm_);
    Gemv *gemv = single ? (reals == 2 ? cgemv_ : sgemv_) : (reals == 2 ? zgemv_ : dgemv_);
    void *a = filled(reals * m * k, single), *b = filled(reals * k * n, single);
    void *c = filled(reals * m * n, single);
    const float float_one[2] = {1, 0};
    const double double_one[2] = {1, 0}, zero[2] = {0, 0};
    const void *one = single ? (const void *)float_one : double_one;
    double samples[MOST_SAMPLES];
    for (int round = -1; round < repeat; round++) {
        double begin = now();
        if (n == 1)
            gemv(argv[2], &lda, argv[2][0] == 'n' ? &k : &m, one, a, &lda, b, &(int){1}, zero, c,
                 &(int){1});
        else if (m == 1)
            gemv(argv[2][1] == 'n' ? "t" : "n", &ldb, argv[2][1] == 'n' ? &n : &k, one, b, &ldb, a,
                 &(int){1}, zero, c, &(int){1});
        else
            gemm(argv[2], argv[2] + 1, &m, &n, &k, one, a, &lda, b, &ldb, zero, c, &m);
        samples[round < 0 ? 0 : round] = now() - begin;
    }
    printf("%.9f\n", median(samples, repeat));
    free(a);
    free(b);
    free(c);
    return 0;
}
