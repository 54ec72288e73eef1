"""Linking computes on the calling thread alone, and leaves the settings of all other threads as they are.

Its arrays are too small to gain from a pool of threads. A pool spins while it waits, which stalls other
processes on the same cores, and it hangs after a fork.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

# These two limits hold for one thread. `torch.set_num_threads` would hold for every thread started later.
_OPENMP = ThreadpoolController().select(user_api="openmp")
_swap_mkl_limit = getattr(ctypes.CDLL(torch._C.__file__), "MKL_Set_Num_Threads_Local", int)


@contextmanager
def one_thread() -> Iterator[None]:
    torch.get_num_threads()  # A thread's first call sets its limits, and would undo ours.
    with _OPENMP.limit(limits=1):
        mkl_limit = _swap_mkl_limit(1)
        try:
            yield
        finally:
            _swap_mkl_limit(mkl_limit)


def matrix_product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """`left @ right` by torch, for all but tiny matrices: NumPy's threads have no limit by thread."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()
