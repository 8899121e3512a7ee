"""Posts as feeds send them and as people save them."""
