"""Many documents at once: linking them in parallel, and measuring the linker on them."""
