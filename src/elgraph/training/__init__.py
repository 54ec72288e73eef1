"""Examples, and the fitting of every model. Nothing in `linker` imports this."""
