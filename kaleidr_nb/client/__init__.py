"""Requests, deadlines, refusals and conversations. No widget library."""
