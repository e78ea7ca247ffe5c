"""Give every row its cluster, on the executors."""
