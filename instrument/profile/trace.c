#include "instrument/profile/trace.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"
#include "instrument/profile/clocks.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/routine.h"

enum { CAPACITY = 200000, TRACK_THREADS = 10, TRACK_MPI = 2000, TRACKS = 4000 };

typedef struct {
    MarkKind kind;
    int track;
    const char *name;
    int64_t number, calls;
    double begin, end;
} Mark;

static Mark *marks;
static atomic_int used, mpi_threads;
static FAST_THREAD_LOCAL Mark *last_call;
static FAST_THREAD_LOCAL int mpi_track;

void trace_start(void)
{
    marks = allocate(CAPACITY, sizeof *marks);
}

static Mark *add_mark(Mark mark)
{
    int index = used < CAPACITY ? used++ : CAPACITY;
    if (index >= CAPACITY)
        return NULL;
    marks[index] = mark;
    return &marks[index];
}

void trace_mark(MarkKind kind, const char *name, int64_t number, double begin, double end)
{
    int track = kind == MARK_THREAD ? TRACK_THREADS + (int)number % 1000 : (int)kind;
    if (marks)
        add_mark((Mark){kind, track, name, number, 1, begin, end});
}

void trace_call(const char *name, int64_t bytes, double begin, double end)
{
    if (!marks)
        return;
    // A polling loop is one mark, or it would fill the trace within a second.
    if (last_call && last_call->name == name && bytes == 0 && begin - last_call->end < 2e-6) {
        last_call->end = end;
        last_call->calls++;
        return;
    }
    if (mpi_track == 0)
        mpi_track = TRACK_MPI + mpi_threads++ % (TRACKS - TRACK_MPI);
    last_call = add_mark((Mark){MARK_CALL, mpi_track, name, bytes, 1, begin, end});
}

static void write_quoted(FILE *out, const char *text)
{
    json_t *value = text_json(text);
    json_dumpf(value, out, JSON_ENCODE_ANY);
    json_decref(value);
}

static void write_name(FILE *out, const char *what, int rank, int track, const char *name)
{
    fprintf(out, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":", what,
            rank, track);
    write_quoted(out, name);
    fputs("}}", out);
}

static Label track_name(int track)
{
    if (track >= TRACK_MPI)
        return track == TRACK_MPI ? label("MPI") : label("MPI, caller %d", track - TRACK_MPI);
    if (track >= TRACK_THREADS)
        return label("thread %d", track - TRACK_THREADS);
    return label("%s", (const char *[]){"regions", "steps", "transfers"}[track]);
}

static void write_event(FILE *out, const Mark *mark, int rank, char phase, double time)
{
    static const char *const CATEGORIES[] = {"region", "step", "transfer", "thread", "mpi"};
    fprintf(out,
            ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"name\":", phase,
            CATEGORIES[mark->kind], rank, mark->track, 1e6 * clocks_shared_time(time));
    write_quoted(out, mark->name);
    if (phase == 'X')
        fprintf(out, ",\"dur\":%.3f",
                1e6 * (clocks_shared_time(mark->end) - clocks_shared_time(mark->begin)));
    else
        fprintf(out, ",\"id\":\"%d.%d\"", rank, (int)(mark - marks));
    if (mark->kind == MARK_CALL)
        fprintf(out, ",\"args\":{\"bytes\":%lld,\"calls\":%lld}", (long long)mark->number,
                (long long)mark->calls);
    else if (mark->kind == MARK_STEP || mark->kind == MARK_TRANSFER)
        fprintf(out, ",\"args\":{\"step\":%lld}", (long long)mark->number);
    fputc('}', out);
}

static char *describe_marks(int rank, const char *host)
{
    char *text, *process = text_format("rank %d (%s)", rank, host);
    size_t length;
    bool named[TRACKS] = {false};
    FILE *out = open_memstream(&text, &length);
    if (!out)
        out_of_memory();
    fputs(rank > 0 ? ",\n" : "", out);
    write_name(out, "process_name", rank, 0, process);
    free(process);
    for (const Mark *mark = marks; mark < marks + used && mark < marks + CAPACITY; mark++) {
        if (!named[mark->track]) {
            fputs(",\n", out);
            write_name(out, "thread_name", rank, mark->track, track_name(mark->track).text);
            named[mark->track] = true;
        }
        // Transfers overlap without nesting, which only asynchronous events may do.
        write_event(out, mark, rank, mark->kind == MARK_TRANSFER ? 'b' : 'X', mark->begin);
        if (mark->kind == MARK_TRANSFER)
            write_event(out, mark, rank, 'e', mark->end);
    }
    if (fclose(out) != 0)
        out_of_memory();
    return text;
}

static void append_marks(const char *text, void *stream)
{
    if (stream)
        fputs(text, stream);
}

void trace_write(const Exchange *exchange, const char *path, const char *host, Status *status)
{
    OutputFile file = {0};
    char *text = describe_marks(exchange->rank, host);
    if (used >= CAPACITY)
        ledger.dropped |= DROPPED_MARKS;
    free(marks);
    marks = NULL;
    if (exchange->rank == 0 && output_file_open(&file, path, false, status))
        fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", file.stream);
    exchange_texts(exchange, text, append_marks, file.stream);
    free(text);
    if (file.stream) {
        fputs("\n]}\n", file.stream);
        output_file_close(&file, status);
    }
}
