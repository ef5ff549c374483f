#!/bin/bash
# A strong scaling study in one allocation, which must hold the largest point.
# Submit from the folder that holds configs/:  sbatch jobscripts/strong-scaling.sbatch [--section.key=value ...]
#SBATCH --job-name=gridmul-strong-scaling

# ---- Site settings: everything that depends on your cluster is in this block. ----
##SBATCH --partition=compute
##SBATCH --account=project
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=1
#SBATCH --threads-per-core=1
#SBATCH --time=0:30:00
# module load mpich blis
GRIDMUL=${GRIDMUL:-$(command -v build/gridmul || command -v gridmul)}
CONFIG=${CONFIG:-configs/strong-scaling.ini}
# ---- End of site settings. ----

set -eu
: "${GRIDMUL:?gridmul was not found; set GRIDMUL to its path}"

# The sweep calls srun for each point. If time runs out, submit again and it goes on from there.
exec "$GRIDMUL" sweep "$CONFIG" "$@"
