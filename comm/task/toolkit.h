// The library's building blocks that the executable uses for its own work: reading and writing
// matrices, surveying the machine, and timing the network and the kernel. None of them plans.
#ifndef COMM_TASK_TOOLKIT_H
#define COMM_TASK_TOOLKIT_H

#include "comm/api/survey.h"
#include "comm/layout/redistribute.h"
#include "comm/scalapack/settings.h"
#include "kernels/matrix/random.h"
#include "kernels/matrix/simd.h"
#include "kernels/matrix/team.h"
#include "kernels/micro/blis_library.h"
#include "kernels/micro/kernel_choice.h"
#include "kernels/micro/peak.h"
#include "kernels/micro/rate.h"

#endif
