#include "comm/layout/peers.h"

#include <string.h>

// In a line this short, asking each member takes less time than finding the peers.
enum { SHORT_LINE = 4, BITS = 64 };

static size_t set_bytes(int members)
{
    return (size_t)ceil_div(members, BITS) * sizeof(uint64_t);
}

void peers_arrange(Peers *peers, int ranks, Arena *arena)
{
    peers->ranks = ranks;
    peers->distances = arena_take(arena, (int64_t)set_bytes(ranks));
    peers->scratch = arena_take(arena, (ranks + 1) * (int64_t)sizeof(int));
}

// False if it was in the set already.
static bool add(uint64_t *set, int number)
{
    uint64_t before = set[number / BITS];
    set[number / BITS] |= (uint64_t)1 << number % BITS;
    return set[number / BITS] != before;
}

static int holder_count(const Distribution *distribution)
{
    return distribution_owners(distribution) * distribution->ranges.size;
}

static int list_holders(const Peers *peers, Axis mine, const Distribution *theirs, int *holders)
{
    int count = 0;
    memset(peers->distances, 0, set_bytes(peers->ranks));
    for (int64_t local = 0, end = axis_count(mine); local < end && count < holder_count(theirs);) {
        Holder holder = distribution_holder(theirs, axis_global(mine, local));
        if (add(peers->distances, holder.rank))
            holders[count++] = holder.rank;
        local = axis_count_below(mine, holder.end);
    }
    return count;
}

void peers_find(Peers *peers, Line line, bool come_after, Part mine, const Matrix *theirs)
{
    const Layout *layout = &theirs->layout;
    bool is_empty = axis_count(mine.rows) == 0 || axis_count(mine.cols) == 0;
    peers->line = line;
    peers->come_after = come_after;
    // Where every entry has one holder, that rank is the sum of its row's and its column's holders.
    if (is_empty || line.size <= SHORT_LINE || theirs->ranks ||
        holder_count(&layout->rows) * holder_count(&layout->cols) != peers->ranks) {
        memset(peers->distances, is_empty ? 0 : 0xff, set_bytes(line.size));
        return;
    }
    int *down = peers->scratch, rows = list_holders(peers, mine.rows, &layout->rows, down);
    int *across = down + rows, cols = list_holders(peers, mine.cols, &layout->cols, across);
    memset(peers->distances, 0, set_bytes(line.size));
    for (int row = 0; row < rows; row++)
        for (int col = 0; col < cols; col++) {
            int offset = down[row] + across[col] - line.first, member = offset / line.stride;
            if (offset >= 0 && offset % line.stride == 0 && member < line.size)
                add(peers->distances,
                    (line.size + (come_after ? member - line.me : line.me - member)) % line.size);
        }
}

int peers_next(const Peers *peers, int distance)
{
    for (distance++; distance < peers->line.size; distance = (distance / BITS + 1) * BITS) {
        uint64_t rest = peers->distances[distance / BITS] >> distance % BITS;
        if (rest != 0)
            return (distance += __builtin_ctzll(rest)) < peers->line.size ? distance : 0;
    }
    return 0;
}

int peers_rank(const Peers *peers, int distance)
{
    Line line = peers->line;
    return line_rank(line,
                     (line.me + (peers->come_after ? distance : line.size - distance)) % line.size);
}
