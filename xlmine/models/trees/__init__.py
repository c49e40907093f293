"""Decision trees: one tree type, its growers and pruners, and ensembles of it."""
