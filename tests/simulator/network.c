// The model of the network: when a message leaves, when it arrives, and which receive it matches.
#include "tests/simulator/simulator.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double OVERHEAD = 0.2e-6, NODE_LATENCY = 0.4e-6, COPY_RATE = 8e9;
enum { EAGER = 16 << 10, PACKET = 32 << 10 };

static struct {
    Request *posted;
    Message *unexpected;
} boxes[MOST_RANKS];
static struct {
    double sends_until, receives_until;
} ports[MOST_RANKS];

void charge_copy(size_t bytes)
{
    self->clock += (double)bytes / COPY_RATE;
}

static bool is_local(const Message *message)
{
    return message->from / ranks_per_node == message->to / ranks_per_node;
}

static void data_arrives(void *subject, uint64_t number)
{
    Message *message = subject;
    message->arrived = true;
    if (message->receive)
        complete(message->receive, now);
}

// Each node has one port. Messages that share it take turns, a packet at a time.
static void packet_leaves(void *subject, uint64_t number)
{
    Message *message = subject;
    size_t bytes =
        message->bytes - message->sent < PACKET ? message->bytes - message->sent : PACKET;
    double seconds = (double)(bytes + 64) / link_rate,
           *out = &ports[message->from / ranks_per_node].sends_until,
           *in = &ports[message->to / ranks_per_node].receives_until, start = fmax(now, *out);
    *out = start + seconds;
    *in = fmax(*in, now + link_latency) + seconds;
    double arrival = fmax(*in, *out + link_latency);
    message->sent += bytes;
    if (message->sent < message->bytes) {
        schedule(fmax(*out, arrival - link_latency - 2 * seconds), packet_leaves, message);
        return;
    }
    if (message->send)
        complete(message->send, *out);
    schedule(arrival, data_arrives, message);
}

static void match(Message *message, Request *receive)
{
    double copy =
        is_local(message) || message->bytes <= EAGER ? (double)message->bytes / COPY_RATE : 0;
    message->receive = receive;
    receive->message = message;
    receive->copy_seconds = OVERHEAD + copy;
    if (is_local(message) && message->send)
        complete(message->send, now + copy + NODE_LATENCY);
    if (is_local(message) || message->arrived)
        complete(receive, now);
    else if (message->send)
        schedule(now + link_latency, packet_leaves, message);
}

static bool fits(const Message *message, uint64_t context, int source, int tag)
{
    return message->context == context && (source == MPI_ANY_SOURCE || source == message->source) &&
           (tag == MPI_ANY_TAG || tag == message->tag);
}

static void envelope_arrives(void *subject, uint64_t number)
{
    Message *message = subject, **last = &boxes[message->to].unexpected;
    for (Request **link = &boxes[message->to].posted, *receive; (receive = *link);
         link = &receive->next)
        if (fits(message, receive->context, receive->source, receive->tag)) {
            *link = receive->next;
            match(message, receive);
            return;
        }
    while (*last)
        last = &(*last)->next;
    *last = message;
    tell(message->to, now);
}

static void receive_is_posted(void *subject, uint64_t number)
{
    Request *receive = subject, **last = &boxes[receive->rank].posted;
    for (Message **link = &boxes[receive->rank].unexpected, *message; (message = *link);
         link = &message->next)
        if (fits(message, receive->context, receive->source, receive->tag)) {
            *link = message->next;
            match(message, receive);
            return;
        }
    while (*last)
        last = &(*last)->next;
    *last = receive;
}

void post_receive(Request *request)
{
    stop_spinning(), schedule(self->clock, receive_is_posted, request);
}

Request *send_message(Message *message)
{
    Request *request = calloc(1, sizeof *request);
    request->rank = self->rank;
    accounts[self->rank].messages++;
    accounts[self->rank].bytes += is_local(message) ? 0 : (double)message->bytes;
    self->clock += OVERHEAD;
    stop_spinning();
    if (message->bytes <= EAGER)
        charge_copy(message->bytes), request->done = true;
    else
        message->send = request;
    schedule(self->clock + (is_local(message) ? NODE_LATENCY : link_latency), envelope_arrives,
             message);
    if (!message->send && !is_local(message))
        schedule(self->clock, packet_leaves, message);
    return request;
}

Message *probe(uint64_t context, int source, int tag)
{
    Message *message = boxes[self->rank].unexpected;
    while (message && !fits(message, context, source, tag))
        message = message->next;
    return message;
}

void report_deadlock(void)
{
    for (int rank = 0; rank < ranks; rank++) {
        for (const Request *r = boxes[rank].posted; r; r = r->next)
            fprintf(stderr, "simulate: deadlock: rank %d waits for member %d, tag %d\n", rank,
                    r->source, r->tag);
        for (const Message *m = boxes[rank].unexpected; m; m = m->next)
            fprintf(stderr, "simulate: deadlock: rank %d left %zu bytes from member %d, tag %d\n",
                    rank, m->bytes, m->source, m->tag);
    }
}
