"""Ways to rank a memory's pairs for a query. `Memory.retriever` hands them out by name."""
