"""Answers as HTML and as marks for a map. Text from outside is escaped here. No widget library."""
