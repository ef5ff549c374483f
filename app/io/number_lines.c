#include "app/io/number_lines.h"

#include <stdlib.h>
#include <string.h>

#include "app/io/decimal.h"
#include "comm/task/toolkit.h"
#include "instrument/base/memory.h"

typedef struct {
    NumberLines *parsed;
    const char *text;
    int64_t length;
    int per_line;
} Parsing;

// Where the first line that starts at or after `offset` does.
static int64_t line_start(const Parsing *job, int64_t offset)
{
    if (offset == 0)
        return 0;
    return (const char *)memchr(job->text + offset - 1, '\n', (size_t)(job->length - offset + 1)) +
           1 - job->text;
}

// Two thirds of a coordinate file's numbers are short indices, which need no general parser.
static const char *take_number(const char *text, double *value)
{
    enum { INDEX_DIGITS = 9 };
    int index = 0, length = 0;
    for (; length < INDEX_DIGITS && text[length] >= '0' && text[length] <= '9'; length++)
        index = index * 10 + (text[length] - '0');
    if (text[length] != ' ')
        return decimal_parse(text, value);
    *value = index;
    return text + length;
}

static NumberRun parse_run(const char *text, const char *end, int per_line, double *numbers)
{
    NumberRun run = {.numbers = numbers};
    for (int64_t line_first = 0; text < end; text++) {
        if ((unsigned char)*text > ' ' && !(text = take_number(text, &numbers[run.count++])))
            return run;
        if (*text == '\n') {
            if (per_line > 0 && run.count != line_first && run.count != line_first + per_line)
                return run;
            line_first = run.count;
            run.lines++;
        } else if (*text != ' ' && *text != '\t' && !(*text == '\r' && text[1] == '\n')) {
            return run;
        }
    }
    run.plain = true;
    return run;
}

static void parse_share(void *context, int thread, int threads)
{
    const Parsing *job = context;
    threads = (int)min64(threads, MOST_PARSING_THREADS);
    if (thread >= threads)
        return;
    int64_t first = line_start(job, split_start(job->length, threads, thread));
    int64_t end = line_start(job, split_start(job->length, threads, thread + 1));
    // A number and what ends it take two bytes or more.
    job->parsed->runs[thread] = parse_run(job->text + first, job->text + end, job->per_line,
                                          job->parsed->storage + first / 2);
}

bool number_lines_parse(NumberLines *parsed, const char *text, int64_t length, int per_line,
                        int threads)
{
    if (parsed->capacity <= length / 2) {
        parsed->capacity = length / 2 + 1;
        parsed->storage = reallocate(parsed->storage, (size_t)parsed->capacity, sizeof(double));
    }
    for (int index = 0; index < MOST_PARSING_THREADS; index++)
        parsed->runs[index] = (NumberRun){.plain = true};
    team_run("parse", team_size_for(length, threads), parse_share,
             &(Parsing){parsed, text, length, per_line});
    parsed->count = parsed->lines = 0;
    for (const NumberRun *run = parsed->runs; run < parsed->runs + MOST_PARSING_THREADS; run++) {
        if (!run->plain)
            return false;
        parsed->count += run->count;
        parsed->lines += run->lines;
    }
    return true;
}

void number_lines_free(NumberLines *parsed)
{
    free(parsed->storage);
    *parsed = (NumberLines){0};
}
