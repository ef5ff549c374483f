#!/bin/sh
test_description="The drop-in beside ScaLAPACK alone and LAPACK, on entries of every size"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"

# A message can land in the middle of a line that the other rank prints.
error_messages() {
	grep -oh "{[ 0-9,]*}: *On entry to [A-Z]* parameter number *[0-9]*" out err | sort
}

# Usage: no_worse_than_alone RANKS NODES KIND small|large SEED COUNT
no_worse_than_alone() {
	ranks=$1 nodes=$2 && shift 2 && rm -f r.json &&
		under_python "$ranks" "$nodes" differential alone "$@" && { error_messages >errors_alone; } &&
		PRELOADED=$BUILD/libgridmul-pgemm.so under_python "$ranks" "$nodes" differential drop-in "$@"
}

for seed in ${SEEDS:-1}; do
	for machine in "$((1 + seed % 2)) 1" "4 2"; do
		test_expect_success SCALAPACK "eigenproblems on ranks and nodes $machine, seed $seed" '
			no_worse_than_alone $machine eigen small $seed 50 && ran "(sy|he)evd" "(sy|he)ev[xr]" "(sy|he)gvx"
		'
		test_expect_success SCALAPACK "solves, inverses and pivots on ranks and nodes $machine, seed $seed" '
			no_worse_than_alone $machine solves small $seed 100 && ran getrf potrf trsm trmm trtri lauum
		'
		test_expect_success SCALAPACK "inf, NaN and aliased arguments on ranks and nodes $machine, seed $seed" '
			no_worse_than_alone $machine hazards small $seed 100 && ran gemm &&
			holds "[.shapes[].reason] | any(. == \"the output overlaps an input\") and any(. == \"a matrix holds inf or NaN\")"
		'
	done
	test_expect_success SCALAPACK "an invalid call gets ScaLAPACK's info, and its message once, seed $seed" '
		no_worse_than_alone 2 1 invalid small $seed 60 && test -s errors_alone && error_messages | test_cmp errors_alone -
	'
	test_expect_success SCALAPACK "with default settings, above the thresholds, seed $seed" '
		(unset GRIDMUL_PGEMM && no_worse_than_alone 2 1 eigen large $seed 5 && ran "(sy|he)(ev|gv)" &&
			no_worse_than_alone 2 1 solves large $seed 10 && ran "(ge|po)trf" && no_worse_than_alone 2 1 hazards large $seed 12)
	'
done

test_expect_success SCALAPACK "subnormal couplings, a penalty on the diagonal, hard merges and subnormal divisors" '
	against_numpy 2 1 drop_in_extremes 1 1 && handled heevd syev stedc trsm
'

test_done
