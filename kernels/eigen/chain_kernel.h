// The loop of chain.c, which includes this once for each type of real and width of vector. It must
// define REAL, BYTES, REGISTERS, TARGET and NAME(name) first.
typedef REAL NAME(Lanes) __attribute__((vector_size(BYTES), aligned(sizeof(REAL)), may_alias));
#define Lanes NAME(Lanes)

// For complex entries whose parts alternate.
TARGET SPECIALISED Lanes NAME(times_i)(Lanes x)
{
    Lanes result = x;
    UNROLLED for (size_t lane = 0; lane < BYTES / sizeof(REAL); lane++) result[lane] =
        lane % 2 ? x[lane - 1] : -x[lane + 1];
    return result;
}

TARGET SPECIALISED Lanes NAME(times)(const REAL *factor, Lanes x, int reals)
{
    return reals == 2 ? factor[0] * x + factor[1] * NAME(times_i)(x) : factor[0] * x;
}

// Applies four links, the last one first, to `count` vectors' width of the rows from `z` on. A
// complex sum is held as two, one for each part of the reflector's entries.
TARGET SPECIALISED void NAME(apply_four)(const REAL *links, char *z, int64_t step, int count,
                                         int reals)
{
    const int width = BAND_REALS / reals, link = (width + LINK_EXTRAS) * reals;
    Lanes sums[LINKS_AT_ONCE][2][MOST_VECTORS] = {0};
    for (int row = 0; row < width + LINK_PADDING; row++)
        UNROLLED for (int vector = 0; vector < count; vector++)
        {
            Lanes x = ((const Lanes *)(z + row * step))[vector];
            UNROLLED for (int index = 0; index < LINKS_AT_ONCE; index++)
                UNROLLED for (int part = 0; part < reals; part++) sums[index][part][vector] +=
                links[index * link + (LINK_PADDING + row - index) * reals + part] * x;
        }
    UNROLLED for (int index = LINKS_AT_ONCE - 1; index >= 0; index--)
        UNROLLED for (int vector = 0; vector < count; vector++)
    {
        const REAL *tau = links + index * link + (width + 2 * LINK_PADDING) * reals;
        Lanes sum = sums[index][0][vector];
        if (reals == 2)
            sum -= NAME(times_i)(sums[index][1][vector]);
        UNROLLED for (int later = index + 1; later < LINKS_AT_ONCE; later++) sum -=
            NAME(times)(tau + (later - index) * reals, sums[later][0][vector], reals);
        sums[index][0][vector] = NAME(times)(tau, sum, reals);
        if (reals == 2)
            sums[index][1][vector] = NAME(times_i)(sums[index][0][vector]);
    }
    for (int row = 0; row < width + LINK_PADDING; row++)
        UNROLLED for (int vector = 0; vector < count; vector++)
        {
            Lanes *place = (Lanes *)(z + row * step) + vector, x = *place;
            UNROLLED for (int index = 0; index < LINKS_AT_ONCE; index++)
                UNROLLED for (int part = 0; part < reals; part++) x -=
                links[index * link + (LINK_PADDING + row - index) * reals + part] *
                sums[index][part][vector];
            *place = x;
        }
}

TARGET SPECIALISED void NAME(apply_to_strip)(const Application *job, char *z, int count, int reals)
{
    for (int64_t first = round_up(job->links, LINKS_AT_ONCE); (first -= LINKS_AT_ONCE) >= 0;) {
        for (int64_t row = max64(0, first - 2 * LINKS_AT_ONCE); row < first - LINKS_AT_ONCE; row++)
            for (int byte = 0; byte < count * BYTES; byte += CACHE_LINE)
                __builtin_prefetch(z + row * job->step + byte, 1);
        NAME(apply_four)
        ((const REAL *)job->chain + first * (BAND_REALS + LINK_EXTRAS * reals),
         z + first * job->step, job->step, count, reals);
    }
}

TARGET SPECIALISED void NAME(apply_in_type)(const Application *job, Range bytes, int reals)
{
    const int most = REGISTERS / 2 / LINKS_AT_ONCE / reals;
    for (; range_length(bytes) >= most * BYTES; bytes.first += most * BYTES)
        NAME(apply_to_strip)(job, job->z + bytes.first, most, reals);
    for (; most > 2 && range_length(bytes) >= 2 * BYTES; bytes.first += 2 * BYTES)
        NAME(apply_to_strip)(job, job->z + bytes.first, 2, reals);
    for (; range_length(bytes) > 0; bytes.first += BYTES)
        NAME(apply_to_strip)(job, job->z + bytes.first, 1, reals);
}

TARGET static void NAME(apply)(const Application *job, Range bytes)
{
    if (job->is_complex)
        NAME(apply_in_type)(job, bytes, 2);
    else
        NAME(apply_in_type)(job, bytes, 1);
}

#undef Lanes
#undef REAL
#undef NAME
