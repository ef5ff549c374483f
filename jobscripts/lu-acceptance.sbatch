#!/bin/bash
# Accepts nodes as HPL does: verified LU solves that fill the memory, with their share of the cores' peak.
# Submit from the folder that holds configs/:  sbatch jobscripts/lu-acceptance.sbatch [--section.key=value ...]
#SBATCH --job-name=gridmul-lu-acceptance

# ---- Site settings: everything that depends on your cluster is in this block. ----
##SBATCH --partition=compute
##SBATCH --account=project
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --threads-per-core=1
#SBATCH --time=2:00:00
# module load mpich blis
GRIDMUL=${GRIDMUL:-$(command -v build/gridmul || command -v gridmul)}
CONFIG=${CONFIG:-configs/lu-acceptance.ini}
# srun keeps the site's way of starting MPI, if there is one. Open MPI needs pmix.
if scontrol show config | grep -qE '^MpiDefault *= *(none|\(null\))'; then
	export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmi2}
fi
# ---- End of site settings. ----

set -eu
: "${GRIDMUL:?gridmul was not found; set GRIDMUL to its path}"

# gridmul warns at the start if the job is too short. SLURM sets this itself from release 23.02.
export SLURM_JOB_END_TIME=${SLURM_JOB_END_TIME:-$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format=%e)}

# srun does not inherit --cpus-per-task, and leaves the other ranks running when one dies.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --kill-on-bad-exit \
	"$GRIDMUL" "$CONFIG" --grid.threads="$SLURM_CPUS_PER_TASK" \
	--output.json="lu-$SLURM_JOB_ID.json" --output.html="lu-$SLURM_JOB_ID.html" "$@"
