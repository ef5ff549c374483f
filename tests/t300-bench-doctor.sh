#!/bin/sh
test_description="bench and doctor"
. "$(dirname "$0")/lib/harness.sh"

QUICK="--bench.iterations=3 --bench.seconds=0.02"

test_expect_success "every operation, on the ladder of ranks, in the layout of IMB" '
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
	refused 2 "unknown benchmark .Scatter.; choose from PingPong" on 2 bench Scatter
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
