// Which pairs of nodes are tested, and which of them are to blame. Pure.
#ifndef APP_NETWORK_LINK_SURVEY_H
#define APP_NETWORK_LINK_SURVEY_H

#include <stdbool.h>

// What was measured from a node to its partner in one round; 0 where it has none.
typedef struct {
    double bytes_per_second, latency_seconds;
} LinkFigures;

typedef struct {
    int nodes, rounds;
    LinkFigures *figures; // by round, then node
    LinkFigures usual;
} LinkSurvey;

// The rounds in which every node meets every other.
int survey_all_rounds(int nodes);
// Or -1, when the node sits the round out.
int survey_partner(const LinkSurvey *survey, int round, int node);
LinkFigures *survey_figures(const LinkSurvey *survey, int round, int node);

// Sets `usual`.
void survey_settle(LinkSurvey *survey);
bool survey_link_is_slow(const LinkSurvey *survey, int round, int node);
// When most of its links are slow, in either direction.
bool survey_node_is_slow(const LinkSurvey *survey, int node);

#endif
