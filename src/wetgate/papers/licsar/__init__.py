"""Licsár, Szirányi and Czúni: a rank-order dirt detector, and a classifier that the operator trains."""
