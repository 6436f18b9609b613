"""Policies: which candidates to ask for, and which one wins. They do no input or output."""
