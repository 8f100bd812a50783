"""Bytes to frames to events to an answer to a scene. No I/O and no widget library."""
