"""A local server that plays scripts in both wire protocols. It is no AI."""
