"""What one node costs when it is idle, when it releases a hold, and when its queue is full."""
