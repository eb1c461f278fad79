"""What a text says: its terms, their weights, its phrases, and whether it is a soft 404."""
