// Ranks by name. The charts average neighbours past 64 ranks, which hides a slow one.
#include "instrument/html/sections.h"

#include "instrument/base/statistics.h"
#include "instrument/record/shares.h"
#include "instrument/record/views.h"

enum { MOST_RANKS = 128 };

double rank_cpu_seconds(const json_t *rank)
{
    return get_figure(rank, "counters.user_cpu_seconds") +
           get_figure(rank, "counters.system_cpu_seconds");
}

// The slowest rank computes longest. Lifetimes do not tell, since the others wait for it in MPI.
static json_t *slowest_first(const json_t *record)
{
    json_t *rows = json_array();
    FOR_EACH (rank, get(record, "profile.ranks")) {
        json_t *row = append_object(rows);
        const json_t *judged = judged_times(record, rank);
        json_object_update(row, rank);
        put_figure(row, "computing", get_figure(judged, "computation_seconds"));
        put_figure(row, "in_mpi", get_figure(judged, "mpi_seconds"));
        put_figure(row, "waiting", get_figure(judged, "mpi_imbalance_seconds"));
        put_figure(row, "cpu_seconds", rank_cpu_seconds(rank));
    }
    sort_by_figure(rows, "computing", true);
    return rows;
}

void html_slowest_rank(FILE *out, const json_t *record)
{
    json_t *rows = slowest_first(record), *slowest = json_array_get(rows, 0);
    Tally computing = tally_of(rows, "computing");
    long long repetitions = get_count(record, "multiply.repetitions");
    Label during = repetitions > 1 ? label(", summed over the %lld repetitions", repetitions)
                                   : label(" during the %.16s", record_work(record));
    if (computing.count > 1 && computing.max > 0)
        html_element(
            out, "p",
            "The slowest is rank %lld on %s: it spends %s outside MPI%s, %.2f times the mean.",
            (long long)get_count(slowest, "rank"), get_text(slowest, "host"),
            label_seconds(computing.max).text,
            get_text(record, "profile.focus")[0] ? during.text : "",
            computing.max / tally_mean(&computing));
    json_decref(rows);
}

void html_rank_table(FILE *out, const json_t *record)
{
    bool focused = get_text(record, "profile.focus")[0];
    Label computing = label("Computing in %.24s", record_focus(record).text),
          in_mpi = label("MPI in %.24s", record_focus(record).text);
    const Field columns[] = {{"Rank", "rank", AS_WHOLE},
                             {"Host", "host", AS_TEXT},
                             {focused ? computing.text : "Computing", "computing", AS_SECONDS},
                             {focused ? in_mpi.text : "MPI", "in_mpi", AS_SECONDS},
                             {"Of that, waiting", "waiting", AS_SECONDS},
                             {"Wall time", "wall_seconds", AS_SECONDS},
                             {"CPU time", "cpu_seconds", AS_SECONDS},
                             {"Peak memory", "peak_memory_bytes", AS_BYTES}};
    json_t *rows = slowest_first(record);
    if (json_array_size(rows) > 0)
        html_table(out,
                   json_is_number(get(json_array_get(rows, 0), "computing"))
                       ? "Ranks, slowest first"
                       : "Ranks",
                   rows, columns, COUNT_OF(columns), MOST_RANKS);
    json_decref(rows);
}
