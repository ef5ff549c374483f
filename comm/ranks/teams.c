#include "comm/ranks/teams.h"

#include "kernels/matrix/integers.h"

void teams_arrange(Teams *teams, int ranks, Arena *arena)
{
    teams->team_of = arena_take(arena, ranks * (int64_t)sizeof(int));
    teams->members = arena_take(arena, ranks * (int64_t)sizeof(int));
    teams->starts = arena_take(arena, (ranks + 1) * (int64_t)sizeof(int));
}

void teams_form(Teams *teams, Line line, const int *node_of, int *scratch)
{
    teams->line = line;
    teams->count = 0;
    for (int member = 0; member < line.size && node_of; member++)
        scratch[node_of[line_rank(line, member)]] = -1;
    for (int member = 0; member < line.size; member++) {
        int alone = -1, *team = node_of ? &scratch[node_of[line_rank(line, member)]] : &alone;
        if (*team < 0) {
            *team = teams->count++;
            teams->starts[*team] = 0;
        }
        teams->team_of[member] = *team;
        teams->starts[*team]++;
    }
    // A counting sort: each start is first the team's end, and moves down as the team fills.
    for (int team = 1; team < teams->count; team++)
        teams->starts[team] += teams->starts[team - 1];
    teams->starts[teams->count] = line.size;
    for (int member = line.size - 1; member >= 0; member--)
        teams->members[--teams->starts[teams->team_of[member]]] = member;
}

int teams_place(const Teams *teams, int member)
{
    int place = 0;
    while (teams_member(teams, teams->team_of[member], place) != member)
        place++;
    return place;
}

Branch teams_branch(const Teams *teams, int root, int fanout)
{
    int count = teams->count, distance = (teams_mine(teams) - root + count) % count;
    int64_t first = (int64_t)distance * fanout + 1;
    return (Branch){distance > 0 ? (root + (distance - 1) / fanout) % count : -1,
                    (int)((root + first) % count), (int)clamp64(count - first, 0, fanout)};
}

int tree_depth(int teams, int fanout)
{
    if (fanout == 1)
        return teams - 1;
    int depth = 0;
    for (int distance = teams - 1; distance > 0; distance = (distance - 1) / fanout)
        depth++;
    return depth;
}
