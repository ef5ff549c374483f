#include "comm/ranks/courier.h"

#include "comm/ranks/collectives.h"
#include "comm/ranks/failure.h"
#include "instrument/region.h"
#include "kernels/matrix/view.h"

void courier_count_shared(const Courier *courier, int rank, int64_t bytes)
{
    *courier->shared_bytes += bytes;
    shared_traffic(world_name(courier->world, rank), bytes);
}

// The ranks of one level of a broadcast: a speaker for each group, or with `group` its members.
// The first has the data.
typedef struct {
    const Groups *groups;
    int root, group, size, me;
} Level;

enum { SPEAKERS = -1 };

static int speaker_of(const Groups *groups, int root, int group)
{
    return group == groups->group_of[root] ? root : groups_member(groups, group, 0);
}

static int rank_at(const Level *level, int index)
{
    const Groups *groups = level->groups;
    if (level->group == SPEAKERS)
        return line_rank(
            groups->line,
            speaker_of(groups, level->root, (groups->group_of[level->root] + index) % level->size));
    return line_rank(groups->line,
                     groups_member(groups, level->group, (level->root + index) % level->size));
}

// Long messages wait for a handshake, which on a slow link is worth avoiding.
void courier_exchange(const Courier *courier, int rank, const char *out, int64_t out_bytes,
                      char *in, int64_t in_bytes)
{
    int64_t most = max64(out_bytes, in_bytes),
            chunk = courier->world->slow_links ? EAGER_BYTES : most;
    MPI_Comm comm = courier->world->comm;
    for (int64_t done = 0; done < most; done += chunk) {
        MPI_Request receive = MPI_REQUEST_NULL, send = MPI_REQUEST_NULL;
        if (done < in_bytes)
            mpi_require(MPI_Irecv(in + done, (int)min64(chunk, in_bytes - done), MPI_BYTE, rank,
                                  COLUMN_TAG, comm, &receive));
        if (done < out_bytes)
            mpi_require(MPI_Isend(out + done, (int)min64(chunk, out_bytes - done), MPI_BYTE, rank,
                                  COLUMN_TAG, comm, &send));
        wait_for(&receive);
        wait_for(&send);
    }
    *courier->network_bytes += out_bytes;
}

static void down_a_tree(const Courier *courier, const Level *level, char *data, int64_t bytes)
{
    int span = 1;
    while (span < level->size && !(level->me & span))
        span *= 2;
    if (level->me > 0)
        courier_exchange(courier, rank_at(level, level->me - span), NULL, 0, data, bytes);
    while ((span /= 2) > 0)
        if (level->me + span < level->size)
            courier_exchange(courier, rank_at(level, level->me + span), data, bytes, NULL, 0);
}

static void copy(const Courier *courier, char *to, const char *from, int64_t bytes)
{
    int64_t count = bytes / (int64_t)sizeof(float);
    view_copy_parallel(view_dense(to, FLOAT32, count, 1),
                       view_dense((char *)from, FLOAT32, count, 1), courier->threads);
}

static void through_outbox(const Courier *courier, const Level *level, char *data, int64_t bytes)
{
    Outboxes *boxes = courier->outboxes;
    const int *places = courier->world->places;
    for (int64_t done = 0; done < bytes; done += boxes->letter_bytes) {
        int64_t length = min64(boxes->letter_bytes, bytes - done);
        if (level->me > 0) {
            int writer = places[rank_at(level, 0)];
            copy(courier, data + done, outbox_await_letter(boxes, writer), length);
            outbox_finish(boxes, writer);
            continue;
        }
        copy(courier, outbox_await_room(boxes), data + done, length);
        for (int index = 1; index < level->size; index++) {
            outbox_address(boxes, places[rank_at(level, index)]);
            courier_count_shared(courier, rank_at(level, index), length);
        }
        outbox_seal(boxes);
    }
}

void courier_broadcast(const Courier *courier, const Groups *groups, int root, char *data,
                       int64_t bytes)
{
    int group = groups_mine(groups), size = groups_size(groups, group),
        speaker = speaker_of(groups, root, group), first = groups_place(groups, speaker);
    if (groups->line.me == speaker)
        down_a_tree(courier,
                    &(Level){groups, root, SPEAKERS, groups->count,
                             (group - groups->group_of[root] + groups->count) % groups->count},
                    data, bytes);
    if (size > 1)
        (courier->outboxes ? through_outbox : down_a_tree)(
            courier,
            &(Level){groups, first, group, size,
                     (groups_place(groups, groups->line.me) - first + size) % size},
            data, bytes);
}
