/* The header of a perf.data file, and the sections that it points to. */
#pragma once

#include "record/import/data_file.h"
#include "record/import/perf/perf_info.h"

struct perf_extent {
	uint64_t end;        /* of the records; UINT64_MAX if they run to the end of the input */
	bool was_killed;     /* perf never came back to finish the header */
	bool lacks_features; /* the sections after the records are cut off */
	bool has_parts;      /* by --threads: more records are in the files data.N beside it */
};

bool perf_header_has_magic(struct str head);

/* Fills in info, its byte order too, and leaves the file at the first record. */
int perf_header_read(struct data_file *file, struct perf_info *info, struct perf_extent *ret,
		     struct error *err);
