"""Run once by the installer. Python compiles a module when it first loads it, which would delay the first click."""

import pkgutil
from importlib import import_module

if __name__ == "__main__":
    for module in pkgutil.walk_packages(import_module("xlmine").__path__, "xlmine."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    # These load only when a model is fitted.
    for name in ("sklearn.ensemble", "sklearn.linear_model", "scipy.stats"):
        import_module(name)
