#include "record/saved/counts.h"

#include <inttypes.h>

int counts_add(uint64_t *total, uint64_t count, const struct data_file *file, uint64_t offset,
	       struct error *err)
{
	if (count > COUNTED_SAMPLES_MAX - *total)
		return error_set(
			err,
			"%s: offset %#" PRIx64 ": a count of %" PRIu64
			" takes the profile past %d samples; if it is not damaged, give its profiler's report to pcollapse, which has no such limit",
			file->name, offset, count, COUNTED_SAMPLES_MAX);
	*total += count;
	return 0;
}
