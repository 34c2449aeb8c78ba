"""Finding placeholders, typos and rows in another unit among the lab values, while a rare true value survives."""
