"""What a detector hands to a remover: a speck or a line. Every method, the default or a paper's, speaks in these."""
