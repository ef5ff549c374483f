#!/bin/bash
# One hybrid MPI + OpenMP multiply. One rank for each NUMA domain is a good start.
# Submit from the folder that holds configs/:  sbatch jobscripts/hybrid.sbatch [--section.key=value ...]
#SBATCH --job-name=gridmul-hybrid

# ---- Site settings: everything that depends on your cluster is in this block. ----
##SBATCH --partition=compute
##SBATCH --account=project
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --threads-per-core=1
#SBATCH --time=0:10:00
# module load mpich blis
GRIDMUL=${GRIDMUL:-$(command -v build/gridmul || command -v gridmul)}
CONFIG=${CONFIG:-configs/hybrid.ini}
# srun keeps the site's way of starting MPI, if there is one. Open MPI needs pmix.
if scontrol show config | grep -qE '^MpiDefault *= *(none|\(null\))'; then
	export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmi2}
fi
# ---- End of site settings. ----

set -eu
: "${GRIDMUL:?gridmul was not found; set GRIDMUL to its path}"

# srun does not inherit --cpus-per-task, and leaves the other ranks running when one dies.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --kill-on-bad-exit \
	"$GRIDMUL" "$CONFIG" --grid.threads="$SLURM_CPUS_PER_TASK" \
	--output.json="run-$SLURM_JOB_ID.json" --output.html="run-$SLURM_JOB_ID.html" "$@"
