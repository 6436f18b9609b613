"""Systems by data sets: from a configuration to runs, tables and plots."""
