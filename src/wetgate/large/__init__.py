"""The default methods for large damage: lost emulsion, stains, tears and splices."""
