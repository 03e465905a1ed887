#include "record/import/counts.h"

#include <inttypes.h>

#include "lib/base/diag.h"

#define MANY_SAMPLES 10000000

int counts_add(uint64_t *total, uint64_t count, const struct data_file *file, uint64_t offset,
	       struct error *err)
{
	if (count > COUNTED_SAMPLES_MAX - *total)
		return error_set(
			err,
			"%s: offset %#" PRIx64 ": a count of %" PRIu64
			" takes the profile past %d samples; if it is not damaged, give its profiler's report to pcollapse, which has no such limit",
			file->name, offset, count, COUNTED_SAMPLES_MAX);
	if (count > MANY_SAMPLES)
		diag_warn("%s: offset %#" PRIx64 ": one count is %" PRIu64
			  ", which takes long to write; if the run was short, the file is damaged",
			  file->name, offset, count);
	*total += count;
	return 0;
}
