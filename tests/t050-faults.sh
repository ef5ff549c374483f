#!/bin/sh
test_description="Faults that users of similar programs hit"
. "$(dirname "$0")/lib/harness.sh"

test_expect_success "with beta = 0, a C full of NaN is not read" '
	numpy "np.save(\"nan.npy\", np.full((4, 4), np.nan))" &&
	for kernel in packed blis; do
		sized 4 4 4 4 --matrix.c=nan.npy --matrix.beta=0 --grid.rows=2 --grid.cols=2 --grid.block=1 --summa.kernel=$kernel --output.c=c.npy &&
		holds ".verify.status == \"passed\"" && numpy "assert np.isfinite(np.load(\"c.npy\")).all()" || return 1
	done
'

while read -r error options; do
	test_expect_success "an error of $error in one entry fails verification: $options" '
		cp c.npy kept.npy &&
		refused 3 "verification failed: C\[" faulty "plant 3 $error" 4 --matrix.m=600 --matrix.n=500 --matrix.k=700 \
			$options --output.json=r.json --output.c=kept.npy &&
		grep "^Verified: failed" out && holds ".verify.status == \"failed\"" && cmp c.npy kept.npy
	'
done <<'END'
nan --matrix.type=float64
inf --matrix.type=complex64
1e-9 --matrix.beta=2 --grid.layers=2
0.02 --matrix.type=float32
1e-8 --matrix.type=complex128 --matrix.transa=c --matrix.populate=local
1e-7 --summa.strassen=2
END

test_expect_success "right results pass whatever their scale" '
	numpy "
