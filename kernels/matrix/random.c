#include "kernels/matrix/random.h"

#include "instrument/region.h"

// 32-bit arithmetic, because every vector extension can multiply that width.
SPECIALISED uint32_t scramble(uint32_t bits)
{
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return bits ^ (bits >> 16);
}

// Both terms and their sum are exact, so every machine generates the same bits.
SPECIALISED double uniform(uint32_t row_code, uint64_t key)
{
    uint32_t high = scramble(row_code ^ (uint32_t)key);
    uint32_t low = (high ^ (uint32_t)(key >> 32)) * 0x9e3779b1U;
    return (double)(int32_t)high * 0x1p-31 + (double)(int32_t)(low >> 11) * 0x1p-52;
}

SPECIALISED void fill(void *restrict column, int64_t count, const uint32_t *restrict row_codes,
                      uint64_t key, bool single, int64_t reals)
{
    uint64_t imaginary_key = key_mix(key, 1);
    for (int64_t i = 0; i < count; i++) {
        real_store(column, i * reals, single, uniform(row_codes[i], key));
        if (reals == 2)
            real_store(column, 2 * i + 1, single, uniform(row_codes[i], imaginary_key));
    }
}

SIMD_CLONES static void fill_typed(void *column, ElementType type, int64_t count,
                                   const uint32_t *row_codes, uint64_t key)
{
    if (type == FLOAT32)
        fill(column, count, row_codes, key, true, 1);
    else if (type == FLOAT64)
        fill(column, count, row_codes, key, false, 1);
    else if (type == COMPLEX64)
        fill(column, count, row_codes, key, true, 2);
    else
        fill(column, count, row_codes, key, false, 2);
}

uint32_t random_row_code(int64_t row)
{
    return (uint32_t)key_mix(0, (uint64_t)row);
}

void random_fill(void *column, ElementType type, int64_t count, const uint32_t *row_codes,
                 int64_t col, uint64_t seed, int operand)
{
    uint64_t key = key_mix(key_mix(key_mix(0, seed), (uint64_t)operand), (uint64_t)col);
    fill_typed(column, type, count, row_codes, key);
}
