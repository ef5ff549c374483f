#include "comm/ranks/groups.h"

#include <stddef.h>

#include "kernels/matrix/integers.h"

void groups_arrange(Groups *groups, int ranks, Arena *arena)
{
    groups->group_of = arena_take(arena, ranks * (int64_t)sizeof(int));
    groups->members = arena_take(arena, ranks * (int64_t)sizeof(int));
    groups->starts = arena_take(arena, (ranks + 1) * (int64_t)sizeof(int));
}

void groups_form(Groups *groups, Line line, const int *node_of, int *scratch)
{
    groups->line = line;
    groups->count = 0;
    for (int member = 0; member < line.size && node_of; member++)
        scratch[node_of[line_rank(line, member)]] = -1;
    for (int member = 0; member < line.size; member++) {
        int alone = -1, *group = node_of ? &scratch[node_of[line_rank(line, member)]] : &alone;
        if (*group < 0) {
            *group = groups->count++;
            groups->starts[*group] = 0;
        }
        groups->group_of[member] = *group;
        groups->starts[*group]++;
    }
    // A counting sort: each start is first the group's end, and moves down as the group fills.
    for (int group = 1; group < groups->count; group++)
        groups->starts[group] += groups->starts[group - 1];
    groups->starts[groups->count] = line.size;
    for (int member = line.size - 1; member >= 0; member--)
        groups->members[--groups->starts[groups->group_of[member]]] = member;
}

int groups_smallest(const Groups *groups)
{
    int smallest = groups->line.size;
    for (int group = 0; group < groups->count; group++)
        smallest = groups_size(groups, group) < smallest ? groups_size(groups, group) : smallest;
    return smallest;
}

int groups_place(const Groups *groups, int member)
{
    int place = 0;
    while (groups_member(groups, groups->group_of[member], place) != member)
        place++;
    return place;
}

Branch groups_branch(const Groups *groups, int root, int fanout)
{
    int count = groups->count, distance = (groups_mine(groups) - root + count) % count;
    int64_t first = (int64_t)distance * fanout + 1;
    return (Branch){distance > 0 ? (root + (distance - 1) / fanout) % count : -1,
                    (int)((root + first) % count), (int)clamp64(count - first, 0, fanout)};
}

int tree_depth(int groups, int fanout)
{
    if (fanout == 1)
        return groups - 1;
    int depth = 0;
    for (int distance = groups - 1; distance > 0; distance = (distance - 1) / fanout)
        depth++;
    return depth;
}
