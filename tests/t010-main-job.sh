#!/bin/sh
test_description="The main job's lines and record"
. "$(dirname "$0")/lib/harness.sh"

number='[0-9][-+.e0-9]*'

test_expect_success "the reference run prints the reference's lines in order" '
	on 2 "$ROOT/configs/elemental.ini" --grid.rows=1 --output.json=r.json &&
	{
		printf "%s\n" "grid is 1 x 2" "Sequential: N secs (N GFlop/s)" "Root waited for N seconds" \
			"Populate root node: N secs" "Spread from root: N secs" &&
		for k in 128 128 128 128 128 128 128 104; do
			printf "%s\n" "[MC,* ] AllGather: N secs (N MB/s) for 3000 x $k local matrix" \
				"[* ,MR] AllGather: N secs (N MB/s) for $k x 1500 local matrix" \
				"Local gemm: N secs (N GFlop/s) for 3000 x 1500 x $k product"
		done &&
		printf "%s\n" "Distributed Gemm: N secs (N GFlop/s)" "Gathered to root: N secs" \
			"Verified: passed (scaled residual N)"
	} >expected &&
	sed -E "/^(Problem|Machine|Allocate|Slow rank)/d; /^\$/,\$d; s/, already local//
		s/$number (secs|seconds|GFlop|MB)/N \1/g; s/residual $number/residual N/" out >actual &&
	test_cmp expected actual
'

test_expect_success "report prints the record as the run did" '
	mv out printed && alone report r.json && test_cmp printed out
'

test_expect_success "the default config runs on four ranks, and every auto is resolved" '
	on 4 "$ROOT/configs/default.ini" --output.json=r.json &&
	holds ".format == \"gridmul-run\" and .version == 1 and .verify.status == \"passed\"" &&
	holds "[.config[][] | select(. == \"auto\")] == []" &&
	holds ".config.grid | .rows * .cols * .layers == 4" &&
	holds ".machine | .ranks == 4 and (.binding | length) == 4 and .blis_kernel != null" &&
	holds "[.phases[] | select(.seconds) | .min <= .mean and .mean <= .max] | all"
'

test_expect_success "the rate is from the median of the timed samples" '
	sized 2 200 100 50 --run.repeat=5 --run.warmup=2 --matrix.type=complex64 --matrix.beta=1 &&
	holds ".multiply | (.samples | length) == 5 and .best_seconds == (.samples | min) and
		(.gflops * (.samples | sort)[2] * 1e9 / (8 * 200 * 100 * 50) - 1 | fabs) < 1e-9" &&
	grep "^Repetitions: 5, median .*, best .*, spread" out
'

test_expect_success "past 16 steps there are totals, unless all are asked for" '
	sized 1 20 20 34 --summa.panel=2 && ! grep "^Local gemm" out && grep "^Total of local products" out &&
	holds ".steps | length == 17" &&
	sized 1 20 20 34 --summa.panel=2 --output.steps=all && test "$(grep -c "^Local gemm" out)" = 17
'

test_expect_success "with overlap, each AllGather says how much was hidden" '
	sized 2 300 300 400 --grid.cols=2 --summa.panel=100 &&
	test "$(grep -c "^.MC.*blocked .* secs, .*% hidden" out)" = 4 &&
	holds "[.steps[].a | .hidden >= 0 and .hidden <= 1 and .blocked_seconds <= .seconds] | all"
'

test_expect_success "generated operands are the same on every grid and in both modes" '
	numpy "np.save(\"identity.npy\", np.eye(37))" &&
	set -- --matrix.m=53 --matrix.b=identity.npy &&
	on 1 "$@" --output.c=one.npy &&
	on 6 "$@" --output.c=root.npy --grid.rows=2 --grid.cols=3 --grid.block=1 &&
	on 4 "$@" --output.c=local.npy --grid.rows=2 --grid.layers=2 --grid.block=5 --matrix.populate=local &&
	on 1 "$@" --output.c=other.npy --matrix.seed=2 &&
	cmp one.npy root.npy && cmp one.npy local.npy &&
	numpy "a, b = np.load(\"one.npy\"), np.load(\"other.npy\")
assert abs(a).max() <= 1 and abs(a.mean()) < 0.1 and 0.5 < a.std() < 0.65
assert np.linalg.matrix_rank(a) == 37 and not (a == b).any()"
'

test_expect_success "a repeated run gives the same bits" '
	set -- --grid.rows=2 --grid.cols=1 --grid.layers=2 --grid.threads=2 --grid.block=100 --summa.panel=200 &&
	sized 4 400 500 900 "$@" --output.c=first.npy && sized 4 400 500 900 "$@" --output.c=second.npy --run.repeat=3 &&
	cmp first.npy second.npy
'

test_expect_success "progress gives the time left, on stderr" '
	sized 1 600 600 600 --output.progress=on && grep "% done, about .* s left" err && ! grep "s left" out &&
	sized 1 60 60 60 && ! grep "s left" err
'

for command in "" run plan profile report bench doctor sweep compare; do
	test_expect_success "gridmul $command prints its help and its version once" '
		on 2 $command --help && test "$(grep -c ^Usage: out)" = 1 &&
		on 2 $command --version && test "$(wc -l <out)" = 1 && grep "^gridmul [0-9]" out
	'
done

test_done
