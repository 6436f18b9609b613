"""Training: the estimators, and translation models tuned on a memory."""
