#include "comm/panel_group.h"

#include "comm/window.h"

// Gives each member its team's number, from node ids, and finds this rank's place in its own.
static void number_teams(PanelGroup *group, int *nodes_seen)
{
    for (int member = 0; member < group->size; member++) {
        int node = group->members[member].team, team = group->teams - 1;
        while (team >= 0 && nodes_seen[team] != node)
            team--;
        if (team < 0) {
            team = group->teams++;
            nodes_seen[team] = node;
        }
        group->members[member].team = team;
    }
    for (int member = 0; member < group->size; member++)
        if (group->members[member].team == group->members[group->me].team) {
            group->team_rank += member < group->me;
            group->team_size++;
        }
}

static void form_teams(PanelGroup *group, const World *world, MPI_Comm comm, bool shared)
{
    Member me = {world->rank, shared ? world->node_id : world->rank};
    all_gather(&me, sizeof me, group->members, comm);
    number_teams(group, (int *)(group->members + group->size));
    bool all_alone = group->teams == group->size;
    int uniform_size = group->teams == 1 ? group->size : all_alone;
    group->team = comm_split(comm, group->members[group->me].team, uniform_size);
    if (group->teams > 1)
        group->leaders = comm_split(comm, group->team_rank == 0 ? 0 : MPI_UNDEFINED,
                                    all_alone ? group->size : 0);
}

GroupResult panel_group_create(PanelGroup *group, const World *world, MPI_Comm comm, bool shared,
                               int64_t bytes, int threads)
{
    *group = (PanelGroup){.team = MPI_COMM_NULL, .leaders = MPI_COMM_NULL, .window = MPI_WIN_NULL};
    MPI_Comm_size(comm, &group->size);
    MPI_Comm_rank(comm, &group->me);
    int64_t table_bytes = group->size * (int64_t)(sizeof(Member) + sizeof(int));
    if (!all_true(buffer_allocate(&group->member_table, table_bytes), MPI_COMM_WORLD))
        return GROUP_NO_MEMORY;
    group->members = (Member *)group->member_table.data;
    form_teams(group, world, comm, shared);
    bool sharing = group->team_size > 1;
    if (shared &&
        !window_open(world, group->team, sharing ? bytes : 0, &group->window, &group->memory))
        return GROUP_NO_SHARED_MEMORY;
    if (!sharing && buffer_allocate(&group->private_memory, bytes)) {
        buffer_touch(&group->private_memory, threads);
        group->memory = group->private_memory.data;
    }
    return all_true(group->memory != NULL, MPI_COMM_WORLD) ? GROUP_READY : GROUP_NO_MEMORY;
}

void panel_group_destroy(PanelGroup *group)
{
    if (group->window != MPI_WIN_NULL)
        MPI_Win_free(&group->window);
    comm_release(&group->team);
    comm_release(&group->leaders);
    buffer_free(&group->member_table);
    buffer_free(&group->private_memory);
}
