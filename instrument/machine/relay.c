#include "instrument/machine/relay.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "instrument/machine/host.h"
#include "instrument/region.h"

typedef struct {
    uint64_t secret;
    uint32_t to_rank, signal_number;
} Datagram;

static int descriptor = -1;
static RelayAddress own, *known_peers;
static uint64_t job_secret;
// The watchdog reads the rest only once this is above 0.
static atomic_int peer_count;

int relay_open(void)
{
    return descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

uint64_t relay_network(void)
{
    struct stat space;
    return key_mix(machine_identity(), stat("/proc/self/ns/net", &space) == 0 ? space.st_ino : 0);
}

static void list_hosts(RelayAddress *address)
{
    struct ifaddrs *all;
    int count = 0;
    if (getifaddrs(&all) != 0)
        return;
    for (const struct ifaddrs *one = all; one && count < RELAY_MOST_HOSTS; one = one->ifa_next)
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET &&
            (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
            address->hosts[count++] = ((const struct sockaddr_in *)one->ifa_addr)->sin_addr.s_addr;
    freeifaddrs(all);
}

RelayAddress relay_listen(int rank, uint64_t secret, bool loopback_only)
{
    struct sockaddr_in place = {.sin_family = AF_INET,
                                .sin_addr = {htonl(loopback_only ? INADDR_LOOPBACK : INADDR_ANY)}};
    socklen_t size = sizeof place;
    job_secret = secret;
    own = (RelayAddress){.network = relay_network(), .rank = (uint32_t)rank};
    if (bind(descriptor, (struct sockaddr *)&place, size) == 0 &&
        getsockname(descriptor, (struct sockaddr *)&place, &size) == 0)
        own.port = place.sin_port;
    if (!loopback_only)
        list_hosts(&own);
    return own;
}

void relay_set_peers(RelayAddress *peers, int count)
{
    known_peers = peers;
    peer_count = count;
}

static void send_to(const RelayAddress *peer, uint32_t host, int signal_number)
{
    Datagram datagram = {job_secret, peer->rank, (uint32_t)signal_number};
    struct sockaddr_in place = {
        .sin_family = AF_INET, .sin_port = (in_port_t)peer->port, .sin_addr = {host}};
    if (peer->port != 0 && host != 0)
        sendto(descriptor, &datagram, sizeof datagram, 0, (struct sockaddr *)&place, sizeof place);
}

// Which of another node's addresses can be reached is not known, so each gets the datagram.
void relay_send(int signal_number)
{
    for (int i = 0; i < peer_count; i++) {
        const RelayAddress *peer = &known_peers[i];
        if (peer->network == own.network)
            send_to(peer, htonl(INADDR_LOOPBACK), signal_number);
        else
            for (int host = 0; host < RELAY_MOST_HOSTS; host++)
                send_to(peer, peer->hosts[host], signal_number);
    }
}

int relay_receive(void)
{
    Datagram datagram;
    int signal_number = 0;
    for (ssize_t size;
         (size = recv(descriptor, &datagram, sizeof datagram, MSG_TRUNC | MSG_DONTWAIT)) >= 0;)
        if (size == sizeof datagram && peer_count > 0 && datagram.secret == job_secret &&
            datagram.to_rank == own.rank)
            signal_number = (int)datagram.signal_number;
    return signal_number;
}
