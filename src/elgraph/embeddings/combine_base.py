"""PyTorch Geometric's knowledge-graph models, importable with any supported torch.

PyTorch Geometric 2.8 calls torch.jit.script on two pooling classes as it is imported, and torch 2.16 no
longer has that function. We use no pooling, so those classes may stay plain Python.
"""

import torch

_script_is_missing = not hasattr(torch.jit, "script")
if _script_is_missing:
    vars(torch.jit)["script"] = lambda plain: plain
try:
    from torch_geometric.nn.kge import KGEModel, TransE
finally:
    if _script_is_missing:
        del vars(torch.jit)["script"]

__all__ = ["KGEModel", "TransE"]
