"""The senses of keywords, measured on samples from a crawl, and the beacons that tell them apart in posts."""
