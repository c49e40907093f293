"""One function per user action: read, compute, write."""
