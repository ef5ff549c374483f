#!/bin/sh
test_description="matrix.operation: products with structure and solves, in run, plan and sweep"
. "$(dirname "$0")/lib/harness.sh"

export OMP_NUM_THREADS=1

test_expect_success "every operation in every type, against NumPy" 'oracle operations ${SEED:-1} 4'

test_expect_success "lu of a size has one right-hand side, HPL's flops, and its own times" '
	on 2 --matrix.operation=lu --matrix.size=300 --run.repeat=3 --output.json=r.json --output.html=page.html &&
	holds ".config.matrix | [.operation, .m, .n, .k] == [\"lu\", 300, 1, 300]" && holds ".plan.flops == 18135000" &&
	holds ".verify | .status == \"passed\" and .repetitions == 3 and .threshold == 16 and .residual > 0" &&
	holds ".multiply.times | .panel_seconds > 0 and .swap_seconds > 0 and .update_seconds > 0" &&
	holds ".plan.predicted_seconds > 0 and .phases.sequential.seconds == null" &&
	grep "^Row swaps: " out && grep "^Distributed lu: " out && grep -q "row swaps" page.html && ! grep -q AllGather page.html &&
	grep -E "^(Problem|Panels|Verified)" out >expected && alone report r.json && ! grep -vxF -f out expected
'

test_expect_success "generated matrices suit each operation, and are restored without verification too" '
	on 3 --matrix.operation=cholesky --matrix.m=200 --matrix.n=5 --matrix.type=complex64 --output.c=once.npy --output.json=r.json &&
	holds ".verify.status == \"passed\" and .multiply.times.swap_seconds == null" &&
	on 3 --matrix.operation=cholesky --matrix.m=200 --matrix.n=5 --matrix.type=complex64 --output.c=twice.npy --run.repeat=2 --run.verify=off &&
	cmp once.npy twice.npy &&
	alone --matrix.operation=trsm --matrix.size=400 --matrix.diag=u --matrix.type=float32 --output.c=x.npy &&
	numpy "assert 1 < abs(np.load(\"x.npy\")).max() < 10" &&
	alone --matrix.operation=syrk --matrix.m=9 --matrix.k=4 --output.c=c.npy --output.json=r.json && holds ".plan.flops == 360" &&
	numpy "c = np.load(\"c.npy\"); assert c.shape == (9, 9) and ((c != 0) == np.tri(9)).all()"
'

test_expect_success MPICH "with few right-hand sides, most of a triangle stays on its nodes" '
	for side in "l --matrix.n=2 --matrix.m" "r --matrix.m=2 --matrix.n"; do
		(export MPIR_CVAR_NUM_CLIQUES=4 && on 4 --matrix.operation=trsm --matrix.side=$side=3000 --output.json=r.json) &&
		holds ".verify.status == \"passed\" and .plan.steps == (.steps | length)" &&
		holds ".multiply.network_bytes | . > 0 and . < 8 * 3000 * 3000 / 4" || return 1
	done
'

test_expect_success "a planted error is caught, also in one of many right-hand sides" '
	echo kept >x.npy &&
	refused 3 "scaled residual of right-hand side 0 is .*repetition 1, so output.c is not written" \
		faulty "spoil 1 1e-6" 2 --matrix.operation=lu --matrix.size=300 --output.c=x.npy && test "$(cat x.npy)" = kept &&
	refused 3 "right-hand side 30 " faulty "spoil 0 1e-8" 1 --matrix.operation=trsm --matrix.m=300 --matrix.n=90 --output.json=r.json &&
	holds ".verify | .status == \"failed\" and .residual > 16 and .wrong.right_hand_side == 30" &&
	refused 3 "not finite" faulty "spoil 0 nan" 1 --matrix.operation=trsm --matrix.size=200 --matrix.side=r &&
	refused 3 "verification failed: C" faulty "spoil 1 1" 2 --matrix.operation=trmm --matrix.size=200
'

