#!/bin/sh
test_description="Jobscripts and sweeps on a real SLURM"
PATH=$PATH:/usr/sbin:/sbin
if [ -z "${PRIVATE_NETWORK:-}" ] && [ "$(which slurmctld slurmd sbatch | wc -l)" = 3 ] && unshare -nm true 2>/dev/null; then
	# Another test may run beside this one, so /dev/shm is private too.
	PRIVATE_NETWORK=yes exec unshare -nm sh -c 'mount -t tmpfs tmpfs /dev/shm && exec "$@"' - "$0" "$@"
fi
. "$(dirname "$0")/lib/harness.sh"

. "$ROOT/tests/lib/slurm.sh"

if [ -z "${PRIVATE_NETWORK:-}" ] || ! test_have_prereq MPICH; then
	skip_all="these need slurmctld, slurmd, slurm-client, MPICH, and root for a private network"
	test_done
fi

cp -r "$ROOT/configs" "$ROOT/jobscripts" .
SMALL="--matrix.m=300 --matrix.n=300 --matrix.k=300"

# sbatch --wait would look again only after ten seconds.
finish() {
	finish_job=$(sbatch --parsable --output=job.out "$@") && eventually queue_is_empty && cat job.out &&
		scontrol show job "$finish_job" | grep "JobState=COMPLETED"
}

submit() {
	submit_script=$1
	shift
	finish "jobscripts/$submit_script.sbatch" "$@"
}

test_expect_success "SLURM starts" 'slurm_start'

test_expect_success "the hybrid run" '
	submit hybrid $SMALL && test -f run-*.html &&
	holds ".machine.ranks == 4 and .machine.nodes == 2 and .machine.threads == 4 and .machine.launcher == \"srun\" and
		.machine.job_id != null and .verify.status == \"passed\"" run-*.json
'

