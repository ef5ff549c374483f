#include "comm/panels/layer_sum.h"

#include "kernels/matrix/integers.h"

enum { FEWEST_IN_FLIGHT = 3, MOST_IN_FLIGHT = 64, BYTES_IN_FLIGHT = 1 << 20 };

static Axis scattered_axis(const SumShape *shape)
{
    return shape->scatters_rows ? shape->portion.rows : shape->portion.cols;
}

static int64_t banded_extent(const SumShape *shape)
{
    return (shape->scatters_rows ? shape->portion.cols : shape->portion.rows).extent;
}

// A chunk's length is along the banded dimension, and its width along the scattered one.
static LayerSum measured(const SumShape *shape)
{
    Axis scattered = scattered_axis(shape);
    int64_t size = ELEMENTS[shape->type].size, elements = max64(1, shape->route.chunk / size);
    // No layer gets more indices than one that starts with a whole block, so size chunks for that.
    int64_t widest = axis_count(axis_first(scattered.extent, scattered.block, scattered.owners));
    LayerSum sum = {.shape = *shape};
    if (shape->scatters_rows) {
        sum.chunk_width = even_chunk(widest, elements);
        sum.chunk_length = even_chunk(shape->band, elements / sum.chunk_width);
    } else {
        sum.chunk_length = even_chunk(shape->band, elements);
        sum.chunk_width = even_chunk(widest, elements / sum.chunk_length);
    }
    sum.chunk_bytes = round_up(sum.chunk_length * sum.chunk_width * size, CACHE_LINE);
    sum.band_rounds = ceil_div(shape->band, sum.chunk_length) * ceil_div(widest, sum.chunk_width);
    sum.rounds = ceil_div(banded_extent(shape), shape->band) * sum.band_rounds;
    sum.most_in_flight = clamp64(BYTES_IN_FLIGHT / sum.chunk_bytes / scattered.owners,
                                 FEWEST_IN_FLIGHT, MOST_IN_FLIGHT);
    sum.most_in_flight = clamp64(sum.rounds, 1, sum.most_in_flight);
    return sum;
}

static int64_t partial_bytes(const SumShape *shape)
{
    return view_padded_rows(shape->type, shape->portion.rows.extent) * shape->portion.cols.extent *
           ELEMENTS[shape->type].size;
}

static int64_t layers_with_part(const SumShape *shape)
{
    Axis scattered = scattered_axis(shape);
    return min64(scattered.owners,
                 ceil_div(scattered.shift % scattered.block + scattered.extent, scattered.block));
}

int64_t layer_sum_bytes(const SumShape *shape)
{
    LayerSum sum = measured(shape);
    int64_t buffers = 2 * layers_with_part(shape) + shape->route.fanout;
    return partial_bytes(shape) + sum.most_in_flight * buffers * sum.chunk_bytes;
}

int64_t layer_sum_messages(const SumShape *shape)
{
    return measured(shape).rounds * layers_with_part(shape);
}

// This rank's neighbours on the way to `owner`. In each group a chain of members leads to its head,
// which is the owner in the owner's group, and the heads form the tree.
typedef struct {
    int parent, member; // the members it sends to and, within its group, receives from; or -1
    Branch branch;      // with children for a head only
} Path;

static Path path_to(const LayerSum *sum, int owner)
{
    const Groups *groups = sum->groups;
    int group = groups_mine(groups), root = groups->group_of[owner],
        size = groups_size(groups, group);
    int head = group == root ? groups_place(groups, owner) : 0;
    int link = (sum->place - head + size) % size;
    Path path = {-1, link + 1 < size ? groups_member(groups, group, (sum->place + 1) % size) : -1,
                 groups_branch(groups, root, sum->shape.route.fanout)};
    if (link > 0) {
        path.parent = groups_member(groups, group, (sum->place + size - 1) % size);
        path.branch.children = 0;
    } else if (path.branch.parent >= 0) {
        path.parent =
            path.branch.parent == root ? owner : groups_member(groups, path.branch.parent, 0);
    }
    return path;
}

