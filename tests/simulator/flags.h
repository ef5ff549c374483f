// The simulated build includes this in every file, so that no rank or thread sees a change to
// shared memory before its time. The simulator takes the two calls over, and does not sleep in
// them.
#include <stdatomic.h>
#include <unistd.h>

#undef atomic_store_explicit
#define atomic_store_explicit(flag, value, order) (usleep(0), __atomic_store_n(flag, value, order))
#undef atomic_fetch_add_explicit
#define atomic_fetch_add_explicit(counter, value, order)                                           \
    (sleep(0), __atomic_fetch_add(counter, value, order))
