#include "record/perf/pmu_catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "record/os/procfs.h"

#define USUAL_TRACEFS "/sys/kernel/tracing"
#define CPU_MAX 65535

void name_list_deinit(name_list *names)
{
	vec_foreach (name, names)
		free(*name);
	vec_deinit(names);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The names in parent/child that match the pattern, in order. */
static name_list list_directory(const char *parent, const char *child, struct str pattern)
{
	char *path = xasprintf("%s/%s", parent, child);
	char *wanted = str_dup(pattern);
	DIR *dir = opendir(path);
	name_list names = { 0 };

	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		if (entry->d_name[0] != '.' && fnmatch(wanted, entry->d_name, 0) == 0)
			vec_push(&names, xstrdup(entry->d_name));
	}
	if (dir)
		closedir(dir);
	free(wanted);
	free(path);
	vec_sort(&names, compare_names);
	return names;
}

static struct str first_line(const struct buf *text)
{
	struct str rest = buf_str(text);

	return str_trim(str_split(&rest, '\n'));
}

/* Takes "3" or "0-7" off a list with commas. */
static bool take_range(struct str *list, uint64_t limit, uint64_t *first, uint64_t *last)
{
	struct str range = str_split(list, ',');
	bool has_two = str_find_char(range, '-');

	if (!str_to_u64(str_split(&range, '-'), first))
		return false;
	*last = *first;
	return (!has_two || str_to_u64(range, last)) && *first <= *last && *last <= limit;
}

/* False if the PMU has no such file. */
static bool read_cpus(struct pmu *pmu, const char *file)
{
	struct buf text = procfs_read("%s/%s", pmu->dir, file);
	struct str list = first_line(&text);
	bool exists = text.len;

	for (uint64_t first, last; take_range(&list, CPU_MAX, &first, &last);) {
		while (first <= last)
			vec_push(&pmu->cpus, (uint32_t)first++);
	}
	buf_deinit(&text);
	return exists;
}

static void pmu_deinit(struct pmu *pmu)
{
	vec_deinit(&pmu->cpus);
	free(pmu->name);
	free(pmu->dir);
}

static void add_pmu(struct catalog *catalog, const char *devices, const char *name)
{
	struct pmu pmu = { .name = xstrdup(name), .dir = xasprintf("%s/%s", devices, name) };
	struct buf text = procfs_read("%s/type", pmu.dir);
	bool has_cpus = read_cpus(&pmu, "cpus");
	uint64_t type;

	pmu.is_core = has_cpus || strcmp(name, "cpu") == 0;
	pmu.is_machine_wide = !pmu.is_core && read_cpus(&pmu, "cpumask");
	/* All the cores of one kind may be offline. */
	if (str_to_u64(first_line(&text), &type) && (!has_cpus || pmu.cpus.count)) {
		pmu.type = (uint32_t)type;
		vec_push(&catalog->pmus, pmu);
	} else {
		pmu_deinit(&pmu);
	}
	buf_deinit(&text);
}

static void note_branch_depth(struct catalog *catalog, const struct pmu *pmu)
{
	struct buf text = procfs_read("%s/caps/branches", pmu->dir);
	uint64_t depth;

	if (str_to_u64(first_line(&text), &depth) && depth &&
	    (!catalog->branch_depth || depth < catalog->branch_depth))
		catalog->branch_depth = (uint32_t)depth;
	buf_deinit(&text);
}

void catalog_init_at(struct catalog *catalog, const char *devices, const char *tracefs)
{
	name_list names = list_directory(devices, ".", STR("*"));
	size_t kinds_of_core = 0;

	*catalog = (struct catalog){ .tracefs = xstrdup(tracefs) };
	vec_foreach (name, &names)
		add_pmu(catalog, devices, *name);
	name_list_deinit(&names);
	vec_foreach (pmu, &catalog->pmus)
		kinds_of_core += pmu->is_core;
	catalog->is_hybrid = kinds_of_core > 1;
	vec_foreach (pmu, &catalog->pmus) {
		if (pmu->is_core && !catalog->is_hybrid)
			vec_deinit(&pmu->cpus);
		if (pmu->is_core)
			note_branch_depth(catalog, pmu);
	}
}

/* Merely to look at its old place, under debugfs, would make the kernel mount it there. */
static char *find_tracefs(void)
{
	struct buf mounts = procfs_read("/proc/self/mounts");
	struct str found = STR(USUAL_TRACEFS);

	for (struct str rest = buf_str(&mounts); rest.len;) {
		struct str line = str_split(&rest, '\n');

		str_take_word(&line);

		struct str dir = str_take_word(&line);
		if (str_equal(str_take_word(&line), STR("tracefs"))) {
			found = dir;
			break;
		}
	}

	char *path = str_dup(found);
	buf_deinit(&mounts);
	return path;
}

void catalog_init(struct catalog *catalog)
{
	char *tracefs = find_tracefs();

	catalog_init_at(catalog, "/sys/bus/event_source/devices", tracefs);
	free(tracefs);
}

void catalog_deinit(struct catalog *catalog)
{
	vec_foreach (pmu, &catalog->pmus)
		pmu_deinit(pmu);
	vec_deinit(&catalog->pmus);
	free(catalog->tracefs);
}

const struct pmu *catalog_find_pmu(const struct catalog *catalog, struct str name)
{
	vec_foreach (pmu, &catalog->pmus) {
		if (str_equal(name, str_from(pmu->name)))
			return pmu;
	}
	return NULL;
}

