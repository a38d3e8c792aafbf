"""The review page and its server, and bringing OUT into line with what is decided there."""
