gemm:
  - persistent_matmul
