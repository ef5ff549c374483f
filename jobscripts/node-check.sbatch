#!/bin/bash
# Checks the nodes, measures the network, and then burns them in with verified multiplies.
# Give the bench record to plans as run.calibration.
# Submit from the folder that holds configs/:  sbatch jobscripts/node-check.sbatch [--section.key=value ...]
#SBATCH --job-name=gridmul-node-check

# ---- Site settings: everything that depends on your cluster is in this block. ----
##SBATCH --partition=compute
##SBATCH --account=project
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --threads-per-core=1
#SBATCH --time=1:00:00
# module load mpich blis
GRIDMUL=${GRIDMUL:-$(command -v build/gridmul || command -v gridmul)}
CONFIG=${CONFIG:-configs/node-check.ini}
# srun keeps the site's way of starting MPI, if there is one. Open MPI needs pmix.
if scontrol show config | grep -qE '^MpiDefault *= *(none|\(null\))'; then
	export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmi2}
fi
# ---- End of site settings. ----

set -u
: "${GRIDMUL:?gridmul was not found; set GRIDMUL to its path}"

# srun does not inherit --cpus-per-task, and leaves the other ranks running when one dies.
launch=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --kill-on-bad-exit "$GRIDMUL")
# Every check runs, whatever the others found, and the job fails if any did.
status=0
trap 'status=$?' ERR
"${launch[@]}" doctor "$CONFIG" --grid.threads="$SLURM_CPUS_PER_TASK" "$@"
"${launch[@]}" bench Links "$CONFIG" --output.html="links-$SLURM_JOB_ID.html" "$@"
"${launch[@]}" bench "$CONFIG" \
	--output.json="bench-$SLURM_JOB_ID.json" --output.html="bench-$SLURM_JOB_ID.html" "$@"
"${launch[@]}" run "$CONFIG" --grid.threads="$SLURM_CPUS_PER_TASK" \
	--output.json="burn-in-$SLURM_JOB_ID.json" --output.html="burn-in-$SLURM_JOB_ID.html" "$@"
exit "$status"
