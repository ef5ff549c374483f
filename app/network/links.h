// Tests the links between nodes, many pairs at once.
#ifndef APP_NETWORK_LINKS_H
#define APP_NETWORK_LINKS_H

#include "app/job/job.h"

// Collective. Gives each node up to `most_rounds` partners, and each direction about `seconds`.
// Adds `links`, `slow_nodes`, `slow_links` and `link_test` to the root's record.
void links_test(Job *job, int most_rounds, double seconds);

#endif
