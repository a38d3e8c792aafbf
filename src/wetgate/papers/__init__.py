"""The five papers, each whole in its own package. The modules here are what several of them share."""