test_expect_success UNSANITIZED "in single precision, one wrong float in one message is caught, which HPL's bound would pass" '
	set -- --matrix.operation=lu --matrix.size=4000 --matrix.type=float32 --matrix.populate=local --summa.transport=mpi --output.json=r.json &&
	on 2 "$@" && holds ".verify | .status == \"passed\" and .residual < .bound / 3" && grep "^Verified: passed .*as in HPL" out &&
	refused 3 "scaled residual .*gridmul doctor" sabotaged one-float 2 "$@" && holds ".verify | .status == \"failed\" and .residual < 16"
'

test_expect_success "a matrix that is singular to working precision is refused, and one that is only badly scaled is solved" '
	numpy "
import scipy.linalg
random, grades = np.random.default_rng(1).uniform(-1, 1, (200, 200)), np.logspace(100, -100, 200)
band = 4 * np.eye(200) + np.eye(200, k=1) + np.eye(200, k=-1)
for name, a in dict(nine=np.arange(1.0, 10).reshape(3, 3) / 10, twice=random[np.r_[:199, 7]] * np.r_[np.ones(199), 1.1][:, None],
                    hilbert=scipy.linalg.hilbert(200), gram=random[:, 1:] @ random[:, 1:].T + 3e-14 * np.eye(200),
                    rows=random * grades[::-1, None] ** 0.1, cols=band * grades, both=band * np.outer(grades, grades)).items():
    np.save(name + \".npy\", a)" && echo kept >x.npy &&
	for matrix in nine twice hilbert; do
		refused 2 "singular( to working precision|: column)" on 2 --matrix.operation=lu --matrix.a=$matrix.npy --output.c=x.npy &&
		! grep -i "passed\|wider" out err && test "$(cat x.npy)" = kept || return 1
	done &&
	refused 2 "singular to working precision" on 3 --matrix.operation=cholesky --matrix.a=gram.npy &&
	for system in "lu rows" "lu cols" "lu both" "cholesky both"; do
		on 2 --matrix.operation=${system% *} --matrix.a=${system#* }.npy --output.json=r.json && holds ".verify | .status == \"passed\" and .rcond > 1e-15" || return 1
	done
'

test_expect_success "pivot growth is named, and the machine is not blamed" '
	numpy "
a = np.eye(200) - np.tri(200, k=-1); a[:, -1] = 1
np.save(\"wilkinson.npy\", a); np.save(\"a.npy\", [[2, 1e20], [1, 1]]); np.save(\"b.npy\", [1e20, 2])" &&
	refused 3 "pivot growth: U is 4e.57 times" on 2 --matrix.operation=lu --matrix.a=wilkinson.npy && ! grep doctor err &&
	refused 3 "pivot growth in rows" alone --matrix.operation=lu --matrix.a=a.npy --matrix.b=b.npy
'

test_expect_success "a breakdown names its column, and replaces no output" '
	numpy "
a = np.eye(90); a[70, 70] = 0
np.save(\"a.npy\", a); np.save(\"wide.npy\", a[:5]); np.save(\"b.npy\", np.ones(90))" && echo kept | tee x.npy >r.json &&
	for operation in lu cholesky trsm; do
		refused 2 "A is (singular|not positive definite): column 70," on 3 --matrix.operation=$operation \
			--matrix.a=a.npy --matrix.b=b.npy --output.c=x.npy --output.json=r.json || return 1
	done && test "$(cat x.npy r.json | xargs)" = "kept kept"
'

test_expect_success "tied sizes follow each other, and what cannot be meant is refused" '
	alone plan --matrix.operation=trsm --matrix.side=r --matrix.k=7 --matrix.size=9 --output.json=r.json &&
	holds ".config.matrix | [.m, .n, .k] == [9, 7, 7]" &&
	refused 2 "matrix.k = 4 contradicts matrix.m = 3" alone plan --matrix.operation=lu --matrix.m=3 --matrix.k=4 &&
	refused 2 "lu needs a square A, but wide.npy is 5 x 90" alone plan --matrix.operation=lu --matrix.a=wide.npy &&
	refused 2 "matrix.uplo does not apply to matrix.operation = gemm" alone plan --matrix.uplo=l &&
	refused 2 "matrix.alpha does not apply" alone plan --matrix.operation=lu --matrix.alpha=2 &&
	refused 2 "matrix.b does not apply" alone plan --matrix.operation=syrk --matrix.b=b.npy &&
	refused 2 "matrix.alpha must be real" alone plan --matrix.operation=herk --matrix.alpha=1i
'

test_expect_success "plan says what a run does, within a share of memory" '
	set -- --matrix.operation=lu --matrix.size=50% --run.memory=180MB --matrix.populate=local &&
	alone plan "$@" --ranks=2 --output.json=plan.json && grep "^Predicted time: [0-9]" out && on 2 "$@" --output.json=r.json &&
	jq "[.config.matrix, .config.grid, .config.summa, (.plan | del(.rates, .predicted_seconds, .predicted_compute_seconds, .predicted_gflops))]" plan.json >expected &&
	jq "[.config.matrix, .config.grid, .config.summa, (.plan | del(.rates, .predicted_seconds, .predicted_compute_seconds, .predicted_gflops))]" r.json >actual && test_cmp expected actual &&
	holds "(.plan.node_memory_bytes | . > 85e6 and . <= 90e6) and .config.matrix.m > 1200 and .config.matrix.n == 1"
'

test_expect_success "where memory is short, the library cuts its steps as the plan says" '
	for operation in symm trsm; do
		set -- --matrix.operation=$operation --matrix.size=900 --matrix.populate=local &&
		alone plan "$@" --ranks=2 --output.json=plan.json &&
		on 2 "$@" --run.memory="$(jq ".plan.node_memory_bytes - 3000000" plan.json)" --run.repeat=2 --output.json=r.json &&
		holds ".plan.steps > $(jq .plan.steps plan.json) and .plan.steps == (.steps | length) and .verify.status == \"passed\"" || return 1
	done
'

test_expect_success "the bytes that a plan predicts are within a quarter of those that the run counts" '
	for operation in syrk symm trmm trsm cholesky lu; do
		set -- --matrix.operation=$operation --matrix.size=1100 --grid.block=32 --run.warmup=0 --output.json=r.json &&
		on 4 "$@" && holds ".plan.network_bytes == .multiply.network_bytes and (.plan.shared_bytes / .multiply.shared_bytes | . > 0.75 and . < 1.25)" &&
		on 4 "$@" --summa.transport=mpi && holds "(.plan.network_bytes / .multiply.network_bytes | . > 0.75 and . < 1.25) and .plan.messages > 0" || return 1
	done
'

test_expect_success "a run that is predicted to be long says so at its start" '
	set -- --matrix.operation=lu --matrix.size=100 --summa.transport=mpi --output.json=r.json &&
	on 2 "$@" && ! grep "^Predicted" out && jq ".plan.predicted_seconds = 60" r.json >long.json &&
	alone report long.json && grep "^Predicted: .* a repetition, .* moved, up to [1-9][0-9]* MPI messages a rank (assumed rates)" out
'

test_expect_success "a study is of one operation" '
	printf "[matrix]\noperation = cholesky\nuplo = u\n[sweep]\nranks = 1, 2\nsize = 150\n" >study.ini &&
	alone sweep study.ini --dry-run --summa.transport=mpi && grep "^# r2.*predicted [0-9].* moved, up to [1-9][0-9]* MPI messages" out && alone sweep study.ini &&
	holds ".points | map([.status, .m, .n]) == [[\"passed\", 150, 1], [\"passed\", 150, 1]]" study/study.json &&
	alone plan study/best.ini && grep "^Problem: cholesky (uplo u), A 150 x 150, B 150 x 1" out &&
	cp -r study cholesky && printf "[matrix]\noperation = lu\n[sweep]\nsize = 150\n" >study.ini && alone sweep study.ini &&
	jq -se "map(.config.matrix.operation) == [\"lu\"]" study/points/*.json &&
	refused 2 "is of cholesky and study is of lu" alone compare cholesky study &&
	refused 2 "is of cholesky, and the other of lu" alone report cholesky study
'

test_done
