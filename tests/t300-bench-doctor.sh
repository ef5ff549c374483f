#!/bin/sh
test_description="bench and doctor"
. "$(dirname "$0")/lib/harness.sh"

QUICK="--bench.iterations=3 --bench.seconds=0.02"

test_expect_success "the usual operations, on the ladder of ranks, in the layout of IMB" '
	on 3 bench $QUICK --bench.max_bytes=16 --output.json=r.json &&
	holds "[.benchmarks[] | \"\(.name) \(.ranks)\"] == [\"PingPong 2\"] + ([\"Sendrecv\", \"Bcast\", \"Allgather\", \"Allreduce\",
		\"Reduce_scatter\", \"Alltoall\", \"Barrier\"] | map(. + \" 2\", . + \" 3\"))" &&
	holds "[.benchmarks[] | select(.ranks == 3) | [.rows[].bytes]] | .[1] == [0, 1, 2, 4, 8, 16] and .[3] == [0, 4, 8, 16] and .[6] == [null]" &&
	holds "[.benchmarks[].rows[] | .min_seconds <= .mean_seconds and .mean_seconds <= .max_seconds and .median_seconds <= .p99_seconds] | all" &&
	holds ".overlap.with_polling >= 0 and .fit.within_node.latency_seconds > 0 and .fit.between_nodes == null" &&
	grep -F "# ( 1 additional process waiting in MPI_Barrier)" out && grep "^# MPI Version  *: [0-9]" out &&
	grep "^ *#bytes #repetitions  *t_min.usec.  *t_max.usec.  *t_avg.usec.  *Mbytes/sec$" out &&
	grep "^ *#bytes #repetitions  *t.usec.  *Mbytes/sec$" out &&
	mv out printed && alone report r.json && test_cmp printed out
'

test_expect_success TWO_CORES "repetitions fall with the size, and names match in any case" '
	on 2 bench sendRECV --bench.min_bytes=30000 --output.json=r.json &&
	holds "[.benchmarks[0].rows[] | .repetitions] == [1000, 640, 320, 160, 80, 40, 20, 10]" &&
	holds ".benchmarks[0].rows[0] | (.megabytes_per_second * 1e6 * .max_seconds / .bytes - 2 | fabs) < 1e-9" &&
	refused 2 "unknown benchmark .Scan.; choose from PingPong" on 2 bench Scan
'

test_expect_success "all is IMB's nineteen, and every payload is right at odd sizes, off the cache and in groups" '
	on 5 bench all uniband biband --bench.iterations=2 --bench.seconds=0.002 --bench.min_ranks=5 --bench.sizes=1001 \
		--bench.off_cache=on --bench.cache_bytes=4KiB --output.json=r.json &&
	holds "[.benchmarks[].name] | join(\" \") == \"PingPong PingPing Sendrecv Exchange Allreduce Reduce Reduce_local Reduce_scatter \" +
		\"Reduce_scatter_block Allgather Allgatherv Gather Gatherv Scatter Scatterv Alltoall Alltoallv Bcast Barrier Uniband Biband\"" &&
	holds "[.benchmarks[].rows[].bytes] | group_by(.) | map([.[0], length]) == [[null, 1], [1000, 5], [1001, 15]]" &&
	holds "[.benchmarks[] | select(.name | test(\"Exchange|band\")).rows[0] | .megabytes_per_second * 1e6 * .max_seconds / .bytes | round] == [4, 512, 1024]" &&
	grep "^ *#bytes #repetitions  *Mbytes/sec  *Msg/sec$" out &&
	on 5 bench pingpong gather $QUICK --bench.sizes="0, 1KiB" --bench.multi=on --bench.huge_pages=on --output.json=r.json &&
	holds "[.benchmarks[] | [.ranks, .groups, .rows[1].bytes]] == [[2, 2, 1024], [2, 2, 1024], [4, 1, 1024], [5, 1, 1024]]" &&
	grep "Multi-PingPong" out && grep "2 groups of 2 processes" out
'

