#!/bin/sh
test_description="The library's level 3 products, solves and factorizations, against NumPy"
. "$(dirname "$0")/lib/harness.sh"

for seed in ${SEEDS:-1}; do
	for machine in "1 1" "2 1" "3 1" "4 2" "$((5 + seed % 2)) 3"; do
		test_expect_success "products on ranks and nodes $machine, seed $seed" 'under_python $machine routines library products $seed 30'
		test_expect_success "solves and factors on ranks and nodes $machine, seed $seed" 'under_python $machine routines library factors $seed 20'
		test_expect_success "eigenproblems on ranks and nodes $machine, seed $seed" 'under_python $machine routines library eigenproblems $seed 10'
		test_expect_success "QR, least squares and SVD on ranks and nodes $machine, seed $seed" 'under_python $machine routines library orthogonal $seed 10'
	done
done

test_expect_success "a limit on memory is kept, and a bad argument or a singular triangle changes nothing" '
	under_python 2 1 routines library limits 1 4
'

for machine in "1 1" "4 2"; do
	test_expect_success "on ranks and nodes $machine: inf stays in place, overlap is refused, and conditions are estimated" '
		under_python $machine routines library library_extremes 1 24
	'
done

test_expect_success MPICH "rates that a program gives change the plan" 'under_python 4 4 routines library rates 1 1'

test_expect_success CLUSTER,UNSANITIZED "on slow links, the ranks that hold a panel of LU factor it" '
	capture "$ROOT/tests/lib/cluster" 4 1 2000 env LD_PRELOAD="$YIELDING" "$PYTHON" "$ROOT/tests/oracle/routines.py" 4 library lu 1 10 &&
	grep "the panels took no message for each column" out
'

test_done
