/* Prints what prec would ask the kernel for, given the value of -e. It opens nothing. */
#include <stdio.h>

#include "record/perf/event_parse.h"

int main(int argc, char **argv)
{
	struct catalog catalog;
	event_specs specs = { 0 };
	struct error err;

	catalog_init(&catalog);

	int status = events_parse(&catalog, str_from(argc > 1 ? argv[1] : ""), &specs, &err);
	if (status < 0)
		fprintf(stderr, "event_attributes: %s\n", err.text);
	vec_foreach (spec, &specs) {
		struct perf_event_attr attr = event_spec_attr(spec, spec->codes.items);

		printf("%u %#llx %d %d %d %d\n", attr.type, (unsigned long long)attr.config,
		       attr.exclude_user, attr.exclude_kernel, attr.exclude_hv, attr.precise_ip);
	}
	event_specs_deinit(&specs);
	catalog_deinit(&catalog);
	return status < 0;
}