test_expect_success "a wrong byte fails each kind of operation" '
	for name in PingPing Exchange Reduce Reduce_scatter_block Gatherv Scatterv Uniband; do
		refused 3 "$name of 64 bytes .*wrong data" sabotaged spoil-all 2 bench $name $QUICK --bench.sizes=64 || return 1
	done
'

test_expect_success CLUSTER "among seven nodes, Links and a strict doctor name the port at half speed, or none" '
	set -- "$ROOT/tests/lib/cluster" 7 1 60 "$GRIDMUL" &&
	capture "$@" bench Links --output.json=r.json && holds "(.links | length) == 42 and .slow_nodes == [] and .slow_links == []" &&
	holds "all(.links[]; .bytes_per_second < 1.15 * 60e6 / 8)" &&
	refused 1 "links are slow" capture env SLOW_PORT="4 30" "$@" bench Links --bench.link_rounds=4 --output.json=r.json &&
	holds "(.slow_nodes | map([.rank, .host])) == [[4, \"$(hostname)\"]] and .link_test.sampled and .slow_links == []" &&
	mv out printed && alone report r.json && test_cmp printed out &&
	refused 1 "a link is slow" capture env SLOW_PORT="1 200" "$ROOT/tests/lib/cluster" 3 1 500 "$GRIDMUL" doctor --strict &&
	grep "warning *slow node: .*(rank 1)" out
'

test_expect_success "on one node, links are unavailable" '
	on 2 bench Links --output.json=r.json && grep "links are unavailable" out && holds ".links == [] and .slow_nodes == []"
'

test_expect_success SLOW_LINK "a plan takes its network from the record" '
	capture "$ROOT/tests/lib/slow-link" 1000 "$MPIEXEC" -n 2 "$GRIDMUL" bench barrier $QUICK --output.json=link.json &&
	holds ".fit.between_nodes.bytes_per_second < 130e6" link.json &&
	alone plan --ranks=2 --run.calibration=link.json --output.json=plan.json &&
	jq -e -s ".[0].fit.between_nodes.stream_bytes_per_second == .[1].plan.rates.network_bytes_per_second and
		.[1].plan.predicted_seconds > 0.04" link.json plan.json &&
	refused 2 "not a finished record of gridmul bench" alone plan --run.calibration=plan.json
'

test_expect_success "a spoilt payload fails both commands" '
	refused 3 "Allgather of 1024 bytes .*wrong data" sabotaged corrupt 2 bench allgather $QUICK &&
	test_expect_code 1 sabotaged corrupt 2 doctor && grep "error .*Allgather of 1024 bytes" out
'

test_expect_success "doctor finds a fault that one rank has at the last size" '
	test_expect_code 1 sabotaged corrupt-last 2 doctor && grep "error .*Bcast of 4194304 bytes" out && ! grep "ok .*collectives" out
'

test_expect_success "a plan says what its calibration lacks" '
	on 2 bench barrier $QUICK --output.json=near.json && jq ".machine.oversubscribed = true" near.json >crowded.json &&
	alone plan --ranks=256 --calibration=crowded.json && grep "calibration .*oversubscribed" err && grep "^Rates: .*network assumed" out
'

test_expect_success "doctor describes the nodes and checks the collectives" '
	on 3 doctor --output.json=r.json &&
	for word in "CPU has .*; OS enables" BLIS launcher cgroup "Shared memory" "Huge pages" Counters Binding "ok .*collectives"; do
		grep "$word" out || return 1
	done &&
	holds "(.ranks | length) == 3 and all(.ranks[]; .kernel_gflops > 0)" &&
	mv out printed && alone report r.json && test_cmp printed out
'

test_expect_success MPICH,AVX2 "like nodes are grouped, and an odd one is singled out" '
	capture env MPIR_CVAR_NUM_CLIQUES=3 "$MPIEXEC" -n 2 "$GRIDMUL" doctor : -n 1 env BLIS_ARCH_TYPE=generic "$GRIDMUL" doctor &&
	grep "^2 like nodes" out && grep "^1 odd node" out && grep "unlike the other nodes in blis_kernel" out
'

test_expect_success "doctor exits 1 when the run would fail" '
	test_expect_code 1 on 2 doctor --run.memory=1MB && grep "error .*not enough memory" out
'

test_done
