/*
 * libdw opens the files that DWARF names with a plain open(2), and cannot be handed them instead.
 * A binary's owner could make it wait for a FIFO, touch a device or read a secret, and no check
 * beforehand would hold. So this takes the place of that function.
 */
#pragma once

enum open_rule {
	OPEN_ANYTHING,
	OPEN_REGULAR_FILES, /* as open_regular_file() does */
	OPEN_NOTHING,
};

/* Holds for the libraries that this thread calls, until it is set back to OPEN_ANYTHING. */
void open_guard_set(enum open_rule rule);
