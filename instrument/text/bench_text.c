// The layout of the Intel MPI Benchmarks, so that parsers of those read it. What gridmul adds
// stands in comment lines.
#include "instrument/text/bench_text.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/views.h"
#include "instrument/text/text_report.h"

#define RULE "#----------------------------------------------------------------"

void print_bench_header(FILE *out, const json_t *record)
{
    static const char *const FACTS[][2] = {{"Date", "date"},
                                           {"Machine", "architecture"},
                                           {"System", "system"},
                                           {"Release", "kernel_release"},
                                           {"Version", "kernel_version"},
                                           {"MPI Version", "mpi_version"},
                                           {"MPI Library", "mpi_library"}};
    const json_t *machine = get(record, "machine");
    char command[2048] = "";
    FOR_EACH (word, get(record, "command"))
        text_append(command, sizeof command, " %s", text_of(word));
    fputs(RULE "\n", out);
    print_line(out, "#    gridmul bench %s, MPI-1 part", get_text(machine, "gridmul_version"));
    fputs(RULE "\n", out);
    for (int i = 0; i < COUNT_OF(FACTS); i++)
        print_line(out, "# %-22s: %s", FACTS[i][0], get_text(machine, FACTS[i][1]));
    fputs("# MPI Thread Environment: MPI_THREAD_FUNNELED\n\n\n# Calling sequence was:\n\n", out);
    print_line(out, "#%s", command);
    if (get_text(record, "config.bench.sizes")[0])
        print_line(out, "# Message lengths were user defined");
    else
        fprintf(out,
                "\n# Minimum message length in bytes:   %lld\n# Maximum message length in bytes:   "
                "%lld\n#\n",
                (long long)get_count(record, "config.bench.min_bytes"),
                (long long)get_count(record, "config.bench.max_bytes"));
    fputs("# MPI_Datatype                   :   MPI_BYTE\n"
          "# MPI_Datatype for reductions    :   MPI_FLOAT\n"
          "# MPI_Op                         :   MPI_SUM\n#\n#\n\n# List of Benchmarks to run:\n\n",
          out);
    FOR_EACH (name, get(record, "selected"))
        print_line(out, "# %s", text_of(name));
}

typedef enum { TIMES, TIMES_AND_RATE, ONE_TIME_AND_RATE, RATES } Columns;

static Columns columns_of(const json_t *table)
{
    if (text_is(table, "name", "Uniband") || text_is(table, "name", "Biband"))
        return RATES;
    if (text_is(table, "name", "PingPong") || text_is(table, "name", "PingPing"))
        return get_count(table, "groups") > 1 ? TIMES_AND_RATE : ONE_TIME_AND_RATE;
    return text_is(table, "name", "Sendrecv") || text_is(table, "name", "Exchange") ? TIMES_AND_RATE
                                                                                    : TIMES;
}

void print_bench_heading(FILE *out, const json_t *record, const json_t *table)
{
    static const char *const TITLES[] = {"  t_min[usec]  t_max[usec]  t_avg[usec]",
                                         "  t_min[usec]  t_max[usec]  t_avg[usec]   Mbytes/sec",
                                         "      t[usec]   Mbytes/sec",
                                         "   Mbytes/sec      Msg/sec"};
    long long ranks = get_count(table, "ranks"), groups = get_count(table, "groups");
    double spare = get_figure(record, "machine.ranks") - (double)ranks * fmax(1, (double)groups);
    fputs("\n" RULE "\n", out);
    print_line(out, "# Benchmarking %s%s ", groups > 1 ? "Multi-" : "", get_text(table, "name"));
    if (groups > 1)
        print_line(out, "# ( %lld groups of %lld processes each running simultaneous ) ", groups,
                   ranks);
    else
        print_line(out, "# #processes = %lld ", ranks);
    if (spare > 0)
        print_line(out, "# ( %.0f additional process%s waiting in MPI_Barrier)", spare,
                   spare > 1 ? "es" : "");
    fputs(RULE "\n", out);
    if (!text_is(table, "name", "Barrier"))
        fprintf(out, "%13s", "#bytes");
    fprintf(out, "%13s%s\n", "#repetitions", TITLES[columns_of(table)]);
}

void print_bench_row(FILE *out, const json_t *table, const json_t *row)
{
    Columns columns = columns_of(table);
    if (!text_is(table, "name", "Barrier"))
        fprintf(out, "%13.0f", get_figure(row, "bytes"));
    fprintf(out, "%13.0f", get_figure(row, "repetitions"));
    if (columns == ONE_TIME_AND_RATE)
        fprintf(out, " %12.2f", 1e6 * get_figure(row, "max_seconds"));
    else if (columns != RATES)
        fprintf(out, " %12.2f %12.2f %12.2f", 1e6 * get_figure(row, "min_seconds"),
                1e6 * get_figure(row, "max_seconds"), 1e6 * get_figure(row, "mean_seconds"));
    if (columns != TIMES)
        fprintf(out, " %12.2f", get_figure(row, "megabytes_per_second"));
    if (columns == RATES)
        fprintf(out, " %12.0f", get_figure(row, "messages_per_second"));
    fputc('\n', out);
}

