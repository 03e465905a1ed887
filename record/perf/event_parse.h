/* Reads the value of -e, in perf's syntax or OProfile's. It opens nothing. */
#pragma once

#include "record/perf/pmu_catalog.h"

/* Adds the events of one -e. The caller frees the specs even if it fails. */
int events_parse(const struct catalog *catalog, struct str text, event_specs *specs,
		 struct error *err);

/* The same for every -e. */
int events_parse_all(const struct catalog *catalog, const string_list *texts, event_specs *specs,
		     struct error *err);
