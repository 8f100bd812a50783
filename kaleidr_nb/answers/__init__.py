"""What users hold: answers, batches and recordings, with their files, tables and GeoJSON."""