static bool is_about_an_event(struct str file)
{
	return str_ends_with(file, STR(".scale")) || str_ends_with(file, STR(".unit")) ||
	       str_ends_with(file, STR(".per-pkg")) || str_ends_with(file, STR(".snapshot"));
}

void pmu_list_events(const struct pmu *pmu, name_list *names)
{
	name_list files = list_directory(pmu->dir, "events", STR("*"));

	vec_foreach (file, &files) {
		if (!is_about_an_event(str_from(*file)))
			vec_push(names, xstrdup(*file));
	}
	name_list_deinit(&files);
}

static void read_event_files(const struct pmu *pmu, const char *name, struct buf *terms,
			     struct event_spec *spec)
{
	struct buf text = procfs_read("%s/events/%s", pmu->dir, name);
	struct buf scale = procfs_read("%s/events/%s.scale", pmu->dir, name);
	struct buf unit = procfs_read("%s/events/%s.unit", pmu->dir, name);

	buf_add(terms, first_line(&text));
	spec->scale = strtod(buf_cstr(&scale), NULL);
	snprintf(spec->unit, sizeof(spec->unit), "%.*s", STR_BRIEF(first_line(&unit)));
	buf_deinit(&text);
	buf_deinit(&scale);
	buf_deinit(&unit);
}

bool pmu_read_event(const struct pmu *pmu, struct str name, struct buf *terms,
		    struct event_spec *spec)
{
	name_list names = { 0 };
	const char *found = NULL;

	pmu_list_events(pmu, &names);
	vec_foreach (known, &names) {
		if (strlen(*known) == name.len && strncasecmp(*known, name.ptr, name.len) == 0)
			found = *known;
	}
	if (found)
		read_event_files(pmu, found, terms, spec);
	name_list_deinit(&names);
	return found != NULL;
}

/* The word that "config", "config1" or "config2" names, or NULL. */
static uint64_t *config_word(struct event_code *code, struct str name)
{
	static const char *const names[CONFIG_WORDS] = { "config", "config1", "config2" };

	for (size_t i = 0; i < CONFIG_WORDS; i++) {
		if (str_equal(name, str_from(names[i])))
			return &code->config[i];
	}
	return NULL;
}

/* A format such as "config:0-7,32-35" spreads the value over those bits, from the lowest up. */
static int spread(struct str format, struct str field, uint64_t value, struct event_code *code,
		  struct error *err)
{
	uint64_t *word = config_word(code, str_split(&format, ':'));
	uint64_t rest = value;
	unsigned width = 0;

	do {
		uint64_t bit, last;

		if (!word || !take_range(&format, 63, &bit, &last))
			return error_set(err, "the field %.*s has a format that prec does not know",
					 STR_BRIEF(field));
		for (; bit <= last; bit++, rest >>= 1, width++)
			*word = (*word & ~(UINT64_C(1) << bit)) | (rest & 1) << bit;
	} while (format.len);
	if (rest)
		return error_set(err, "%#" PRIx64 " does not fit the %u bits of %.*s", value, width,
				 STR_BRIEF(field));
	return 1;
}

int pmu_set_field(const struct pmu *pmu, struct str field, uint64_t value, struct event_code *code,
		  struct error *err)
{
	uint64_t *word = config_word(code, field);

	if (word) {
		*word = value;
		return 1;
	}

	struct buf format = procfs_read("%s/format/%.*s", pmu->dir, (int)field.len, field.ptr);
	int status = format.len ? spread(first_line(&format), field, value, code, err) : 0;
	buf_deinit(&format);
	return status;
}

void pmu_describe_fields(const struct pmu *pmu, struct buf *text)
{
	name_list fields = list_directory(pmu->dir, "format", STR("*"));

	vec_foreach (field, &fields)
		buf_printf(text, "%s, ", *field);
	buf_add(text, STR("config, period, freq, name"));
	name_list_deinit(&fields);
}

int catalog_check_tracefs(const struct catalog *catalog, struct error *err)
{
	char *path = xasprintf("%s/events", catalog->tracefs);
	int cause = access(path, R_OK | X_OK) < 0 ? errno : 0;

	free(path);
	if (cause == EACCES)
		return error_set(err,
				 "this user may not read the tracepoints in %s; run prec with sudo",
				 catalog->tracefs);
	if (cause)
		return error_set(
			err,
			"tracefs, which names the tracepoints, is not mounted; run sudo mount -t tracefs none " USUAL_TRACEFS);
	return 0;
}

void catalog_list_tracepoints(const struct catalog *catalog, struct str system, struct str name,
			      name_list *names)
{
	char *events = xasprintf("%s/events", catalog->tracefs);
	name_list systems = list_directory(events, ".", system);

	vec_foreach (dir, &systems) {
		name_list entries = list_directory(events, *dir, name);

		vec_foreach (entry, &entries) {
			char *full = xasprintf("%s:%s", *dir, *entry);
			uint64_t id;

			if (catalog_tracepoint_id(catalog, str_from(full), &id))
				vec_push(names, full);
			else
				free(full);
		}
		name_list_deinit(&entries);
	}
	name_list_deinit(&systems);
	free(events);
}

bool catalog_tracepoint_id(const struct catalog *catalog, struct str name, uint64_t *ret)
{
	struct str system = str_split(&name, ':');
	struct buf text = procfs_read("%s/events/%.*s/%.*s/id", catalog->tracefs, (int)system.len,
				      system.ptr, (int)name.len, name.ptr);
	bool exists = str_to_u64(first_line(&text), ret);

	buf_deinit(&text);
	return exists;
}
