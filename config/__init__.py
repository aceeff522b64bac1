import os

# Set before NumPy loads. Our products are small, and idle BLAS threads spin on the cores that workers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
