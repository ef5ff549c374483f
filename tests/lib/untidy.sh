# shellcheck shell=sh disable=SC2154 # the test sets $launcher and $libraries
# For the tests of programs that treat their grids carelessly. Sourced after scalapack.sh.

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
