#!/bin/sh
test_description="A run as an acceptance test: wrong results, sizes by memory, time and rate"
. "$(dirname "$0")/lib/harness.sh"

test_expect_success "every repetition is verified, and a wrong one is named" '
	sized 2 200 200 200 --run.repeat=5 --run.warmup=1 && holds ".verify | .status == \"passed\" and .repetitions == 5" &&
	refused 3 "on rank 1; that was repetition 3, on host $(hostname)" faulty "plant-in-3 1 1" 2 --matrix.k=99 --run.repeat=5 --output.json=r.json &&
	holds ".verify | .status == \"failed\" and .wrong.repetition == 3 and .wrong.rank == 1" && grep "^Wrong result: repetition 3, rank 1" out &&
	refused 3 "warm-up 2" faulty "plant-in-2 0 1" 2 --matrix.k=99 --run.warmup=2
'

test_expect_success "scaled rows and a zero column hide nothing" '
	numpy "
rng = np.random.default_rng(1)
a, b = rng.uniform(-1, 1, (2, 600, 600)).astype(\"f4\")
s = np.logspace(-30, 30, 600).astype(\"f4\")
np.save(\"ks_a.npy\", a * s); np.save(\"ks_b.npy\", b / s[:, None])
np.save(\"small.npy\", a.astype(\"c8\") * 1e-30); np.save(\"large.npy\", b.astype(\"c8\") * 1e30)
a[1::2] *= 1e5; b[:, 3] = 0
np.save(\"a.npy\", a); np.save(\"b.npy\", b)" &&
	on 2 --matrix.a=a.npy --matrix.b=b.npy && refused 3 "C.300, 200" faulty "plant 0 1" 1 --matrix.a=a.npy --matrix.b=b.npy
'

test_expect_success "a product that cannot overflow is never skipped" '
	set -- --matrix.a=ks_a.npy --matrix.b=ks_b.npy &&
	on 2 "$@" && grep "^Verified: passed" out && refused 3 "not finite" faulty "plant 0 nan" 2 "$@" &&
	refused 3 "Strassen" on 2 "$@" --summa.strassen=1
'

test_expect_success "a tiny complex alpha does not wipe out a tiny A" '
	on 2 --matrix.a=small.npy --matrix.b=large.npy --matrix.alpha=1e-16i --output.c=c.npy && grep "^Verified: passed" out &&
	numpy "assert abs(np.load(\"c.npy\") - 1e-16j * (np.load(\"small.npy\").astype(complex) @ np.load(\"large.npy\"))).max() < 1e-19"
'

test_expect_success "matrix.size sets all sides, and m, n and k or the command line beat it" '
	printf "[matrix]\nm = 7\nsize = 9\n" >run.ini &&
	alone run.ini --output.json=r.json && holds ".config.matrix | [.m, .n, .k] == [7, 9, 9]" &&
	alone run.ini --matrix.size=5 --matrix.k=3 --output.json=r.json && holds ".config.matrix | [.m, .n, .k] == [5, 5, 3]" &&
	refused 2 "matrix.size = .101%." alone --matrix.size=101% && refused 2 "input files fix" alone --matrix.size=5% --matrix.a=a.npy
'

test_expect_success "a share of memory is filled, and not overfilled" '
	on 2 --matrix.size=50% --run.memory=400MB --matrix.populate=local --output.json=r.json &&
	holds "(.plan.node_memory_bytes | . > 190e6 and . <= 200e6) and (.config.matrix | .m == .k and .m > 1500) and .verify.status == \"passed\"" &&
	refused 1 "nothing fits" on 2 --matrix.size=1% --run.memory=400MB
'

test_expect_success "a timed run keeps a bounded number of samples" '
	alone --matrix.size=2 --run.seconds=2 --grid.threads=1 --output.json=r.json &&
	holds ".multiply | (.samples | length) <= 10000 and (.samples | length) == (.repetitions / .sample_stride | ceil) and .over_time[-1].end_seconds >= 2" &&
	holds ".verify.repetitions == .multiply.repetitions and .multiply.repetitions == ([.multiply.over_time[].repetitions] | add)"
'

test_expect_success TWO_CORES "a rank that slows down shows over time, is named, and fails the least rate" '
	refused 1 "under run.min_gflops = 1e.06; the slowest is rank 1 on $(hostname)" faulty "throttle 1 0.5" 2 --matrix.size=600 --grid.threads=1 \
		--run.seconds=3 --run.min_gflops=1e6 --output.json=r.json --output.html=page.html &&
	grep "^Rate over time: it ends at" out && grep "^Slow rank: 1 on" out && grep -q "Rate over time" page.html &&
	holds ".verify.status == \"passed\" and [.multiply.slow_ranks[].rank] == [1]" &&
	alone --matrix.size=200 --run.min_gflops=0.001
'

test_expect_success NAMESPACES "shared memory in a cgroup counts as used" '
	mkdir cgroup && echo 1000000000 | tee cgroup/memory.max >cgroup/memory.limit_in_bytes && printf "anon 0\nfile 950000000\nshmem 950000000\n" >cgroup/memory.stat &&
	ln -s . cgroup/memory &&
	refused 1 "not enough memory" capture unshare -rm sh -c "mount --rbind cgroup /sys/fs/cgroup && exec \"\$@\"" - "$GRIDMUL" --matrix.size=3000 --matrix.k=9
'

test_expect_success UNSANITIZED "a record that would take over 1 GB to open is refused" '
	numpy "open(\"vast.json\", \"w\").write(\"[\" + \"{},\" * 20000000 + \"{}]\")" &&
	refused 2 "vast.json is too large to open.*1 GB" capture prlimit --data=1000000000 "$GRIDMUL" report vast.json
'

test_expect_success "LU gives its share of a peak that the kernel does not pass" '
	alone --matrix.operation=lu --matrix.size=1000 --grid.threads=1 --output.json=r.json && grep "^Share of peak: .*% of the cores" out &&
	holds ".multiply | (.share_of_peak * .peak_gflops / .gflops - 1 | fabs) < 1e-9 and .share_of_peak > 0.02 and .share_of_peak < 1.2"
'

test_expect_success "a time limit that one repetition would overrun is told at the start, with a size that fits" '
	set -- plan --ranks=1 --matrix.operation=lu --run.memory=1TB --run.warmup=0 &&
	alone "$@" --matrix.size=100000 --run.seconds=20 && size=$(sed -n "s/.*overruns .* run.seconds .*matrix.size = \([0-9]*\) would fit/\1/p" err) &&
	alone "$@" --matrix.size="$size" --run.seconds=20 --output.json=r.json && holds ".plan.predicted_seconds | . > 5 and . < 40" &&
	capture env SLURM_JOB_END_TIME=$(($(date +%s) + 60)) "$GRIDMUL" "$@" --matrix.size=100000 && grep "overruns .* the SLURM job" err &&
	alone --matrix.operation=lu --matrix.size=500 --run.seconds=0.0001 && grep overruns err
'

test_expect_success TWO_CORES "on cores that are shared, lu says so, and advises nothing that is in force" '
	{ taskset -c "$(taskset -cp $$ | sed "s/.*: //; s/[-,].*//")" timeout 20 sh -c "while :; do :; done" & } && test_when_finished "kill $!" &&
	on 2 --matrix.operation=lu --matrix.size=1500 --run.seconds=1.5 --grid.threads=1 && grep -E "^(Verdict|Advice): Cores were shared" out &&
	grep "^Advice: .*cores of its own" out && ! grep "summa.overlap = on" out
'

test_done