static int sources_of(Path path)
{
    return (path.member >= 0) + path.branch.children;
}

static int source_at(const LayerSum *sum, Path path, int index)
{
    if (index == path.branch.children)
        return path.member;
    return groups_member(sum->groups, (path.branch.first_child + index) % sum->groups->count, 0);
}

int64_t layer_sum_arrange(LayerSum *sum, const SumShape *shape, const Groups *groups,
                          Requests *requests, Arena *arena)
{
    int layers = groups->line.size;
    int64_t buffers = 0;
    *sum = measured(shape);
    sum->groups = groups;
    sum->requests = requests;
    sum->place = groups_place(groups, groups->line.me);
    sum->partial = view_padded(arena_take(arena, partial_bytes(shape)), shape->type,
                               shape->portion.rows.extent, shape->portion.cols.extent);
    sum->first_buffer = arena_take(arena, layers * (int64_t)sizeof *sum->first_buffer);
    for (int owner = 0; owner < layers; owner++) {
        if (sum->first_buffer)
            sum->first_buffer[owner] = buffers;
        if (axis_count(axis_for(scattered_axis(shape), owner)) > 0)
            buffers += max64(1, sources_of(path_to(sum, owner)));
    }
    sum->in_flight = arena_take(arena, sum->most_in_flight * (int64_t)sizeof(Round));
    for (int index = 0; index < sum->most_in_flight; index++) {
        Round round = {.sums = arena_take(arena, layers * (int64_t)sizeof(ChunkSum)),
                       .buffers = arena_take(arena, buffers * sum->chunk_bytes)};
        if (sum->in_flight)
            sum->in_flight[index] = round;
    }
    return sum->most_in_flight * buffers;
}

void layer_sum_begin(LayerSum *sum, Scalar beta, View c, int threads)
{
    if (cimag(beta) != 0) {
        view_scale(c, beta, threads);
        beta = 1;
    }
    sum->beta = creal(element_round(c.type, beta));
    sum->c = c;
    sum->ready = sum->opened = sum->closed = sum->sent_bytes = 0;
}

// What one layer gets in one round, in that layer's local indices. It may be empty.
typedef struct {
    Part portion;
    Range rows, cols;
} Chunk;

static Chunk chunk_of(const LayerSum *sum, int64_t round, int owner)
{
    const SumShape *shape = &sum->shape;
    Axis scattered = axis_for(scattered_axis(shape), owner);
    int64_t lengths = ceil_div(shape->band, sum->chunk_length), index = round % sum->band_rounds;
    int64_t band_first = round / sum->band_rounds * shape->band;
    int64_t band_end = min64(band_first + shape->band, banded_extent(shape));
    Range along = {band_first + index % lengths * sum->chunk_length, 0};
    Range across = {index / lengths * sum->chunk_width, 0};
    along.end = clamp64(band_end, along.first, along.first + sum->chunk_length);
    across.end = clamp64(axis_count(scattered), across.first, across.first + sum->chunk_width);
    return shape->scatters_rows ? (Chunk){{scattered, shape->portion.cols}, across, along}
                                : (Chunk){{shape->portion.rows, scattered}, along, across};
}

static View buffer_of(const LayerSum *sum, const Round *round, int owner, int index, Chunk chunk)
{
    return view_dense(round->buffers + (sum->first_buffer[owner] + index) * sum->chunk_bytes,
                      sum->shape.type, chunk.rows.end - chunk.rows.first,
                      chunk.cols.end - chunk.cols.first);
}

static int tag_of(const LayerSum *sum, int64_t number, int owner)
{
    return FIRST_MULTIPLY_TAG + OPERAND_C +
           OPERANDS * (int)(sum->most_in_flight * owner + number % sum->most_in_flight);
}

