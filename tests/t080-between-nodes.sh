#!/bin/sh
test_description="Multiplies between nodes"
. "$(dirname "$0")/lib/harness.sh"

# The ports count headers, acknowledgements and MPI's start too. A panel that entered twice would add far more.
test_expect_success CLUSTER "across namespaces, the bytes are the plan's and each enters a node once" '
	set -- --matrix.m=768 --matrix.n=768 --matrix.k=1024 --matrix.populate=local --grid.threads=1 --grid.rows=2 --grid.cols=2 --grid.layers=2 &&
	alone plan --ranks=8 --ranks-per-node=2 "$@" --output.json=plan.json &&
	capture env PORT_BYTES=ports "$ROOT/tests/lib/cluster" 4 2 400 "$GRIDMUL" "$@" --run.repeat=5 --output.json=r.json &&
	holds ".machine.nodes == 4 and .verify.status == \"passed\"" &&
	jq -e -s "(map(.plan.busiest_link_bytes) | .[0] == .[1]) and .[0].plan.network_bytes == .[1].multiply.network_bytes and
		.[0].plan.shared_bytes == .[1].multiply.shared_bytes" plan.json r.json &&
	holds ".plan.busiest_link_bytes == 8 * (768 * 512 / 2 + 768 * 384 / 2)" &&
	cat ports && planned=$((5 * $(jq .plan.busiest_link_bytes r.json))) &&
	jq -e -s "length == 4 and min >= $planned and max <= 1.1 * $planned + 3e6" ports
'

test_expect_success CLUSTER "slow links and fast ones give the same bits" '
	set -- "$GRIDMUL" --matrix.m=700 --matrix.n=333 --matrix.k=900 --matrix.type=float32 --matrix.beta=0.3 --grid.threads=1 --grid.layers=3 &&
	capture "$ROOT/tests/lib/cluster" 6 1 400 "$@" --output.c=slow.npy &&
	capture env MPIR_CVAR_NOLOCAL=1 "$MPIEXEC" -n 6 "$@" --output.c=fast.npy && cmp slow.npy fast.npy
'

test_expect_success MPICH "chains, trees and bands, on even and uneven nodes" 'oracle products routes'

test_expect_success "with no calibration, the grid that moves least wins" '
	set -- plan --ranks-per-node=1 --grid.threads=1 --matrix.populate=local --output.json=r.json &&
	alone "$@" --ranks=16 --matrix.m=1536 --matrix.n=1536 --matrix.k=1536 && holds ".plan.busiest_link_bytes == 8 * 737280" &&
	alone "$@" --ranks=12 --matrix.m=3000 --matrix.n=3000 --matrix.k=256 && holds ".config.grid | .layers == 1 and .rows + .cols == 7"
'

test_expect_success "a few owners do not send to everyone" '
	alone plan --ranks=16 --ranks-per-node=1 --grid.threads=1 --matrix.m=16384 --matrix.n=512 --matrix.k=512 --grid.rows=16 --grid.block=128 --output.json=r.json &&
	holds ".plan.routes.b.fanout <= 2"
'

test_expect_success "a large machine sends few, long messages" '
	alone plan --ranks=65536 --ranks-per-node=64 --grid.threads=1 --matrix.populate=local --run.memory=256GiB \
		--matrix.m=65536 --matrix.n=65536 --matrix.k=65536 --output.json=r.json &&
	holds ".plan | .messages > 0 and .messages * .rates.network_latency_seconds < 0.05 * .predicted_seconds"
'

test_done
