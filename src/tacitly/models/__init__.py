"""Questions for a model, the queue that keeps them, and whoever answers."""
