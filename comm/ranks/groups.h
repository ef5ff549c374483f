// The ranks of a line, in groups that share a node, and the trees along which data passes between
// groups. No MPI.
#ifndef COMM_RANKS_GROUPS_H
#define COMM_RANKS_GROUPS_H

#include <stdbool.h>

#include "kernels/matrix/arena.h"

// Some ranks, which are its members and are numbered from 0. Unless they are listed they are evenly
// spaced, as a process row or column is.
typedef struct {
    int first, stride, size, me;
    const int *listed;
} Line;

// Groups are numbered in the order of their first members, and the first member leads its group.
typedef struct {
    Line line;
    int count;
    int *group_of; // by member
    int *members;  // group after group
    int *starts;   // by group, into `members`, and one more for the end
} Groups;

// A broadcast tree. The root's group sends to the next `fanout` groups, and each of those to as
// many more. So 1 is a chain, and one less than the number of groups is a direct send to each.
typedef struct {
    int fanout;
    int64_t chunk; // bytes in a message, so that a group can forward one while the next arrives
    bool is_chain_if_slow; // the tree only saves latency, and costs its root a second send
} Route;

// A group's neighbours in a tree. The other children follow `first_child` cyclically.
typedef struct {
    int parent; // -1 for the root
    int first_child, children;
} Branch;

// Makes room for lines of up to `ranks`.
void groups_arrange(Groups *groups, int ranks, Arena *arena);
// `node_of` is by rank; with NULL every rank is a group. `scratch` has an int for each node.
void groups_form(Groups *groups, Line line, const int *node_of, int *scratch);

static inline int groups_mine(const Groups *groups)
{
    return groups->group_of[groups->line.me];
}

static inline int groups_size(const Groups *groups, int group)
{
    return groups->starts[group + 1] - groups->starts[group];
}

static inline int groups_member(const Groups *groups, int group, int place)
{
    return groups->members[groups->starts[group] + place];
}

static inline int line_rank(Line line, int member)
{
    return line.listed ? line.listed[member] : line.first + member * line.stride;
}

// The size of the smallest group.
int groups_smallest(const Groups *groups);
// Where a member stands in its group.
int groups_place(const Groups *groups, int member);
// Returns the parent and children of this rank's group in the tree whose root is group `root`.
Branch groups_branch(const Groups *groups, int root, int fanout);
// The most hops from the root to any of `groups`.
int tree_depth(int groups, int fanout);

#endif
