"""Answers as GeoJSON and tables."""
