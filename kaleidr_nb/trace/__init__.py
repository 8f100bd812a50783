"""Recordings, and what can be learnt from them. No widget library."""
