#!/bin/sh
test_description="Pure functions"
. "$(dirname "$0")/lib/harness.sh"

for unit in axes layouts cached-plans decimals extensions buckets ticks odd-nodes tournaments slow-links sockets missing-stalls; do
	test_expect_success "$unit" 'capture "$BUILD/tests/units" $unit'
done

test_expect_success AVX2 "the kernel is the widest that can run" 'capture "$BUILD/tests/units" kernels'

test_done
