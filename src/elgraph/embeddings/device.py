"""Where torch trains."""

import torch

from elgraph.progress import Progress


def training_device(progress: Progress) -> torch.device:
    """The GPU if torch can compute on it, and otherwise the CPU."""
    if torch.cuda.is_available():
        # Torch also counts a GPU that is too old or too new for its kernels.
        try:
            ones = torch.ones(2, 2, device="cuda")
            (ones @ ones).sum().item()
            return torch.device("cuda")
        except Exception as error:  # CUDA's failures share no narrower class
            cause = str(error).strip().partition("\n")[0]
            progress.note(f"Training on the CPU, as torch cannot use the GPU: {cause}")
    return torch.device("cpu")
