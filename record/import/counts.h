/* For formats that hold counts of samples, where the stream has one record for each sample. */
#pragma once

#include "record/import/data_file.h"

/* So many records already take minutes to write and read. A damaged count would take days. */
#define COUNTED_SAMPLES_MAX 100000000

/* Adds the count found at an offset of the file to *total. Fails if that passes the limit. */
int counts_add(uint64_t *total, uint64_t count, const struct data_file *file, uint64_t offset,
	       struct error *err);
