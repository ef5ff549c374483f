#!/bin/sh
test_description="Products, against NumPy"
. "$(dirname "$0")/lib/harness.sh"

# Outside test data, which may lie beside the project.
DATA=${GRIDMUL_TEST_DATA:-$ROOT/../shared}
[ -f "$DATA/gemm_cases.tsv" ] && [ -d "$DATA/matrices" ] && test_set_prereq DATA

test_expect_success "empty, tiny, ragged and large cases" 'oracle products listed'
test_expect_success "thin products" 'oracle products thin'

for seed in ${SEEDS:-1}; do
	test_expect_success "random cases, seed $seed" 'oracle products random $seed 25'
done

test_expect_success DATA "the cases that ScaLAPACK tests" 'oracle products table "$DATA/gemm_cases.tsv"'
test_expect_success DATA "public matrices" 'oracle products files "$DATA"/matrices/*.mtx "$DATA"/matrices/*.npy'

test_done
