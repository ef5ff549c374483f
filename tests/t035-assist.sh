#!/bin/sh
test_description="Ranks that take over work from slower ones on their node"
. "$(dirname "$0")/lib/harness.sh"

# Rank 1 has no rows, so it can only assist.
LOPSIDED="--matrix.m=2000 --matrix.n=1500 --matrix.k=500 --grid.rows=2 --grid.block=2000 --grid.kblock=250
	--grid.threads=1 --run.sequential=off --output.json=r.json"
export LOPSIDED

# Containers and ptrace rules can forbid it.
sized 2 64 64 64 --summa.assist=on >/dev/null && ! grep -q "does not let" err && test_set_prereq COPYING

test_expect_success COPYING "assisted products match NumPy, with the bits of unassisted ones" '
	oracle products assisted "${SEED:-1}" "${CASES:-8}"
'

test_expect_success COPYING,TWO_CORES "the help is reported, and the poor grid is still blamed" '
	on 2 $LOPSIDED --run.repeat=3 --summa.assist=on &&
	grep "^Assisted: " out && grep "^Local gemm: .* product, .*% of it by other ranks" out &&
	holds ".multiply.assisted > 0 and .multiply.assisted < 1 and .summary.cause == \"uneven_work\"" &&
	holds ".phases.multiply | .min < 0.8 * .max" &&
	holds "any(.profile.events[]; .call == \"assist_while_waiting\")"
'

test_expect_success COPYING,TWO_CORES "blocks for a large L2 cache are taken over too" '
	capture "$MPIEXEC" -n 2 env HWLOC_SYNTHETIC="pack:1 l2:2(size=8MB) l1d:1(size=32KB) core:1 pu:1" \
		"$GRIDMUL" $LOPSIDED --matrix.m=6000 --grid.block=6000 --summa.assist=on --grid.bind=off &&
	holds ".multiply.assisted > 0"
'

test_expect_success "auto is off with MPI as the transport, BLIS as the kernel, or no memory to spare" '
	alone plan $LOPSIDED --ranks=2 && holds ".config.summa.assist == \"on\"" &&
	for option in --summa.transport=mpi --summa.kernel=blis --ranks-per-node=1; do
		alone plan $LOPSIDED --ranks=2 $option && holds ".config.summa.assist == \"off\"" || return 1
	done &&
	alone plan $LOPSIDED --ranks=2 --summa.assist=off && needed=$(jq .plan.node_memory_bytes r.json) &&
	alone plan $LOPSIDED --ranks=2 --run.memory=$needed && holds ".config.summa.assist == \"off\" and .plan.fits"
'

test_expect_success "where copying is forbidden the run goes on, with a warning if it was asked for" '
	faulty "copy 1 1" 2 $LOPSIDED && ! grep summa.assist err && grep "^Assisted: no, since the system" out &&
	holds ".config.summa.assist == \"off\" and .multiply.assisted == null and .verify.status == \"passed\"" &&
	faulty "copy 1 1" 2 $LOPSIDED --summa.assist=on && test "$(grep -c "summa.assist = off is used" err)" = 1
'

test_expect_success COPYING "a copy that fails later ends the run, and no result is written" '
	refused 1 "summa.assist = off" faulty "copy 1 3" 2 $LOPSIDED --summa.assist=on --run.repeat=5 \
		--run.verify=off --output.c=lost.npy &&
	test ! -e lost.npy
'

test_expect_success AVX2 "ranks with different kernels do not assist each other" '
	capture "$MPIEXEC" -n 1 env BLIS_ARCH_TYPE=haswell "$GRIDMUL" $LOPSIDED --summa.assist=on : \
		-n 1 env BLIS_ARCH_TYPE=generic "$GRIDMUL" $LOPSIDED --summa.assist=on &&
	grep "differ in their kernels" err && holds ".verify.status == \"passed\""
'

test_done
