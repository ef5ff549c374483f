// Linked with MKL's libraries, this stands in for libblas, liblapack and libscalapack.

// MKL asks this before it uses its fast kernels, which run on AMD's processors too.
int mkl_serv_intel_cpu_true(void);

int mkl_serv_intel_cpu_true(void)
{
    return 1;
}
