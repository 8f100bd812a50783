"""The widgets. They draw states, and never interpret an event."""