static void open_round(LayerSum *sum, int64_t number)
{
    Round *round = &sum->in_flight[number % sum->most_in_flight];
    Line line = sum->groups->line;
    for (int owner = 0; owner < line.size; owner++) {
        Chunk chunk = chunk_of(sum, number, owner);
        ChunkSum *chunk_sum = &round->sums[owner];
        *chunk_sum = (ChunkSum){.passed_on = chunk.rows.first == chunk.rows.end ||
                                             chunk.cols.first == chunk.cols.end};
        if (chunk_sum->passed_on)
            continue;
        round->left++;
        Path path = path_to(sum, owner);
        for (int index = 0; index < sources_of(path); index++) {
            View buffer = buffer_of(sum, round, owner, index, chunk);
            requests_receive(sum->requests, buffer.data, view_bytes(buffer),
                             line_rank(line, source_at(sum, path, index)),
                             tag_of(sum, number, owner), &chunk_sum->receiving);
        }
    }
}

// total = keep * total + this rank's own terms
static void add_own_terms(const LayerSum *sum, Chunk chunk, double keep, View total)
{
    Part portion = chunk.portion;
    for (int64_t col = chunk.cols.first, cols; col < chunk.cols.end; col += cols) {
        cols = axis_run(portion.cols, col, chunk.cols.end);
        for (int64_t row = chunk.rows.first, rows; row < chunk.rows.end; row += rows) {
            rows = axis_run(portion.rows, row, chunk.rows.end);
            view_accumulate(
                view_block(total, row - chunk.rows.first, col - chunk.cols.first, rows, cols), keep,
                1,
                view_block(sum->partial, axis_global(portion.rows, row),
                           axis_global(portion.cols, col), rows, cols));
        }
    }
}

static void pass_on(LayerSum *sum, int64_t number, int owner)
{
    Round *round = &sum->in_flight[number % sum->most_in_flight];
    Chunk chunk = chunk_of(sum, number, owner);
    Path path = path_to(sum, owner);
    bool mine = path.parent < 0;
    View total = buffer_of(sum, round, owner, 0, chunk);
    if (mine)
        total = view_block(sum->c, chunk.rows.first, chunk.cols.first, total.rows, total.cols);
    add_own_terms(sum, chunk, mine ? sum->beta : sources_of(path) > 0, total);
    for (int index = !mine; index < sources_of(path); index++)
        view_accumulate(total, 1, 1, buffer_of(sum, round, owner, index, chunk));
    if (!mine) {
        requests_send(sum->requests, total.data, view_bytes(total),
                      line_rank(sum->groups->line, path.parent), tag_of(sum, number, owner),
                      &round->sending);
        sum->sent_bytes += view_bytes(total);
    }
    round->sums[owner].passed_on = true;
    round->left--;
}

void layer_sum_offer(LayerSum *sum)
{
    sum->ready += sum->band_rounds;
    layer_sum_progress(sum);
}

static void advance_round(LayerSum *sum, int64_t number)
{
    Round *round = &sum->in_flight[number % sum->most_in_flight];
    Line line = sum->groups->line;
    // Each layer starts with another owner, so that they do not all send to one at once.
    for (int turn = 1; turn <= line.size && round->left > 0; turn++) {
        int owner = (line.me + turn) % line.size;
        if (!round->sums[owner].passed_on && round->sums[owner].receiving == 0)
            pass_on(sum, number, owner);
    }
}

bool layer_sum_progress(LayerSum *sum)
{
    for (;; sum->closed++) {
        while (sum->opened < min64(sum->rounds, sum->closed + sum->most_in_flight))
            open_round(sum, sum->opened++);
        for (int64_t number = sum->closed; number < min64(sum->opened, sum->ready); number++)
            advance_round(sum, number);
        const Round *oldest = &sum->in_flight[sum->closed % sum->most_in_flight];
        if (sum->closed == sum->rounds || oldest->left > 0 || oldest->sending > 0)
            return sum->closed == sum->rounds;
    }
}
