/* Directories that stand for the sysfs of machines with a PMU, and for tracefs. */
#pragma once

#include <stdio.h>

#include "record/perf/pmu_catalog.h"
#include "tests/unit/scratch.h"

/* With the layouts of an Intel CPU, an AMD one's split event field, and a hybrid Intel CPU. */
static const char *const mock_files[][2] = {
	{ "plain/cpu/type", "4" },
	{ "plain/cpu/format/event", "config:0-7,32-35" },
	{ "plain/cpu/format/umask", "config:8-15" },
	{ "plain/cpu/format/edge", "config:18" },
	{ "plain/cpu/format/ldlat", "config1:0-15" },
	{ "plain/cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ "plain/cpu/events/needy", "event=0x1,umask=?" },
	{ "plain/power/type", "9" },
	{ "plain/power/cpumask", "0" },
	{ "plain/power/format/event", "config:0-7" },
	{ "plain/power/events/energy-pkg", "event=0x02" },
	{ "plain/power/events/energy-pkg.scale", "2.5e-10" },
	{ "plain/power/events/energy-pkg.unit", "Joules" },
	{ "hybrid/cpu_core/type", "4" },
	{ "hybrid/cpu_core/cpus", "0-1" },
	{ "hybrid/cpu_core/format/event", "config:0-7" },
	{ "hybrid/cpu_core/events/mem-stores", "event=0xcd" },
	{ "hybrid/cpu_core/events/slots", "event=0x04" },
	{ "hybrid/cpu_atom/type", "10" },
	{ "hybrid/cpu_atom/cpus", "2,3" },
	{ "hybrid/cpu_atom/format/event", "config:0-7" },
	{ "hybrid/cpu_atom/events/mem-stores", "event=0xd0" },
	{ "tracing/events/enable", "0" },
	{ "tracing/events/sched/enable", "0" },
	{ "tracing/events/sched/sched_switch/id", "361" },
	{ "tracing/events/sched/sched_wakeup/id", "363" },
	{ "tracing/events/9p/9p_client_req/id", "77" },
};

static char mock_root[] = "/tmp/pflame-sysfs-XXXXXX";
static struct catalog plain_machine, hybrid_machine;

static inline void mock_write(const char *name, const char *text)
{
	char *path = scratch_path(mock_root, name);
	FILE *file = must_allocate(fopen(path, "w"));

	fprintf(file, "%s\n", text);
	fclose(file);
	free(path);
}

static inline void mock_read(struct catalog *catalog, const char *machine)
{
	char *devices = xasprintf("%s/%s", mock_root, machine);
	char *tracefs = xasprintf("%s/tracing", mock_root);

	catalog_init_at(catalog, devices, tracefs);
	free(devices);
	free(tracefs);
}

static inline int mock_sysfs_create(void **state)
{
	if (!mkdtemp(mock_root))
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(mock_files); i++)
		mock_write(mock_files[i][0], mock_files[i][1]);
	mock_read(&plain_machine, "plain");
	mock_read(&hybrid_machine, "hybrid");
	return 0;
}

static inline int mock_sysfs_destroy(void **state)
{
	catalog_deinit(&plain_machine);
	catalog_deinit(&hybrid_machine);
	return scratch_remove(mock_root);
}
