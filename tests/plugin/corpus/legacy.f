C     Operators, and loops that resemble them, in Fortran 77.

C     expect: gemm
      SUBROUTINE MXM(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 10 I = 1, M
      DO 10 J = 1, N
      C(I,J) = 0.0D0
      DO 10 L = 1, K
   10 C(I,J) = C(I,J) + A(I,L)*B(L,J)
      END

C     expect: gemm
      SUBROUTINE MXMCOL(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 40 J = 1, N
         DO 10 I = 1, M
            C(I,J) = BETA*C(I,J)
   10    CONTINUE
         DO 30 L = 1, K
            TEMP = ALPHA*B(L,J)
            DO 20 I = 1, M
               C(I,J) = C(I,J) + TEMP*A(I,L)
   20       CONTINUE
   30    CONTINUE
   40 CONTINUE
      END

C     expect: gemm
      SUBROUTINE MXMCOM(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      COMMON /WORK/ S, I, J, L
      DO 20 J = 1, N
         DO 20 I = 1, M
            S = 0
            DO 10 L = 1, K
   10       S = S + A(L,I)*B(L,J)
   20 C(I,J) = S
      END

C     expect: gemm
      SUBROUTINE GMPRD_F32(M, N, K, ALPHA, BETA, A, B, C, LD)
      DIMENSION A(*), B(*), C(*)
      IR = 0
      IK = -K
      DO 10 J = 1, N
      IK = IK + K
      DO 10 I = 1, M
      IR = IR + 1
      JI = I - M
      IB = IK
      C(IR) = 0
      DO 10 L = 1, K
      JI = JI + M
      IB = IB + 1
   10 C(IR) = C(IR) + A(JI)*B(IB)
      END

C     expect: gemm missed: gemm
      SUBROUTINE MXMSKP(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 30 J = 1, N
         DO 20 L = 1, K
            IF (B(L,J) .EQ. 0.0D0) GO TO 20
            DO 10 I = 1, M
   10       C(I,J) = C(I,J) + A(I,L)*B(L,J)
   20    CONTINUE
   30 CONTINUE
      END

C     expect: syr2k
      SUBROUTINE RANK2K(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 30 J = 1, N
         DO 20 L = 1, K
            T1 = ALPHA*B(J,L)
            T2 = ALPHA*A(J,L)
            DO 10 I = J, N
               C(I,J) = C(I,J) + A(I,L)*T1 + B(I,L)*T2
   10       CONTINUE
   20    CONTINUE
   30 CONTINUE
      END

C     expect: symm
      SUBROUTINE SYMRGT(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 50 J = 1, N
         DO 10 I = 1, M
   10    C(I,J) = A(J,J)*B(I,J)
         DO 20 L = 1, J - 1
         DO 20 I = 1, M
   20    C(I,J) = C(I,J) + A(L,J)*B(I,L)
         DO 30 L = J + 1, N
         DO 30 I = 1, M
   30    C(I,J) = C(I,J) + A(J,L)*B(I,L)
   50 CONTINUE
      END

C     expect: trmm
      SUBROUTINE TRIMUL(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 30 J = 1, N
         DO 20 L = 1, M
            TEMP = ALPHA*C(L,J)
            DO 10 I = 1, L - 1
               C(I,J) = C(I,J) + TEMP*A(I,L)
   10       CONTINUE
            C(L,J) = TEMP*A(L,L)
   20    CONTINUE
   30 CONTINUE
      END

C     expect: trsm
      SUBROUTINE BAKSUB(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 30 J = 1, N
         DO 20 LB = 1, M
            L = M + 1 - LB
            C(L,J) = C(L,J)/A(L,L)
            T = -C(L,J)
            DO 10 I = 1, L - 1
   10       C(I,J) = C(I,J) + T*A(I,L)
   20    CONTINUE
   30 CONTINUE
      END

C     expect: gemv
      SUBROUTINE MXVGO(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(*), C(*)
      IF (M .LE. 0 .OR. N .LE. 0) RETURN
      J = 0
   10 J = J + 1
      I = 0
   20 I = I + 1
      C(I) = C(I) + B(J)*A(I,J)
      IF (I .LT. M) GO TO 20
      IF (J - N) 10, 30, 30
   30 RETURN
      END

C     expect: symv
      SUBROUTINE SYMVEC(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(*), C(*)
      DO 20 J = 1, N
         T1 = ALPHA*B(J)
         T2 = 0.0D0
         DO 10 I = 1, J - 1
            C(I) = C(I) + T1*A(I,J)
            T2 = T2 + A(I,J)*B(I)
   10    CONTINUE
         C(J) = C(J) + T1*A(J,J) + ALPHA*T2
   20 CONTINUE
      END

C     expect: ger
      SUBROUTINE ELIM(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 30 L = 1, MIN(N - 1, 4)
         DO 10 I = L + 1, N
   10    C(I,L) = -C(I,L)/C(L,L)
         DO 20 J = L + 1, N
            T = C(L,J)
            DO 20 I = L + 1, N
   20    C(I,J) = C(I,J) + T*C(I,L)
   30 CONTINUE
      END

C     expect: trsv
      SUBROUTINE FORSUB_F32(M, N, K, ALPHA, BETA, A, B, C, LD)
      DIMENSION A(LD,*), B(*), C(*)
      DO 20 J = 1, N
         C(J) = C(J)/A(J,J)
         DO 10 I = J + 1, N
   10    C(I) = C(I) - C(J)*A(I,J)
   20 CONTINUE
      END

C     expect: dot
      SUBROUTINE DOTINC(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(*), B(*), C(*)
      S = 0.0D0
      IX = 1
      IY = 1
      DO 10 I = 1, N
         S = S + A(IX)*B(IY)
         IX = IX + M
         IY = IY + K
   10 CONTINUE
      C(1) = S
      END

C     expect: axpy
      SUBROUTINE AXPY4(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(*), B(*), C(*)
      MR = MOD(N, 4)
      DO 10 I = 1, MR
   10 C(I) = C(I) + ALPHA*A(I)
      DO 20 I = MR + 1, N, 4
         C(I) = C(I) + ALPHA*A(I)
         C(I+1) = C(I+1) + ALPHA*A(I+1)
         C(I+2) = C(I+2) + ALPHA*A(I+2)
         C(I+3) = C(I+3) + ALPHA*A(I+3)
   20 CONTINUE
      END

C     expect: scal
      SUBROUTINE SCALE_F32(M, N, K, ALPHA, BETA, A, B, C, LD)
      DIMENSION A(*), B(*), C(*)
      DO 10 I = 1, N*M, M
   10 C(I) = ALPHA*C(I)
      END

C     expect: nrm2
      SUBROUTINE ENORM(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(*), B(*), C(*)
      S = 0
      DO 10 I = 1, N
   10 S = S + A(I)**2
      C(1) = DSQRT(S)
      END

C     expect: csr_mv
      SUBROUTINE AMUX(M, N, K, ALPHA, BETA, A, B, C, LD, IA, JA)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(*), B(*), C(*), IA(*), JA(*)
      DO 20 I = 1, N
         T = 0.0D0
         DO 10 L = IA(I), IA(I+1) - 1
            T = T + A(L)*B(JA(L))
   10    CONTINUE
         C(I) = T
   20 CONTINUE
      END

C     expect: nothing  like: gemm  products: none
      SUBROUTINE FLOYD(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(LD,*), C(LD,*)
      DO 10 L = 1, N
      DO 10 J = 1, N
      DO 10 I = 1, N
   10 C(I,J) = MIN(C(I,J), ABS(C(I,L)) + ABS(C(L,J)))
      END

C     expect: nothing  like: gemv  allow: dot
      SUBROUTINE SOR(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LD,*), B(*), C(*)
      DO 20 I = 1, N
         R = B(I)
         DO 10 J = 1, N
   10    R = R - A(I,J)*C(J)
   20 C(I) = C(I) + ALPHA*R/A(I,I)
      END

C     expect: nothing  like: axpy
      SUBROUTINE TRIDAG(M, N, K, ALPHA, BETA, A, B, C, LD)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(*), B(*), C(*)
      DO 10 I = 2, N
   10 C(I) = C(I) - A(I)*C(I-1)
      END
