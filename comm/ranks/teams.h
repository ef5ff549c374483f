// The ranks of a line, in teams that share a node, and the trees along which data passes between
// teams. No MPI.
#ifndef COMM_RANKS_TEAMS_H
#define COMM_RANKS_TEAMS_H

#include "comm/layout/layout.h"
#include "kernels/matrix/arena.h"

// Members are numbered along the line, and teams in the order of their first members.
typedef struct {
    Line line;
    int count;
    int *team_of; // by member
    int *members; // team after team
    int *starts;  // by team, into `members`, and one more for the end
} Teams;

// How data passes among teams. The root's team sends to the next `fanout`, and each of those to as
// many more. So 1 is a chain around the ring, and one less than the teams is direct.
typedef struct {
    int fanout;
    int64_t chunk; // bytes in a message, so that a team can forward one while the next arrives
} Route;

// A team's neighbours in a tree. Children follow `first_child` cyclically.
typedef struct {
    int parent; // -1 for the root
    int first_child, children;
} Branch;

// Makes room for lines of up to `ranks`.
void teams_arrange(Teams *teams, int ranks, Arena *arena);
// `node_of` is by rank; with NULL every rank is a team. `scratch` has an int for each node.
void teams_form(Teams *teams, Line line, const int *node_of, int *scratch);

static inline int teams_mine(const Teams *teams)
{
    return teams->team_of[teams->line.me];
}

static inline int teams_size(const Teams *teams, int team)
{
    return teams->starts[team + 1] - teams->starts[team];
}

static inline int teams_member(const Teams *teams, int team, int place)
{
    return teams->members[teams->starts[team] + place];
}

static inline int line_rank(Line line, int member)
{
    return line.first + member * line.stride;
}

// Where a member stands in its team.
int teams_place(const Teams *teams, int member);
// This rank's team in the tree of team `root`.
Branch teams_branch(const Teams *teams, int root, int fanout);
// The most hops from a root to one of `teams`.
int tree_depth(int teams, int fanout);

#endif
