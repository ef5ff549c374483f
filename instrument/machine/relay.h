// Passes a signal between ranks as a UDP datagram. MPI cannot carry it: only the main thread may
// call MPI, and that may be deep in a multiply or a file.
#ifndef INSTRUMENT_MACHINE_RELAY_H
#define INSTRUMENT_MACHINE_RELAY_H

#include <stdbool.h>
#include <stdint.h>

enum { RELAY_MOST_HOSTS = 8 };

// Plain data, for ranks to exchange. The port is 0 where no socket could be had.
typedef struct {
    uint64_t network;
    uint32_t hosts[RELAY_MOST_HOSTS];
    uint32_t port, rank;
} RelayAddress;

// Returns the descriptor to poll, or -1. Nothing reaches it before relay_listen.
int relay_open(void);
// The same for processes that share a loopback interface.
uint64_t relay_network(void);
// Datagrams without the job's `secret` are ignored.
RelayAddress relay_listen(int rank, uint64_t secret, bool loopback_only);
// Takes `peers` over, for the rest of the process's life.
void relay_set_peers(RelayAddress *peers, int count);

// Any thread may call these.
void relay_send(int signal_number);
// The signal that a peer has sent since the last call, or 0. It does not wait.
int relay_receive(void);

#endif
