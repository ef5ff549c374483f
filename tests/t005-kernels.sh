#!/bin/sh
test_description="Our own micro-kernels, on every instruction set within reach"
. "$(dirname "$0")/lib/harness.sh"

grep -q avx512f /proc/cpuinfo && test_set_prereq AVX512
command -v aarch64-linux-gnu-gcc >/dev/null && command -v qemu-aarch64 >/dev/null && test_set_prereq AARCH64

test_expect_success AVX2 "AVX2" 'capture "$BUILD/tests/kernels" && grep -x haswell out'
test_expect_success AVX512 "AVX-512" 'capture "$BUILD/tests/kernels" && grep -x skx out'

test_expect_success AARCH64,UNSANITIZED "AArch64, under emulation" '
	make -C "$ROOT" BUILD="$BUILD" "$BUILD/tests/kernels-aarch64" &&
	capture qemu-aarch64 -L /usr/aarch64-linux-gnu "$BUILD/tests/kernels-aarch64" && grep -x armv8a out
'

test_done