rng = np.random.default_rng(1)
np.save(\"flat.npy\", np.full((40, 30000), 0.1, \"f4\"))
np.save(\"scaled.npy\", rng.normal(size=(60, 60)) * 10.0 ** rng.integers(-140, 140, (60, 1)))
np.save(\"tiny.npy\", rng.normal(size=(60, 60)).astype(\"f4\") * 1e-22)
np.save(\"zero.npy\", np.zeros((60, 60)))
np.save(\"vast.npy\", np.full((60, 60), 1e200))" &&
	for file in flat scaled tiny zero; do
		on 2 --matrix.a=$file.npy --matrix.b=$file.npy --matrix.transb=t && grep "^Verified: passed" out || return 1
	done &&
	on 2 --matrix.a=vast.npy --matrix.b=vast.npy && grep "^Verified: skipped .*overflow" out
'

test_expect_success "a wrong entry is found at extreme scales too, and a weak check says so" '
	refused 3 "verification failed" faulty "plant 0 1000" 1 --matrix.a=zero.npy --matrix.b=vast.npy &&
	refused 3 "verification failed" faulty "plant 0 1e50" 1 --matrix.a=vast.npy --matrix.b=tiny.npy --matrix.alpha=1e-150 &&
	sized 2 20 20 20 --matrix.type=float32 --matrix.alpha=1e-42 && grep "^Verified: passed" out &&
	refused 2 "outside the range of float32" sized 1 2 2 2 --matrix.type=float32 --matrix.alpha=1e-50 &&
	sized 1 200 200 2000 --matrix.type=float32 --summa.strassen=3 && grep "verification is weak" err
'

test_expect_success "an operand with NaN gives the IEEE result, unverified" '
	on 2 --matrix.a=nan.npy --matrix.n=3 --output.c=c.npy --output.json=r.json &&
	holds ".verify | .status == \"skipped\" and .residual == null and (.reason | test(\"NaN\"))" &&
	numpy "assert np.isnan(np.load(\"c.npy\")).all()"
'

test_expect_success "ranks with nothing to do are warned of, once" '
	sized 4 8 8 8 --grid.rows=2 --grid.cols=2 --grid.block=64 && test "$(grep -c "3 of 4 ranks sit idle" err)" = 1 &&
	holds ".verify.status == \"passed\" and (.warnings | any(test(\"idle\")))"
'

test_expect_success "a size that cannot fit is refused with the figures" '
	refused 1 "needs .* bytes.* is available.*m = n = k up to [1-9]" sized 2 1e6 1e6 1e6 &&
	refused 1 "not enough memory" sized 2 1e15 1e15 1e15 &&
	refused 1 "run.memory.*matrix.populate = local" sized 2 2000 2000 2000 --run.memory=200MB &&
	refused 1 "up to" sized 2 9000 9000 9000 --run.memory=100MB &&
	size=$(sed -n "s/.*up to \([0-9]*\).*/\1/p" err) && sized 2 $size $size $size --run.memory=100MB
'

test_expect_success UNSANITIZED "ulimit counts as a limit" '
	refused 1 "ulimit" capture prlimit --as=1500000000 "$GRIDMUL" --matrix.m=20000 --matrix.n=20000
'

test_expect_success "threads that share a core run, and are reported" '
	cpu=$(taskset -cp $$ | sed "s/.*: //; s/[-,].*//") &&
	capture taskset -c "$cpu" "$GRIDMUL" --grid.threads=4 --matrix.k=99 --output.json=r.json && grep "threads overlap" err &&
	holds ".machine.threads == 4 and .machine.oversubscribed and .summary.cause == \"oversubscribed\"" &&
	capture taskset -c "$cpu" "$GRIDMUL" --matrix.k=99 --output.json=r.json && holds ".machine.threads == 1 and .warnings == []"
'

test_expect_success TWO_CORES "hyperthreads are not cores, and an empty OMP_NUM_THREADS is none" '
	capture env -u HWLOC_COMPONENTS HWLOC_SYNTHETIC="pack:1 core:1 pu:$(nproc --all)" "$MPIEXEC" -n 2 "$GRIDMUL" --matrix.k=9 && grep "2 share core 0.*whole cores" err &&
	capture env OMP_NUM_THREADS= "$MPIEXEC" -n 2 "$GRIDMUL" --matrix.k=9 --output.json=r.json && holds ".machine.oversubscribed | not"
'

test_expect_success "thread limits in the environment are obeyed and reported" '
	capture env OMP_THREAD_LIMIT=2 BLIS_JC_NT=1 "$GRIDMUL" --grid.threads=4 --matrix.k=99 --output.json=r.json &&
	holds ".machine.threads == 2 and .config.grid.threads == 2" && grep "2 of the 4 threads" err &&
	capture env OMP_NUM_THREADS=3 BLIS_IC_NT=7 "$GRIDMUL" --summa.kernel=blis --matrix.k=99 --output.json=r.json &&
	holds ".machine.threads == 3 and .verify.status == \"passed\""
'

test_expect_success TWO_CORES,MPICH "OMP_PROC_BIND without binding by the launcher is caught" '
	capture env OMP_PROC_BIND=true "$MPIEXEC" -n 2 "$GRIDMUL" --matrix.k=9 && grep "unset OMP_PROC_BIND" err
'

test_expect_success "more ranks than cores finish, and are flagged" '
	cpu=$(taskset -cp $$ | sed "s/.*: //; s/[-,].*//") &&
	capture "$MPIEXEC" -n 16 taskset -c "$cpu" "$GRIDMUL" --matrix.m=256 --matrix.n=256 --matrix.k=256 --output.json=r.json &&
	holds ".machine.oversubscribed and .verify.status == \"passed\"" && grep oversubscribed err
'

test_expect_success "the wrong launcher is named, with the cure" '
	refused 1 "launcher mismatch: srun started 4.*--mpi=" capture env SLURM_STEP_NUM_TASKS=4 "$GRIDMUL" &&
	capture env SLURM_NTASKS=4 "$GRIDMUL" --matrix.k=1
'

test_expect_success "a missing input is always one message and exit 2" '
	for attempt in $(seq 50); do
		refused 2 "cannot open absent.npy" on 2 --matrix.a=absent.npy || return 1
	done
'

test_expect_success UNSANITIZED "5000 repetitions leak nothing" '
	set -- 4 4 4 4 --grid.rows=2 --grid.cols=2 --grid.block=1 --summa.transport=mpi --output.profile=off &&
	sized "$@" --run.repeat=50 && few=$(jq .summary.peak_memory_bytes r.json) &&
	sized "$@" --run.repeat=5000 && holds ".summary.peak_memory_bytes < $few + 3e6 and (.multiply.samples | length) == 5000"
'

test_expect_success "with k = 0 every figure is finite or null" '
	sized 1 50 50 0 --grid.threads=4 && ! grep -iwE "nan|inf" out &&
	holds ".multiply.gflops == null and .steps == [] and ([.phases[] | select(.seconds) | .min <= .mean and .mean <= .max] | all)"
'

test_expect_success NAMESPACES,MPICH "too little shared memory falls back to MPI" '
	capture unshare -rm sh -c "mount -t tmpfs -o size=24m tmpfs /dev/shm && exec \"\$@\"" - env UCX_TLS=sysv,self \
		"$MPIEXEC" -n 2 "$GRIDMUL" --matrix.m=40 --matrix.n=20000 --grid.rows=2 --summa.panel=500 --output.json=r.json &&
	grep "shared memory is too small" err && grep ^Problem: out | tail -n 1 | grep "transport mpi" && holds ".config.summa.transport == \"mpi\" and .verify.status == \"passed\""
'

test_expect_success NAMESPACES "a full disk leaves the earlier result whole" '
	mkdir small && cp c.npy earlier.npy &&
	for populate in root local; do
		refused 1 "cannot write small/c.npy.*No space" capture unshare -rm sh -c "
			mount -t tmpfs -o size=256k tmpfs small && cp earlier.npy small/c.npy && \"\$@\"
			code=\$?; cmp earlier.npy small/c.npy && test \"\$(ls -A small)\" = c.npy && exit \$code" - \
			"$MPIEXEC" -n 2 "$GRIDMUL" --matrix.k=9 --matrix.populate=$populate --output.c=small/c.npy || return 1
	done
'

test_done
