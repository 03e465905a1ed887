/* OProfile's session directories: counts for each address, and for each pair in a call chain. */
#include <inttypes.h>

#include "lib/base/diag.h"
#include "record/import/estimate.h"
#include "record/import/oprofile/oprofile_images.h"

/* The samples of one event in one program, and in one thread or CPU where those are kept apart. */
struct group {
	struct queued_sample model;
	struct estimate estimate;
};

struct reader {
	struct session *session;
	struct oprofile_tree tree;
	struct oprofile_images images;
	struct function_finder functions;
	struct strtab event_specs, group_keys;
	VEC(const struct event_type *) types; /* by event spec */
	VEC(struct group) groups;             /* by key */
};

static bool claims(const struct saved_input *input)
{
	return input->is_directory ? oprofile_tree_exists(input->path)
				   : str_starts_with(input->head, STR(OPROFILE_MAGIC));
}

static bool has_namesake(const struct oprofile_tree *tree, const struct oprofile_name *name)
{
	vec_foreach (file, &tree->files) {
		if (str_equal(file->name.event, name->event) &&
		    !str_equal(file->name.event_spec, name->event_spec))
			return true;
	}
	return false;
}

static const struct event_type *get_type(struct reader *reader, const struct oprofile_name *name)
{
	uint32_t index = strtab_intern(&reader->event_specs, name->event_spec);
	struct buf label = { 0 };

	if (index < reader->types.count)
		return reader->types.items[index];
	buf_add_replacing(&label, name->event, ' ', '_');
	/* pcollapse tells events apart by name alone. This is how operf -e spells the rest. */
	if (has_namesake(&reader->tree, name))
		buf_printf(&label, ":%" PRIu64 ":0x%" PRIx64, name->count, name->unit_mask);

	/* In timer mode the count is 0, and the timer's rate is not recorded. */
	struct event_type type = { .name = buf_cstr(&label),
				   .has_period = name->count > 0,
				   .call_graph = CALL_GRAPH_NONE };
	vec_push(&reader->types, session_add_event_type(reader->session, type));
	buf_deinit(&label);
	return vec_last(&reader->types);
}

static struct group *get_group(struct reader *reader, const struct oprofile_name *name)
{
	struct buf key = { 0 };

	buf_add(&key, name->spec);
	buf_add_char(&key, '/');
	buf_add(&key, name->program);

	uint32_t index = strtab_intern(&reader->group_keys, buf_str(&key));
	if (index == reader->groups.count) {
		struct queued_sample model = {
			.type = get_type(reader, name),
			.comm = session_keep_comm(reader->session, str_basename(name->program)),
			.period = name->count,
			.pid = name->tgid == OPROFILE_ALL ? 0 : name->tgid,
			.tid = name->tid == OPROFILE_ALL ? 0 : name->tid,
			.cpu = name->cpu == OPROFILE_ALL ? CPU_UNKNOWN : name->cpu,
		};

		vec_push(&reader->groups, (struct group){ .model = model });
	}
	buf_deinit(&key);
	return &reader->groups.items[index];
}

/*
 * An arc leads to the sampled address, or to the very return address that the next arc starts from.
 * Linking addresses, and not whole functions, keeps each call site's callers apart.
 */
static uint32_t get_place(struct reader *reader, struct estimate *estimate,
			  const struct oprofile_image *image, uint64_t key)
{
	const struct site *exact = oprofile_images_site(&reader->images, image, key, false);
	const struct site *call = oprofile_images_site(&reader->images, image, key, true);
	struct place place = { .function = function_finder_get(&reader->functions, exact) };

	place.calling_function = function_finder_get(&reader->functions, call);
	return estimate_place(estimate, exact, place);
}

static void add_file(struct reader *reader, const struct oprofile_file *file,
		     struct oprofile_ends ends)
{
	struct estimate *estimate = &get_group(reader, &file->name)->estimate;

	vec_foreach (entry, &file->table.entries) {
		if (!ends.callee) {
			arcs_add_self(&estimate->arcs,
				      get_place(reader, estimate, ends.image, entry->key),
				      entry->count);
			continue;
		}

		uint32_t from = get_place(reader, estimate, ends.image, entry->key >> 32);
		uint32_t to = get_place(reader, estimate, ends.callee, (uint32_t)entry->key);

		/* It is recursion, or the false arc that operf 0.9.9 gives each sampled address. */
		if (from != to)
			arcs_add(&estimate->arcs, from, to, entry->count);
	}
}

static int add_samples(struct reader *reader, struct saved_input *input, struct error *err)
{
	const struct oprofile_tree *tree = &reader->tree;
	struct debug_search *search = &input->settings->symbols.debug_search;

	if (tree->is_archive && !search->sysroot)
		search->sysroot = input->path;
	reader->session->losses.in_rings = tree->lost;
	if (tree->was_throttled)
		diag_warn(
			"%s: the kernel throttled sampling, so counts are too low; give operf -e a larger count",
			input->path);
	oprofile_images_init(&reader->images, tree, input);
	for (size_t i = 0; i < tree->files.count; i++)
		add_file(reader, &tree->files.items[i], reader->images.of_files.items[i]);
	vec_foreach (group, &reader->groups) {
		if (session_wants_more(reader->session) &&
		    estimate_add_samples(&group->estimate, ARCS_HOLD_COSTS, &group->model,
					 reader->session, err) < 0)
			return -1;
	}
	return 0;
}

static int read_session(struct saved_input *input, struct error *err)
{
	struct reader reader = {
		.session = input->session,
		.functions = { .sites = &input->session->sites, .naming = input->naming },
	};

	if (!input->is_directory)
		return error_set(
			err,
			"%s: this is one file of an OProfile session; give -i the whole directory, such as oprofile_data",
			input->file.name);

	int status = oprofile_tree_read(&reader.tree, input->path, err);
	if (status == 0)
		status = add_samples(&reader, input, err);
	vec_foreach (group, &reader.groups)
		estimate_deinit(&group->estimate);
	vec_deinit(&reader.groups);
	vec_deinit(&reader.types);
	strtab_deinit(&reader.group_keys);
	strtab_deinit(&reader.event_specs);
	function_finder_deinit(&reader.functions);
	oprofile_images_deinit(&reader.images);
	oprofile_tree_deinit(&reader.tree);
	return status;
}

const struct source source_oprofile_session = { .name = "oprofile",
						.claims = claims,
						.read = read_session };
