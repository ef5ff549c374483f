#!/bin/sh
test_description="The planner, and the choice of kernel"
. "$(dirname "$0")/lib/harness.sh"

test_expect_success "a million ranks, and a prime number of them" '
	set -- --matrix.m=1e6 --matrix.n=1e6 --matrix.k=1e6 --matrix.populate=local --ranks-per-node=128 --output.json=r.json &&
	for ranks in 1000000 999983; do
		alone plan --ranks=$ranks "$@" && grep "^Communication lower bound" out && grep "^Predicted time" out &&
		holds ".format == \"gridmul-plan\" and (.config.grid | .rows * .cols * .layers) == $ranks" &&
		holds ".plan | .bytes_moved >= .lower_bound_bytes and .lower_bound_bytes > 0 and .predicted_seconds > 0" || return 1
	done
'

test_expect_success "the grid follows the shape" '
	alone plan --ranks=8 --matrix.m=64 --matrix.n=64 --matrix.k=1e6 --output.json=r.json && holds ".config.grid.layers == 8" &&
	alone plan --ranks=8 --matrix.m=1e6 --matrix.n=64 --matrix.k=64 --output.json=r.json && holds ".config.grid.rows == 8" &&
	alone plan --ranks=8 --matrix.m=64 --matrix.n=1e6 --matrix.k=64 --output.json=r.json && holds ".config.grid.cols == 8"
'

test_expect_success "between nodes of an unmeasured network, no grid would spare the busiest link a tenth" '
	for case in "512 512 16384 1966080" "1536 1536 1536 5898240"; do
		set -- $case &&
		alone plan --ranks=16 --ranks-per-node=1 --grid.threads=1 --matrix.populate=local --matrix.m="$1" --matrix.n="$2" --matrix.k="$3" --output.json=r.json &&
		holds ".plan.busiest_link_bytes < 1.1 * $4" || return 1
	done
'

test_expect_success "bytes moved are what the algorithm needs" '
	alone plan --matrix.m=600 --matrix.n=500 --matrix.k=400 --grid.rows=2 --grid.cols=3 --grid.layers=2 --summa.transport=mpi --output.json=r.json &&
	holds ".plan.network_bytes == 8 * (600 * 400 * 2 + 400 * 500 + 600 * 500) and .plan.shared_bytes == 0"
'

test_expect_success MPICH "a run on 16 ranks makes the plan's choices and moves its bytes" '
	set -- --matrix.m=300 --matrix.n=500 --matrix.k=700 --grid.threads=1 &&
	alone plan --ranks=16 --ranks-per-node=8 "$@" --output.json=plan.json &&
	capture "$MPIEXEC" -launcher fork -hosts 127.0.0.1:8,127.0.0.2:8 -n 16 "$GRIDMUL" "$@" --output.json=r.json &&
	jq -e -s "(map(.config | [.grid, .summa]) | .[0] == .[1]) and .[0].plan.network_bytes == .[1].multiply.network_bytes and
		.[0].plan.shared_bytes == .[1].multiply.shared_bytes and
		.[0].plan.shared_bytes == ([.[1].profile.traffic[].shared // 0] | add)" plan.json r.json
'

test_expect_success "a memory limit changes the plan, or refuses it" '
	set -- plan --ranks=64 --ranks-per-node=1 --matrix.m=8000 --matrix.n=8000 --matrix.k=32000 --matrix.populate=local --grid.threads=64 --output.json=r.json &&
	alone "$@" && roomy=$(jq .plan.node_memory_bytes r.json) &&
	alone "$@" --run.memory=$((roomy - 3000000)) && holds ".plan | .fits and .node_memory_bytes <= $roomy - 3e6" &&
	refused 1 "not enough memory" alone "$@" --run.memory=50MB
'

test_expect_success "a plan leaves the record that its config names alone" '
	printf "[output]\njson = run.json\n" >run.ini && echo earlier >run.json && alone plan run.ini --ranks=2 && grep earlier run.json
'

test_expect_success AVX2 "a wide kernel is chosen, and BLIS_ARCH_TYPE is translated or corrected" '
	sized 1 50 50 50 && holds ".machine.blis_kernel | test(\"skx|haswell|zen\")" && best=$(jq .machine.blis_kernel r.json) &&
	capture env BLIS_ARCH_TYPE=haswell "$GRIDMUL" --output.json=r.json && holds ".machine.blis_kernel == \"haswell\"" &&
	for request in "" knl 1 77; do
		capture env BLIS_ARCH_TYPE=$request "$GRIDMUL" --matrix.k=9 --output.json=r.json && grep BLIS_ARCH_TYPE err &&
		holds ".machine.blis_kernel == $best" || return 1
	done
'

test_expect_success AVX2 "ranks with different kernels exchange plain panels" '
	set -- "$GRIDMUL" --matrix.m=300 --matrix.n=300 --grid.rows=2 --grid.cols=2 --output.json=r.json &&
	capture "$MPIEXEC" -n 1 env BLIS_ARCH_TYPE=haswell "$@" : -n 3 env BLIS_ARCH_TYPE=sandybridge "$@" &&
	grep "different micro-kernels" err && holds ".verify.status == \"passed\""
'

test_expect_success "an unknown BLIS falls back to its public gemm" '
	faulty "unknown-blis 1 -" 2 --matrix.k=99 --output.json=r.json && grep "internals of this BLIS are unknown" err &&
	holds ".config.summa.kernel == \"blis\" and .verify.status == \"passed\""
'

test_expect_success "Strassen is off by default, and its rate is labelled" '
	sized 1 99 99 99 && ! grep effective out && holds ".config.summa.strassen == 0" &&
	sized 1 99 99 99 --summa.strassen=1 && grep "^Distributed Gemm.*effective" out && holds ".multiply.effective"
'

test_expect_success "Strassen takes smaller sections when memory is short, on one rank too" '
	set -- --matrix.m=1200 --matrix.n=1200 --matrix.k=600 --summa.strassen=1 --grid.threads=1 --run.sequential=off --output.json=r.json &&
	alone plan --ranks=1 "$@" && roomy=$(jq .plan.node_memory_bytes r.json) &&
	alone "$@" --run.memory=$((roomy - 25000000)) && holds ".verify.status == \"passed\""
'

test_expect_success MPICH "a run whose ranks are dealt round-robin to nodes follows the same plan, and writes its result in parallel" '
	for shape in "600 600 600" "900 200 1500" "200 1200 300"; do
		set -- $shape && set -- --matrix.m=$1 --matrix.n=$2 --matrix.k=$3 --grid.threads=1 --matrix.populate=local &&
		alone plan --ranks=6 --ranks-per-node=3 "$@" --output.json=plan.json &&
		capture env MPIR_CVAR_NUM_CLIQUES=2 LD_PRELOAD="$YIELDING" "$MPIEXEC" -n 6 "$GRIDMUL" "$@" --output.json=r.json --output.c=six.npy &&
		jq -e -s "map([.config.grid, .config.summa, .plan.routes, .plan.busiest_link_bytes]) | .[0] == .[1]" plan.json r.json &&
		holds ".multiply.network_bytes == .plan.network_bytes and .multiply.shared_bytes == .plan.shared_bytes" &&
		alone "$@" --output.c=one.npy && numpy "assert np.allclose(np.load(\"one.npy\"), np.load(\"six.npy\"))" || return 1
	done
'

test_done
