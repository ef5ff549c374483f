#include "app/job/signals.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "instrument/base/memory.h"
#include "instrument/machine/relay.h"

void signals_connect(const World *world)
{
    struct {
        uint64_t secret, network;
    } root = {0, relay_network()};
    if (world->size == 1)
        return;
    bool has_secret = world->rank > 0 || getentropy(&root.secret, sizeof root.secret) == 0;
    if (!all_true(has_secret, world->comm))
        return;
    all_broadcast(&root, sizeof root, 0, world->comm);
    RelayAddress own = relay_listen(world->rank, root.secret,
                                    all_true(root.network == relay_network(), world->comm));
    RelayAddress *peers = allocate((size_t)world->size, sizeof *peers);
    all_gather(&own, sizeof own, peers, world->comm);
    int count = world->rank == 0 ? world->size - 1 : 1;
    if (world->rank == 0)
        memmove(peers, peers + 1, (size_t)count * sizeof *peers);
    relay_set_peers(reallocate(peers, (size_t)count, sizeof *peers), count);
}
