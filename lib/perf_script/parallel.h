/*
 * Reads plain samples on several threads. Each takes pieces of the input that start at a plain
 * header, names their frames, and then adds their stacks to the one profile; sums do not depend on
 * who read what. From a piece's first sample that is not plain, the caller reads it, in the input's
 * order.
 */
#pragma once

#include "lib/input/input.h"
#include "lib/perf_script/reader.h"

/*
 * Reads in->lines until only `keep` bytes are left, which hold the next header, and ends the last
 * sample. It is called on any thread, but on one at a time.
 */
typedef int piece_reader(void *context, size_t keep);

/*
 * in->lines starts with a plain header, no sample is open, and reader's sink has seen one. Returns
 * 0 with the same true, at the last sample or where plain headers end; or -1. read_piece reports
 * its errors in err too.
 */
int parallel_read(struct input *in, struct reader *reader, piece_reader *read_piece, void *context,
		  struct error *err);
