"""`import`: edge lists, pages and archives."""
