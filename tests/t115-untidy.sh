#!/bin/sh
test_description="Programs that treat their grids carelessly, on every MPI that is installed"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"

export MPICH_CC="${MPICH_CC:-cc}"

# Usage: same_as_alone RANKS CASE...; with $launcher, $libraries and ./untidy
same_as_alone() {
	ranks=$1 && shift && rm -f r.json &&
		capture "$launcher" -n "$ranks" env LD_PRELOAD="$YIELDING" ./untidy "$@" && grep ^checksum out >expected &&
		capture "$launcher" -n "$ranks" env LD_PRELOAD="$YIELDING $libraries/libgridmul-pgemm.so" ./untidy "$@" &&
		grep ^checksum out | test_cmp expected - && test_must_be_empty err && holds ".handled > 0 and .forwarded == 0"
}

# Usage: untidy_programs NEEDS NAME
untidy_programs() {
	test_expect_success "$1" "$2: grids are freed in any order, by one rank only, or with a send pending" '
		same_as_alone 2 orders && same_as_alone 2 gather && same_as_alone 2 pending
	'
	for seed in ${SEEDS:-1}; do
		test_expect_success "$1" "$2: grids are made, used and freed at random, seed $seed" 'same_as_alone $((3 + seed % 2)) random $seed'
	done
}

# Usage: build_on COMPILER LAUNCHER NAME SCALAPACK...
build_on() {
	compiler=$1 launcher=$2 libraries=$BUILD/on-$3 && shift 3 &&
		env -u CFLAGS make -j2 -C "$ROOT" BUILD="$libraries" MPICC="$compiler" CFLAGS=-O0 \
			"$libraries/libgridmul-pgemm.so" "$libraries/tests/guest" "$libraries/tests/hardship" \
			"$libraries/tests/failing_mpi" >/dev/null &&
		compile "$compiler" untidy -o untidy "$@"
}

# Usage: library_as_a_guest NEEDS NAME CASE...
library_as_a_guest() {
	needs=$1 name=$2 && shift 2 && cases=$*
	test_expect_success "$needs" "$name: the library refuses bad arguments, and copes with failing MPI calls and $cases" '
		capture "$launcher" -n 2 "$libraries/tests/failing_mpi" 2 1 mpi gemm trsm potrf &&
		capture "$launcher" -n 4 env LD_PRELOAD="$YIELDING" "$libraries/tests/guest" errors &&
		for case in $cases; do capture "$launcher" -n 2 "$libraries/tests/hardship" $case || return 1; done
	'
}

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

test_expect_success SCALAPACK,OTHER_MPI "it builds on $OTHER" 'build_on mpicc.$OTHER mpiexec.$OTHER $OTHER -lscalapack-$OTHER'
untidy_programs SCALAPACK,OTHER_MPI "$OTHER"
library_as_a_guest SCALAPACK,OTHER_MPI "$OTHER" endings

export LDFLAGS="-Wl,-rpath,$MPICH5/lib"
test_expect_success MPICH5 "it builds on MPICH 5" 'build_on "$MPICH5/bin/mpicc" "$MPICH5/bin/mpiexec" mpich5 "$LDFLAGS" -lscalapack'
untidy_programs MPICH5 "MPICH 5"
library_as_a_guest MPICH5 "MPICH 5" endings sessions communicators

test_done
