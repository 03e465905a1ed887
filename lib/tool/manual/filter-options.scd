*--time-order*
	Keep the input's order and merge only neighbouring lines, for a flame
	chart. Metadata that says the stacks are in time order does the same.

*--no-meta*
	Leave out the metadata line. Otherwise it is passed on with its totals
	unchanged.
