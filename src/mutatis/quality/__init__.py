"""Quality estimators: scores for translations, without a reference."""
