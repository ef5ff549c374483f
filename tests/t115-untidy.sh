#!/bin/sh
test_description="Programs that treat their grids carelessly"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"
. "$ROOT/tests/lib/untidy.sh"

launcher=$MPIEXEC libraries=$BUILD
test_expect_success SCALAPACK "511 grids that are never freed share a workspace and a communicator" '
	compile "$MPICC" untidy -o untidy -lscalapack-$FLAVOUR && same_as_alone 2 hoard
'
untidy_programs SCALAPACK "$FLAVOUR"

test_expect_success SCALAPACK "when GRIDMUL_PGEMM differs between ranks that take part, one says so and ScaLAPACK runs" '
	set -- env LD_PRELOAD="$BUILD/libgridmul-pgemm.so" &&
	capture "$MPIEXEC" -n 1 "$@" ./untidy gather : -n 1 "$@" GRIDMUL_PGEMM=auto GRIDMUL_PGEMM_VERIFY=on ./untidy gather &&
	test "$(grep -c "differs between ranks" err)" = 1 && holds ".handled == 0"
'

# A rank that is only slow looks the same as one that lacks the drop-in, until it arrives.
test_expect_success SCALAPACK "when a rank stays away from the first call, one message names the cause, and the job can go on" '
	touch go && capture "$MPIEXEC" -n 4 env LD_PRELOAD="$YIELDING" ./untidy slow_rank && mv out expected && rm go err &&
	{ { eventually grep -qs "only some ranks have the drop-in" err; sleep 2; touch go; } & } &&
	capture "$MPIEXEC" -n 4 env LD_PRELOAD="$YIELDING $BUILD/libgridmul-pgemm.so" ./untidy slow_rank && wait &&
	test_cmp expected out && test "$(grep -c "only some ranks have the drop-in" err)" = 1 && holds ".handled == 1"
'

test_done
