"""One module per wizard. Its `build` puts pages in order, and turns their answers into a task's request."""
