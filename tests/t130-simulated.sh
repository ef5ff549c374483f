#!/bin/sh
test_description="Every routine on many simulated ranks, beside ScaLAPACK"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"

if ! test_have_prereq SCALAPACK,MPICH,UNSANITIZED || [ "$(uname -m)" != x86_64 ]; then
	skip_all="the simulator needs x86-64, and Debian's MPICH and ScaLAPACK"
	test_done
fi

# This build is quick to make, and the benchmarks' is left alone.
BUILD=$BUILD/unoptimised
SIMULATED=$BUILD/simulated
ROUTINES="gemm:330 syrk:330 syr2k:330 symm:330 trmm:330 trsm:330 trsm_r:330 potrf:330 potrf_u:330 getrf:330 trtri:330 lauum:330 sygst:330 tran:330
	gemr2d:330 sytrd:70 stedc:200 ormtr:70 syevd:200 syevx:200:40 sygvx:140:0 geqrf:400:150 gels:400:150 gesvd:200:70"
unset GRIDMUL_PGEMM_REPORT

# Usage: simulate NODES RANKS_PER_NODE THREADS [--preload LIBRARY] PROGRAM ARGUMENT...
simulate() {
	simulate_machine="--nodes $1 --ranks-per-node $2 --threads $3"
	shift 3
	# shellcheck disable=SC2086 # six words
	capture python3 "$ROOT/tests/simulator/simulate.py" $simulate_machine "$@"
}

# Usage: like_scalapack NODES RANKS_PER_NODE THREADS ROWS BLOCK KIND
# ScaLAPACK runs on the same grid, since the sums are weighted by where the entries lie.
like_scalapack() {
	for side in "" "--preload $SIMULATED/libgridmul-pgemm.so"; do
		# shellcheck disable=SC2086 # lists of words
		simulate "$1" "$2" "$3" $side "$SIMULATED/libroutine_peer.so" "$4" "$5" "$6" 0 $ROUTINES >&2 && sed -n "s/^sums //p" err || return 1
	done >sums &&
		numpy "theirs, ours = np.loadtxt('sums'); assert np.allclose(ours, theirs, 1e-7, 0) and theirs.all(), ours / theirs"
}

# Usage: messages NODES OPERATION; the mean that a rank sends in one repetition of 16 steps, with a node to itself.
messages() {
	for repeat in 1 2; do
		simulate "$1" 1 1 "$SIMULATED/libexecutable.so" --matrix.operation="$2" --matrix.size=512 --grid.block=32 --summa.panel=32 --grid.layers=1 \
			--matrix.populate=local --run.verify=off --run.sequential=off --run.warmup=0 --run.repeat=$repeat --output.profile=off >&2 &&
			sed -n "s/.* sent \([0-9]*\) messages.*/\1/p" err || return 1
	done >counts && echo $(($(tail -n 1 counts) - $(head -n 1 counts)))
}

test_expect_success "the simulator builds, also as the first thing in an empty folder" '
	rm -rf "$BUILD/empty" && make -C "$ROOT" BUILD="$BUILD/empty" "$BUILD/empty/simulator" &&
	env -u CFLAGS make -j2 -C "$ROOT" BUILD="$BUILD" CFLAGS=-O0 simulator
'

test_expect_success "64 ranks on 4 nodes give ScaLAPACK's results" 'like_scalapack 4 16 1 8r 16 d'

test_expect_success "so do 6 ranks of 4 threads on 2 nodes, in complex numbers and odd blocks" '
	(ROUTINES=$(echo $ROUTINES | sed "s/stedc:200//") && like_scalapack 2 3 4 3 21 z)
'

# A node's 21 ranks agree in two rounds, in runs of 5 of which the last has one rank.
test_expect_success "so do LU and QR when many ranks of a node make each panel" '
	(ROUTINES="getrf:300 geqrf:400:50" && like_scalapack 2 21 1 42 7 d)
'

# On a grid that is filled by columns, each process column is on one node. Agreeing on pivots between nodes would take 1.8 times its messages.
test_expect_success "LU sends as few messages on a grid that is filled by rows as on one that is filled by columns" '
	for rows in 8r 8; do
		simulate 4 16 1 --preload "$SIMULATED/libgridmul-pgemm.so" "$SIMULATED/libroutine_peer.so" $rows 64 d 0 getrf:1024 >&2 &&
		sed -n "s/.* sent \([0-9]*\) messages.*/\1/p" err || return 1
	done >counts && test $((4 * $(head -n 1 counts))) -le $((5 * $(tail -n 1 counts)))
'

test_expect_success "the executable verifies its product on 72 ranks, and its page names a pair of them" '
	simulate 4 18 1 "$SIMULATED/libexecutable.so" --matrix.size=600 --output.json=r.json --output.html=page.html &&
	holds ".machine.ranks == 72 and .machine.nodes == 4 and .verify.status == \"passed\"" && grep -q "busiest of [0-9]* pairs" page.html
'

# log 36 / log 4 is 2.6.
for operation in gemm trsm cholesky lu; do
	test_expect_success "from 4 nodes to 36, a rank's messages in $operation grow no faster than log P" '
		few=$(messages 4 $operation) && many=$(messages 36 $operation) && test "$few" -ge 16 && test $((10 * many)) -le $((26 * few))
	'
done

test_done