test_expect_success "strong scaling" '
	submit strong-scaling --sweep.size=200 &&
	jq -e -s "map([.machine.ranks, .machine.nodes, .machine.threads, .verify.status]) | sort ==
		([[1, 1], [2, 1], [4, 1], [8, 1], [16, 2]] | map(. + [1, \"passed\"]))" study-strong/points/*.json
'

test_expect_success "on whole nodes, a study is spread as the job asked" '
	finish --exclusive --ntasks-per-node=2 jobscripts/strong-scaling.sbatch \
		--sweep.size=100 --sweep.ranks=2,4 --sweep.directory=whole &&
	holds "[.points[] | [.ranks, .nodes]] == [[2, 1], [4, 2]]" whole/study.json
'

test_expect_success "weak scaling" '
	submit weak-scaling --sweep.size=100 --sweep.ranks=1,4 --sweep.threads=2 &&
	holds "[.points[] | [.ranks, .threads, .m, .status]] == [[1, 2, 100, \"passed\"], [4, 2, 200, \"passed\"]]" study-weak/study.json
'

# On a busy machine the links can seem slow, so these take the place of that check.
test_expect_success "the node check burns in even when a link is slow, and then fails" '
	printf "#!/bin/sh\n[ \"\$2\" != Links ] || exit \$LINKS\nexec \"%s\" \"\$@\"\n" "$GRIDMUL" >with-links && chmod +x with-links &&
	set -- node-check --bench.max_bytes=64 --bench.seconds=0.02 --matrix.size=200 --run.seconds=0.3 &&
	! (export GRIDMUL=$PWD/with-links LINKS=1 && submit "$@") && grep "^Verified: passed" job.out && rm bench-*.json
'

test_expect_success "the acceptance by LU" '
	submit lu-acceptance --matrix.size=300 --run.seconds=0.2 && grep "^Share of peak" job.out && ! grep overruns job.out &&
	holds ".verify.status == \"passed\"" lu-*.json
'

test_expect_success "the node check" '
	(export GRIDMUL=$PWD/with-links LINKS=0 && submit node-check --bench.max_bytes=64 --bench.seconds=0.02 --matrix.size=200 --run.seconds=0.3) &&
	grep "^Verified: passed" job.out && grep "^2 like nodes" job.out &&
	holds ".complete and .fit.between_nodes.latency_seconds > 0" bench-*.json
'

test_expect_success "a sweep submits one array for each shape, and later collects them" '
	folder="s t'"'"'\$(touch hacked)%j" &&
	set -- sweep --slurm $SMALL --sweep.ranks=1,4 --sweep.threads=4 --sweep.block=8,16 --sweep.directory="$folder" \
		--slurm.partition=p --slurm.time=5 --slurm.cores_per_node=8 --slurm.options="--hold --comment='"'a b'"'" &&
	alone "$@" && test "$(grep -c ^Submitted out)" = 2 && grep pending out &&
	alone "$@" && ! grep Submitted out && test "$(squeue -h -o "%k %l" | uniq)" = "a b 5:00" &&
	scontrol release "$(squeue -h -o %F | paste -s -d ,)" && eventually queue_is_empty &&
	alone "$@" && ! grep -E "Submitted|pending" out && test ! -e hacked &&
	holds "[.points[] | [.ranks, .nodes, .threads, .status]] == ([[1, 1], [1, 1], [4, 2], [4, 2]] | map(. + [4, \"passed\"]))" "$folder/study.json"
'

test_expect_success "a program's study goes through arrays, and its page shows the point that failed there" '
	set -- sweep --slurm --sweep.ranks=2 --sweep.size=0,7 --sweep.directory=own -- "$BUILD/tests/programs/behaviours" exit "{size}" &&
	alone "$@" && eventually queue_is_empty && refused 1 "1 of 2 points" alone "$@" &&
	holds ".points | map(.status) == [\"passed\", \"failed\"] and (.[1].reason | test(\"exit code 7\"))" own/study.json &&
	{ ! command -v chromium || oracle pages check own/report.html own/study.json; }
'

test_expect_success "variables meant for other SLURM commands neither hide a waiting job nor spoil it" '
	set -- env SQUEUE_PARTITION=other SQUEUE_STATES=R SQUEUE_NAMES=other SQUEUE_ACCOUNT=other SQUEUE_USERS=nobody SQUEUE_FORMAT2=name \
		SBATCH_WAIT=1 SBATCH_DEBUG=2 SBATCH_EXPORT=NONE SBATCH_TIMELIMIT=7 SLURM_REMOTE_CWD=/ SLURM_STDOUTMODE=none SLURM_NTASKS_PER_NODE=9 \
		"$GRIDMUL" sweep --slurm $SMALL --sweep.directory=filtered --slurm.options=--hold &&
	capture timeout 20 "$@" && job=$(squeue -h -o %F) && grep "^Submitted job $job:" out && test "$(squeue -h -o %l)" = 7:00 &&
	capture env SLURM_CLUSTERS=other "$@" && ! grep Submitted out && grep "1 of 1 points are in SLURM" out &&
	scontrol release "$job" && eventually queue_is_empty && capture "$@" &&
	holds ".points[0].status == \"passed\"" filtered/study.json && grep "^Verified: passed" filtered/logs/r1*.log &&
	refused 1 "sbatch failed" capture env SLURM_EXIT_ERROR=0 "$@" --matrix.seed=2 --slurm.partition=absent
'

test_expect_success "nor do they spoil the steps of an allocation" '
	capture sbatch --wait --output=job.out --wrap="env SLURM_REMOTE_CWD=/ SLURM_STDOUTMODE=none SLURM_LABELIO=1 SRUN_EXPORT_ENV=NONE \
		\"$GRIDMUL\" sweep --sweep.size=50 --sweep.directory=steps" && grep "^Verified: passed" steps/logs/r1*.log
'

test_expect_success "a job counts although it wrote a file that it names, and not once its input has changed" '
	echo 1 >input && set -- sweep --slurm --sweep.directory=copies -- sh -c "cp input output && exec \"\$0\" exit 0" "$BUILD/tests/programs/behaviours" &&
	alone "$@" && eventually queue_is_empty && alone "$@" && ! grep Submitted out && grep passed copies/results.csv &&
	echo 2 >input && alone "$@" && grep "the file input has changed" err && grep Submitted out && eventually queue_is_empty &&
	echo 3 >input && alone "$@" && grep "the file input has changed" err && grep Submitted out && eventually queue_is_empty
'

# A second cluster needs a database, so these two stand in for one that holds the job.
test_expect_success "a job that waits on another cluster stays queued" '
	mkdir far && printf "#!/bin/sh\necho \"42;x\"\n" >far/sbatch &&
	printf "#!/bin/sh\ncase \$* in *--clusters=x*) echo CLUSTER: x && echo 42_0 ;; esac\n" >far/squeue && chmod +x far/* &&
	set -- env PATH="$PWD/far:$PATH" "$GRIDMUL" sweep --slurm --slurm.options=--clusters=x --sweep.directory=elsewhere &&
	capture "$@" && grep Submitted out && capture "$@" && ! grep Submitted out && grep "1 of 1 points are in SLURM" out
'

test_expect_success "a cancelled point is a failed one, and a refused submission is explained" '
	set -- sweep --slurm $SMALL --sweep.directory=cancelled &&
	alone "$@" --slurm.options=--hold && scancel --user="$(id -un)" && eventually queue_is_empty &&
	refused 1 "1 of 1 points" alone "$@" && grep failed cancelled/results.csv &&
	refused 1 "sbatch failed.*partition" alone "$@" --slurm.partition=absent
'

test_expect_success "scancel leaves an interrupted record and nothing else" '
	mkdir work && ls /dev/shm >shm-before &&
	job=$(sbatch --parsable --output=long.out --cpus-per-task=1 jobscripts/hybrid.sbatch $SMALL --run.repeat=1000000 \
		--output.progress=on --output.json=work/r.json --output.html=none --output.c=work/c.npy) &&
	eventually grep -qs "s left" long.out && sleep 1 && scancel "$job" && eventually queue_is_empty &&
	test "$(ls -A work)" = r.json && holds ".interrupted and (.multiply.samples | length) > 0" work/r.json &&
	ls /dev/shm >shm-after && test_cmp shm-before shm-after
'

test_expect_success "srun without PMI is a launcher mismatch, and a crash does not hang it" '
	refused 1 "launcher mismatch.*--mpi=pmi2" capture srun --mpi=none -n 3 "$GRIDMUL" &&
	! capture env FAULT="11 1 multiply" srun --mpi=pmi2 -n 2 "$BUILD/tests/gridmul-faulty" $SMALL &&
	test $capture_code != 124 && grep "rank 1 .*SIGSEGV" err
'

test_expect_success "under srun, a signal to one rank of a long multiply leaves a record and ends them all" '
	test_expect_code 143 capture srun --mpi=pmi2 -n 3 sh -c "FAULT=\"slow 0 1000\"; [ \$SLURM_PROCID != 1 ] || FAULT=\"15 1 multiply\"
		export FAULT; exec \"\$@\"" sh "$BUILD/tests/gridmul-faulty" $SMALL --output.json=one.json && holds ".signal == 15" one.json
'

slurm_stop

test_done
