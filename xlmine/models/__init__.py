"""The model contract, then one module or folder per family."""
