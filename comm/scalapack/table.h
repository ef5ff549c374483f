// ScaLAPACK's functions that the drop-in exports. The profiler reads the names too, so this file
// includes nothing. A row of the first table is a function that the drop-in takes over, and gives
//   its name in GRIDMUL_PGEMM_SKIP, and its symbols, which entries.c defines;
//   the row of comm/api/routines.h that has its shapes, its flops and its algorithm;
//   its arguments, in ScaLAPACK's order, by the fields of a FortranCall that they go to, where the
//   matrix that it writes is `c`;
//   the function in rules.c that knows what else ScaLAPACK asks or implies, such as that the
//   matrix be `aligned`, with square blocks and its start at the corner of one;
//   the multiply-adds, or entries of a move, below which GRIDMUL_PGEMM=auto forwards a call at
//   once. core/choice.c decides about the larger ones.
#ifndef COMM_SCALAPACK_TABLE_H
#define COMM_SCALAPACK_TABLE_H

// clang-format off
#define FUNCTION_TABLE(ROW) \
    ROW(gemm,   ALL(psgemm, pdgemm, pcgemm, pzgemm),         GEMM,  GEMM_ARGUMENTS,   as_given,  1 << 15) \
    ROW(syrk,   ALL(pssyrk, pdsyrk, pcsyrk, pzsyrk),         SYRK,  SYRK_ARGUMENTS,   as_given,  1 << 20) \
    ROW(herk,   COMPLEX(pcherk, pzherk),                     HERK,  SYRK_ARGUMENTS,   as_given,  1 << 20) \
    ROW(syr2k,  ALL(pssyr2k, pdsyr2k, pcsyr2k, pzsyr2k),     SYR2K, SYR2K_ARGUMENTS,  as_given,  1 << 20) \
    ROW(her2k,  COMPLEX(pcher2k, pzher2k),                   HER2K, SYR2K_ARGUMENTS,  as_given,  1 << 20) \
    ROW(symm,   ALL(pssymm, pdsymm, pcsymm, pzsymm),         SYMM,  SYMM_ARGUMENTS,   as_given,  1 << 20) \
    ROW(hemm,   COMPLEX(pchemm, pzhemm),                     HEMM,  SYMM_ARGUMENTS,   as_given,  1 << 20) \
    ROW(trmm,   ALL(pstrmm, pdtrmm, pctrmm, pztrmm),         TRMM,  TRMM_ARGUMENTS,   as_given,  1 << 20) \
    ROW(geadd,  ALL(psgeadd, pdgeadd, pcgeadd, pzgeadd),     GEADD, GEADD_ARGUMENTS,  as_given,  1 << 13) \
    ROW(tran,   REAL(pstran, pdtran),                        GEADD, TRAN_ARGUMENTS,   as_tran,   1 << 13) \
    ROW(tranu,  COMPLEX(pctranu, pztranu),                   GEADD, TRAN_ARGUMENTS,   as_tran,   1 << 13) \
    ROW(tranc,  COMPLEX(pctranc, pztranc),                   GEADD, TRAN_ARGUMENTS,   as_tran,   1 << 13) \
    ROW(gemr2d, ALL(psgemr2d, pdgemr2d, pcgemr2d, pzgemr2d), GEADD, GEMR2D_ARGUMENTS, as_gemr2d, 1 << 13) \
    ROW(trsm,   ALL(pstrsm, pdtrsm, pctrsm, pztrsm),         TRSM,  TRMM_ARGUMENTS,   as_given,  1 << 20) \
    ROW(potrf,  ALL(pspotrf, pdpotrf, pcpotrf, pzpotrf),     POTRF, POTRF_ARGUMENTS,  aligned,   1 << 20) \
    ROW(getrf,  ALL(psgetrf, pdgetrf, pcgetrf, pzgetrf),     GETRF, GETRF_ARGUMENTS,  aligned,   1 << 20) \
    ROW(trtri,  ALL(pstrtri, pdtrtri, pctrtri, pztrtri),     TRTRI, TRTRI_ARGUMENTS,  aligned,   1 << 20) \
    ROW(lauum,  ALL(pslauum, pdlauum, pclauum, pzlauum),     LAUUM, LAUUM_ARGUMENTS,  aligned,   1 << 20) \
    ROW(sygst,  REAL(pssygst, pdsygst),                      SYGST, SYGST_ARGUMENTS,  as_sygst,  1 << 20) \
    ROW(hegst,  COMPLEX(pchegst, pzhegst),                   SYGST, SYGST_ARGUMENTS,  as_sygst,  1 << 20) \
    ROW(syngst, REAL(pssyngst, pdsyngst),                    SYGST, SYNGST_ARGUMENTS, as_sygst,  1 << 20) \
    ROW(hengst, COMPLEX(pchengst, pzhengst),                 SYGST, SYNGST_ARGUMENTS, as_sygst,  1 << 20) \
    ROW(sytrd,  REAL(pssytrd, pdsytrd),                      SYTRD, SYTRD_ARGUMENTS,  aligned,   1 << 20) \
    ROW(hetrd,  COMPLEX(pchetrd, pzhetrd),                   SYTRD, SYTRD_ARGUMENTS,  aligned,   1 << 20) \
    ROW(syntrd, REAL(pssyntrd, pdsyntrd),                    SYTRD, SYTRD_ARGUMENTS,  aligned,   1 << 20) \
    ROW(hentrd, COMPLEX(pchentrd, pzhentrd),                 SYTRD, HENTRD_ARGUMENTS, aligned,   1 << 20) \
    ROW(stedc,  REAL(psstedc, pdstedc),                      STEDC, STEDC_ARGUMENTS,  as_stedc,  1 << 20) \
    ROW(ormtr,  REAL(psormtr, pdormtr),                      ORMTR, ORMTR_ARGUMENTS,  as_ormtr,  1 << 20) \
    ROW(unmtr,  COMPLEX(pcunmtr, pzunmtr),                   ORMTR, ORMTR_ARGUMENTS,  as_ormtr,  1 << 20) \
    ROW(syev,   REAL(pssyev, pdsyev),                        HEEV,  SYEV_ARGUMENTS,   as_syev,   1 << 20) \
    ROW(heev,   COMPLEX(pcheev, pzheev),                     HEEV,  HEEV_ARGUMENTS,   as_syev,   1 << 20) \
    ROW(syevd,  REAL(pssyevd, pdsyevd),                      HEEV,  SYEVD_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(heevd,  COMPLEX(pcheevd, pzheevd),                   HEEV,  HEEVD_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(syevr,  REAL(pssyevr, pdsyevr),                      HEEV,  SYEVR_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(heevr,  COMPLEX(pcheevr, pzheevr),                   HEEV,  HEEVR_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(syevx,  REAL(pssyevx, pdsyevx),                      HEEV,  SYEVX_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(heevx,  COMPLEX(pcheevx, pzheevx),                   HEEV,  HEEVX_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(sygvx,  REAL(pssygvx, pdsygvx),                      HEGV,  SYGVX_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(hegvx,  COMPLEX(pchegvx, pzhegvx),                   HEGV,  HEGVX_ARGUMENTS,  as_syev,   1 << 20) \
    ROW(geqrf,  ALL(psgeqrf, pdgeqrf, pcgeqrf, pzgeqrf),     GEQRF, GEQRF_ARGUMENTS,  as_geqrf,  1 << 20) \
    ROW(ormqr,  REAL(psormqr, pdormqr),                      UNMQR, ORMQR_ARGUMENTS,  as_geqrf,  1 << 20) \
    ROW(unmqr,  COMPLEX(pcunmqr, pzunmqr),                   UNMQR, ORMQR_ARGUMENTS,  as_geqrf,  1 << 20) \
    ROW(orgqr,  REAL(psorgqr, pdorgqr),                      UNGQR, ORGQR_ARGUMENTS,  as_geqrf,  1 << 20) \
    ROW(ungqr,  COMPLEX(pcungqr, pzungqr),                   UNGQR, ORGQR_ARGUMENTS,  as_geqrf,  1 << 20) \
    ROW(gesvd,  REAL(psgesvd, pdgesvd),                      GESVD, GESVD_ARGUMENTS,  as_gesvd,  1 << 20)

// These drivers stay ScaLAPACK's, and gain by calling the functions above. timers.c times them. A row
// ends with the place of `lwork` among the driver's arguments, from 1, or 0 if it has none.
#define DRIVER_TABLE(ROW) \
    ROW(gesv,  ALL(psgesv, pdgesv, pcgesv, pzgesv),     0) \
    ROW(getrs, ALL(psgetrs, pdgetrs, pcgetrs, pzgetrs), 0) \
    ROW(getri, ALL(psgetri, pdgetri, pcgetri, pzgetri), 8) \
    ROW(posv,  ALL(psposv, pdposv, pcposv, pzposv),     0) \
    ROW(potrs, ALL(pspotrs, pdpotrs, pcpotrs, pzpotrs), 0) \
    ROW(potri, ALL(pspotri, pdpotri, pcpotri, pzpotri), 0) \
    ROW(gels,  ALL(psgels, pdgels, pcgels, pzgels),     14)

// A routine that is written in Fortran also takes the length of each of its strings, at the end.
#define MATRIX(X, name) X(name) X(i##name) X(j##name) X(desc##name)
#define GEMM_ARGUMENTS(X) X(transa) X(transb) X(m) X(n) X(k) X(alpha) MATRIX(X, a) MATRIX(X, b) X(beta) MATRIX(X, c)
#define SYRK_ARGUMENTS(X) X(uplo) X(transa) X(n) X(k) X(alpha) MATRIX(X, a) X(beta) MATRIX(X, c)
#define SYR2K_ARGUMENTS(X) X(uplo) X(transa) X(n) X(k) X(alpha) MATRIX(X, a) MATRIX(X, b) X(beta) MATRIX(X, c)
#define SYMM_ARGUMENTS(X) X(side) X(uplo) X(m) X(n) X(alpha) MATRIX(X, a) MATRIX(X, b) X(beta) MATRIX(X, c)
#define TRMM_ARGUMENTS(X) X(side) X(uplo) X(transa) X(diag) X(m) X(n) X(alpha) MATRIX(X, a) MATRIX(X, c)
#define TRAN_ARGUMENTS(X) X(m) X(n) X(alpha) MATRIX(X, a) X(beta) MATRIX(X, c)
#define GEADD_ARGUMENTS(X) X(transa) TRAN_ARGUMENTS(X)
#define GEMR2D_ARGUMENTS(X) X(m) X(n) MATRIX(X, a) MATRIX(X, c) X(ictxt)
#define LAUUM_ARGUMENTS(X) X(uplo) X(n) MATRIX(X, c) X(length1)
#define POTRF_ARGUMENTS(X) X(uplo) X(n) MATRIX(X, c) X(info) X(length1)
#define GETRF_ARGUMENTS(X) X(m) X(n) MATRIX(X, c) X(ipiv) X(info)
#define TRTRI_ARGUMENTS(X) X(uplo) X(diag) X(n) MATRIX(X, c) X(info) X(length1) X(length2)
#define PENCIL(X) X(ibtype) X(uplo) X(n) MATRIX(X, c) MATRIX(X, a) X(scale)
#define SYGST_ARGUMENTS(X) PENCIL(X) X(info) X(length1)
#define SYNGST_ARGUMENTS(X) PENCIL(X) X(work) X(lwork) X(info) X(length1)
#define REDUCTION(X) X(uplo) X(n) MATRIX(X, c) X(d) X(e) X(tau) X(work) X(lwork)
#define SYTRD_ARGUMENTS(X) REDUCTION(X) X(info) X(length1)
#define HENTRD_ARGUMENTS(X) REDUCTION(X) X(rwork) X(lrwork) X(info) X(length1)
#define STEDC_ARGUMENTS(X) \
    X(compz) X(n) X(d) X(e) MATRIX(X, c) X(work) X(lwork) X(iwork) X(liwork) X(info) X(length1)
#define ORMTR_ARGUMENTS(X) \
    X(side) X(uplo) X(transa) X(m) X(n) MATRIX(X, a) X(tau) MATRIX(X, c) X(work) X(lwork) X(info) \
    X(length1) X(length2) X(length3)
#define WORK(X) X(work) X(lwork)
#define RWORK(X) WORK(X) X(rwork) X(lrwork)
#define IWORK(X) X(iwork) X(liwork)
#define TWO_LETTERS(X) X(info) X(length1) X(length2)
#define WHOLE_SPECTRUM(X) X(jobz) X(uplo) X(n) MATRIX(X, c) X(w) MATRIX(X, a)
#define SYEV_ARGUMENTS(X) WHOLE_SPECTRUM(X) WORK(X) TWO_LETTERS(X)
#define HEEV_ARGUMENTS(X) WHOLE_SPECTRUM(X) RWORK(X) TWO_LETTERS(X)
#define SYEVD_ARGUMENTS(X) WHOLE_SPECTRUM(X) WORK(X) IWORK(X) TWO_LETTERS(X)
#define HEEVD_ARGUMENTS(X) WHOLE_SPECTRUM(X) RWORK(X) IWORK(X) TWO_LETTERS(X)
#define SOME(X) X(jobz) X(range) X(uplo) X(n) MATRIX(X, c)
#define BOUNDS(X) X(vl) X(vu) X(il) X(iu)
#define BY_MRRR(X) SOME(X) BOUNDS(X) X(found) X(nz) X(w) MATRIX(X, a)
#define SYEVR_ARGUMENTS(X) BY_MRRR(X) WORK(X) IWORK(X) TWO_LETTERS(X) X(length3)
#define HEEVR_ARGUMENTS(X) BY_MRRR(X) RWORK(X) IWORK(X) TWO_LETTERS(X) X(length3)
#define EXPERT(X) BOUNDS(X) X(abstol) X(found) X(nz) X(w) X(orfac) MATRIX(X, a)
#define CLUSTERS(X) IWORK(X) X(ifail) X(iclustr) X(gap) TWO_LETTERS(X) X(length3)
#define SYEVX_ARGUMENTS(X) SOME(X) EXPERT(X) WORK(X) CLUSTERS(X)
#define HEEVX_ARGUMENTS(X) SOME(X) EXPERT(X) RWORK(X) CLUSTERS(X)
#define SYGVX_ARGUMENTS(X) X(ibtype) SOME(X) MATRIX(X, b) EXPERT(X) WORK(X) CLUSTERS(X)
#define HEGVX_ARGUMENTS(X) X(ibtype) SOME(X) MATRIX(X, b) EXPERT(X) RWORK(X) CLUSTERS(X)
#define GEQRF_ARGUMENTS(X) X(m) X(n) MATRIX(X, c) X(tau) WORK(X) X(info)
#define ORGQR_ARGUMENTS(X) X(m) X(n) X(k) MATRIX(X, c) X(tau) WORK(X) X(info)
#define ORMQR_ARGUMENTS(X) X(side) X(transa) X(m) X(n) X(k) MATRIX(X, a) X(tau) MATRIX(X, c) WORK(X) TWO_LETTERS(X)
#define SINGULAR(X) X(jobz) X(jobvt) X(m) X(n) MATRIX(X, c) X(w) MATRIX(X, a) MATRIX(X, b) WORK(X)
#define GESVD_ARGUMENTS(X) SINGULAR(X) TWO_LETTERS(X)
#define COMPLEX_GESVD_ARGUMENTS(X) SINGULAR(X) X(rwork) TWO_LETTERS(X)
// clang-format on

#define FUNCTION_ID(name, ...) FUNCTION_##name,
typedef enum { FUNCTION_TABLE(FUNCTION_ID) FUNCTION_COUNT } FunctionId;

#endif
