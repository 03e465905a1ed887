/* What sysfs and tracefs say of this machine's PMUs and tracepoints. */
#pragma once

#include "record/perf/event_spec.h"

struct pmu {
	char *name, *dir;
	uint32_t type;
	bool is_core;         /* it counts what a CPU does */
	bool is_machine_wide; /* it counts for a whole package, on one of its CPUs */
	id_list cpus;         /* empty for all */
};

struct catalog {
	VEC(struct pmu) pmus;
	bool is_hybrid;        /* there are several kinds of core */
	uint32_t branch_depth; /* the fewest last branch records that a core has; 0 if unknown */
	char *tracefs;
};

typedef VEC(char *) name_list;

void name_list_deinit(name_list *names);

void catalog_init(struct catalog *catalog);
/* The same, with the directories that stand for /sys/bus/event_source/devices and for tracefs. */
void catalog_init_at(struct catalog *catalog, const char *devices, const char *tracefs);
void catalog_deinit(struct catalog *catalog);

/* NULL if there is none. */
const struct pmu *catalog_find_pmu(const struct catalog *catalog, struct str name);

/* Adds the names of the PMU's events, in order. */
void pmu_list_events(const struct pmu *pmu, name_list *names);

/*
 * Reads the terms that a name stands for, such as "event=0x3c,umask=1", and the event's scale and
 * unit into the spec. Case does not matter. False if the PMU has no such event.
 */
bool pmu_read_event(const struct pmu *pmu, struct str name, struct buf *terms,
		    struct event_spec *spec);

/* Puts the value in the bits that the PMU has for the field. Returns 1, 0 if it has none, or -1. */
int pmu_set_field(const struct pmu *pmu, struct str field, uint64_t value, struct event_code *code,
		  struct error *err);

/* Adds "a, b, c". */
void pmu_describe_fields(const struct pmu *pmu, struct buf *text);

/* Fails, with the remedy, if this user cannot see the tracepoints. */
int catalog_check_tracefs(const struct catalog *catalog, struct error *err);

/* Adds "SYSTEM:NAME" for each that matches the two shell patterns, in order. */
void catalog_list_tracepoints(const struct catalog *catalog, struct str system, struct str name,
			      name_list *names);

/* The config of "SYSTEM:NAME". False if there is none. */
bool catalog_tracepoint_id(const struct catalog *catalog, struct str name, uint64_t *ret);
