#include "app/network/link_survey.h"

#include <stdint.h>
#include <stdlib.h>

#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"

static const double SLOW_SHARE = 0.7, LATE_FACTOR = 5, LATE_SECONDS = 2e-5;

int survey_all_rounds(int nodes)
{
    return nodes - 1 + nodes % 2;
}

// In round r of a tournament, those whose numbers add up to r meet. A sample spreads its rounds
// evenly, so that partners are both near and far.
int survey_partner(const LinkSurvey *survey, int round, int node)
{
    int circle = survey_all_rounds(survey->nodes);
    int64_t sum = (int64_t)round * circle / survey->rounds;
    int partner = (int)((sum + circle - node) % circle);
    // With an even number, the last meets the one that would meet itself.
    if (node == circle)
        return (int)(sum * (circle + 1) / 2 % circle);
    return partner != node ? partner : circle < survey->nodes ? circle : -1;
}

LinkFigures *survey_figures(const LinkSurvey *survey, int round, int node)
{
    return &survey->figures[(size_t)round * (size_t)survey->nodes + (size_t)node];
}

// The median over nodes of their better links, which a few bad nodes do not move even among three.
void survey_settle(LinkSurvey *survey)
{
    size_t nodes = (size_t)survey->nodes, most = 2 * (size_t)survey->rounds, measured = 0;
    double *rates = allocate(2 * (nodes + most), sizeof *rates), *latencies = rates + nodes;
    double *own_rates = latencies + nodes, *own_latencies = own_rates + most;
    for (int node = 0; node < survey->nodes; node++) {
        size_t count = 0;
        for (int round = 0; round < survey->rounds; round++) {
            int ends[] = {node, survey_partner(survey, round, node)};
            for (int end = 0; end < 2 && ends[1] >= 0; end++) {
                own_rates[count] = survey_figures(survey, round, ends[end])->bytes_per_second;
                own_latencies[count++] = survey_figures(survey, round, ends[end])->latency_seconds;
            }
        }
        sort_figures(own_rates, count);
        sort_figures(own_latencies, count);
        rates[measured] = quantile_of_sorted(own_rates, count, 0.75);
        latencies[measured] = quantile_of_sorted(own_latencies, count, 0.25);
        measured += count > 0;
    }
    sort_figures(rates, measured);
    sort_figures(latencies, measured);
    survey->usual = (LinkFigures){quantile_of_sorted(rates, measured, 0.5),
                                  quantile_of_sorted(latencies, measured, 0.5)};
    free(rates);
}

bool survey_link_is_slow(const LinkSurvey *survey, int round, int node)
{
    const LinkFigures *link = survey_figures(survey, round, node), *usual = &survey->usual;
    return link->bytes_per_second > 0 &&
           (link->bytes_per_second < SLOW_SHARE * usual->bytes_per_second ||
            link->latency_seconds > LATE_FACTOR * usual->latency_seconds + LATE_SECONDS);
}

bool survey_node_is_slow(const LinkSurvey *survey, int node)
{
    int partners = 0, slow_out = 0, slow_in = 0;
    for (int round = 0; round < survey->rounds; round++) {
        int partner = survey_partner(survey, round, node);
        partners += partner >= 0;
        slow_out += partner >= 0 && survey_link_is_slow(survey, round, node);
        slow_in += partner >= 0 && survey_link_is_slow(survey, round, partner);
    }
    return partners > 1 && (2 * slow_out > partners || 2 * slow_in > partners);
}
