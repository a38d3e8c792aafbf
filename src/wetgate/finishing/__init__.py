"""From a scan to a film that can be watched: steady, deflicker, crop and balance. Start at `run`."""