static void print_link_matrix(FILE *out, const json_t *record)
{
    enum { MOST_NODES = 16 };
    int64_t nodes = get_count(record, "link_test.nodes"), row = -1, column = 0;
    if (nodes < 2 || nodes > MOST_NODES)
        return;
    json_t *links = json_copy(get(record, "links"));
    sort_by_figure(links, "to", false);
    sort_by_figure(links, "from", false);
    fputs("# Mbytes/sec from each node's first rank (rows) to the others' (columns)", out);
    FOR_EACH (link, links) {
        if (get_count(link, "from") != row) {
            fprintf(out, "\n# %6lld:", (long long)get_count(link, "from_rank"));
            row = get_count(link, "from");
            column = 0;
        }
        for (; column < get_count(link, "to") && column < nodes; column++)
            fprintf(out, " %8s ", "-");
        fprintf(out, " %8.1f%c", get_figure(link, "bytes_per_second") / 1e6,
                json_is_true(get(link, "slow")) ? '*' : ' ');
        column++;
    }
    fputc('\n', out);
    json_decref(links);
}

static void print_links(FILE *out, const json_t *record)
{
    json_t *findings = view_link_findings(record);
    print_link_matrix(out, record);
    FOR_EACH (finding, findings)
        print_line(out, "# Links: %s", text_of(finding));
    json_decref(findings);
}

static Label rate_of(const json_t *link, const char *key)
{
    double rate = get_figure(link, key);
    return label("%.20s%s", label_bytes(rate).text, rate > 0 ? "/s" : "");
}

static void print_link(FILE *out, const char *title, const json_t *link)
{
    if (!json_is_object(link))
        print_line(out, "# %s: unavailable, since this job has no such pair of ranks", title);
    else
        print_line(out, "# %s: latency %s, bandwidth %s; %s each way when both send", title,
                   label_seconds(get_figure(link, "latency_seconds")).text,
                   rate_of(link, "bytes_per_second").text,
                   rate_of(link, "exchange_bytes_per_second").text);
}

static BenchHeadline headline_of(const json_t *record, const char *name)
{
    BenchHeadline headline = {name, NULL, NULL};
    FOR_EACH (table, get(record, "benchmarks"))
        FOR_EACH (row, text_is(table, "name", name) ? get(table, "rows") : NULL) {
            if (!(get_figure(row, "bytes") >= get_figure(headline.shortest, "bytes")))
                headline.shortest = row;
            if (get_figure(row, "megabytes_per_second") >
                fmax(0, get_figure(headline.peak, "megabytes_per_second")))
                headline.peak = row;
        }
    return headline;
}

BenchHeadline bench_headline(const json_t *record)
{
    BenchHeadline headline = headline_of(record, "PingPong");
    FOR_EACH (table, get(record, "benchmarks"))
        if (!headline.peak)
            headline = headline_of(record, get_text(table, "name"));
    return headline.peak ? headline : (BenchHeadline){0};
}

const char *bench_outcome(const json_t *record)
{
    size_t measured = json_array_size(get(record, "links"));
    FOR_EACH (table, get(record, "benchmarks"))
        measured += json_array_size(get(table, "rows"));
    return measured > 0 ? "Payloads were checked, and all were right."
                        : "There was nothing to measure with these sizes and ranks.";
}

static void print_headline(FILE *out, const json_t *record)
{
    BenchHeadline headline = bench_headline(record);
    if (headline.name)
        print_line(out, "# %s: %s at %.0f bytes, and a peak of %s/s at %.0f bytes", headline.name,
                   label_seconds(get_figure(headline.shortest, "max_seconds")).text,
                   get_figure(headline.shortest, "bytes"),
                   label_bytes(1e6 * get_figure(headline.peak, "megabytes_per_second")).text,
                   get_figure(headline.peak, "bytes"));
}

void print_bench_findings(FILE *out, const json_t *record)
{
    const json_t *overlap = get(record, "overlap");
    if (!json_is_true(get(record, "complete"))) {
        fputs("\n# The benchmark ended early.\n", out);
        return;
    }
    fprintf(out, "\n" RULE "\n# %s\n", bench_outcome(record));
    print_headline(out, record);
    if (json_is_object(overlap))
        print_line(
            out,
            "# Overlap of a nonblocking allgather of %.0f bytes with work: %s, or %s with polling",
            get_figure(overlap, "bytes"),
            label_percent(get_figure(overlap, "without_polling")).text,
            label_percent(get_figure(overlap, "with_polling")).text);
    if (get(record, "link_test"))
        print_links(out, record);
    if (json_is_object(get(record, "fit"))) {
        fputs("# Fitted for gridmul plan, as " FIT_METHOD ":\n", out);
        print_link(out, "Within a node", get(record, "fit.within_node"));
        print_link(out, "Between nodes", get(record, "fit.between_nodes"));
        print_line(out, "# Kernel: %s GFlop/s a thread, on the slowest rank",
                   label_number(get_figure(record, "fit.kernel_gflops"), 3).text);
    }
    fputs(RULE "\n\n\n# All processes entering MPI_Finalize\n\n", out);
}
