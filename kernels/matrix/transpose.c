#include "kernels/matrix/transpose.h"

#include <string.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/simd.h"

// Rows read side by side: few enough for the hardware prefetcher to follow each.
enum { BAND = 16, SQUARE = 4 };

// Strides are in bytes below.
typedef void (*SquareCopy)(char *to, int64_t to_step, const char *from, int64_t from_step);

SPECIALISED void copy_elements(char *to, int64_t to_step, const char *from, int64_t from_step,
                               int64_t rows, int64_t cols, int64_t size)
{
    for (int64_t col = 0; col < cols; col++)
        for (int64_t row = 0; row < rows; row++)
            memcpy(to + col * to_step + row * size, from + row * from_step + col * size,
                   (size_t)size);
}

SPECIALISED void copy_bands(char *to, int64_t to_step, const char *from, int64_t from_step,
                            int64_t rows, int64_t cols, int64_t size, SquareCopy square)
{
    int64_t squared = square && rows >= SQUARE ? cols / SQUARE * SQUARE : 0;
    for (int64_t band = 0; band < rows; band += BAND) {
        int64_t end = min64(rows, band + BAND);
        for (int64_t col = 0; col < squared; col += SQUARE)
            for (int64_t next = band; next < end; next += SQUARE) {
                // The last square overlaps its neighbour, which is cheaper than a ragged edge.
                int64_t row = min64(next, rows - SQUARE);
                square(to + col * to_step + row * size, to_step,
                       from + row * from_step + col * size, from_step);
            }
        copy_elements(to + squared * to_step + band * size, to_step,
                      from + band * from_step + squared * size, from_step, end - band,
                      cols - squared, size);
    }
}

#if defined(__x86_64__)
#include <immintrin.h>

#define WITH_AVX __attribute__((target("avx")))

SPECIALISED void square_of_floats(char *to, int64_t to_step, const char *from, int64_t from_step)
{
    __m128 lines[SQUARE];
    for (int i = 0; i < SQUARE; i++)
        lines[i] = _mm_loadu_ps((const float *)(from + i * from_step));
    _MM_TRANSPOSE4_PS(lines[0], lines[1], lines[2], lines[3]);
    for (int i = 0; i < SQUARE; i++)
        _mm_storeu_ps((float *)(to + i * to_step), lines[i]);
}

WITH_AVX SPECIALISED __m256d load_halves(const char *low, const char *high)
{
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd((const double *)low)),
                                _mm_loadu_pd((const double *)high), 1);
}

WITH_AVX SPECIALISED void square_of_doubles(char *to, int64_t to_step, const char *from,
                                            int64_t from_step)
{
    for (int half = 0; half < 2; half++, from += 2 * sizeof(double), to += 2 * to_step) {
        __m256d even = load_halves(from, from + 2 * from_step);
        __m256d odd = load_halves(from + from_step, from + 3 * from_step);
        _mm256_storeu_pd((double *)to, _mm256_unpacklo_pd(even, odd));
        _mm256_storeu_pd((double *)(to + to_step), _mm256_unpackhi_pd(even, odd));
    }
}

// A sliver of an even width, known when this is compiled. The next sliver is fetched on the way.
WITH_AVX SPECIALISED void copy_sliver_of_doubles(char *to, const char *from, int64_t from_step,
                                                 int64_t rows, int64_t cols)
{
    enum { SIZE = sizeof(double), LINE = CACHE_LINE / SIZE };
    int64_t to_step = rows * SIZE;
    for (; cols >= LINE; cols -= LINE, from += CACHE_LINE, to += LINE * to_step) {
        for (int64_t row = 0; row < rows; row++)
            __builtin_prefetch(from + (rows + row) * from_step, 0, 2);
        for (int64_t col = 0; col < LINE; col += SQUARE)
            for (int64_t row = 0; row + SQUARE <= rows; row += SQUARE)
                square_of_doubles(to + col * to_step + row * SIZE, to_step,
                                  from + row * from_step + col * SIZE, from_step);
        for (int64_t col = 0, row = rows - 2; col < LINE && rows % SQUARE != 0; col += 2) {
            __m128d upper = _mm_loadu_pd((const double *)(from + row * from_step) + col);
            __m128d lower = _mm_loadu_pd((const double *)(from + (row + 1) * from_step) + col);
            _mm_storeu_pd((double *)(to + col * to_step) + row, _mm_unpacklo_pd(upper, lower));
            _mm_storeu_pd((double *)(to + (col + 1) * to_step) + row,
                          _mm_unpackhi_pd(upper, lower));
        }
    }
    copy_elements(to, to_step, from, from_step, rows, cols, SIZE);
}

WITH_AVX static void copy_with_avx(char *to, int64_t to_step, const char *from, int64_t from_step,
                                   int64_t rows, int64_t cols, int64_t size)
{
    bool sliver = to_step == rows * size;
    if (size == 4 && rows == 6)
        copy_bands(to, to_step, from, from_step, 6, cols, 4, square_of_floats);
    else if (size == 4)
        copy_bands(to, to_step, from, from_step, rows, cols, 4, square_of_floats);
    else if (sliver && rows == 6)
        copy_sliver_of_doubles(to, from, from_step, 6, cols);
    else if (sliver && rows == 8)
        copy_sliver_of_doubles(to, from, from_step, 8, cols);
    else if (sliver && rows == 14)
        copy_sliver_of_doubles(to, from, from_step, 14, cols);
    else
        copy_bands(to, to_step, from, from_step, rows, cols, 8, square_of_doubles);
}
#endif

void transpose_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                    int64_t rows, int64_t cols, int64_t size)
{
    int64_t to_step = to_stride * size, from_step = from_stride * size;
#if defined(__x86_64__)
    if (size <= 8 && __builtin_cpu_supports("avx")) {
        copy_with_avx(to, to_step, from, from_step, rows, cols, size);
        return;
    }
#endif
    if (size == 4)
        copy_bands(to, to_step, from, from_step, rows, cols, 4, NULL);
    else if (size == 8)
        copy_bands(to, to_step, from, from_step, rows, cols, 8, NULL);
    else
        copy_bands(to, to_step, from, from_step, rows, cols, 16, NULL);
}
