#include "filters/pdelta/programs.h"

#include <math.h>
#include <sys/param.h>

#include "filters/pdelta/program_names.h"
#include "lib/analysis/stable_names.h"
#include "lib/base/diag.h"

/* How much of their graphs two programs must share, if the commands name them and if not. */
#define NAMED_SHARE_MIN 0.5
#define UNNAMED_SHARE_MIN 0.8
#define SEVERAL (INTMAP_NONE - 1)

struct build {
	struct program_names names;
	struct str program;
};

struct match {
	struct build old, new;
	struct profile *before, *after;
};

/*
 * What follows the program's name in a thread's, if the other build has no thread of that name.
 * A loose key lacks the ids, and what the kernel would have cut off after the longer name.
 */
static bool key_of(const struct build *own, const struct build *other, struct str thread,
		   bool is_loose, struct str *key)
{
	size_t longer = MIN(MAX(own->program.len, other->program.len), COMM_LEN_MAX);

	*key = thread;
	if (strtab_find(&other->names.threads, thread) != STRTAB_NONE ||
	    !program_cut_from_thread(key, own->program))
		return false;
	if (is_loose) {
		size_t start = thread.len - key->len, end = stable_names_thread(thread).len;

		*key = str_take(*key, MIN(MAX(start, end) - start, COMM_LEN_MAX - longer));
	}
	return true;
}

/* Fills in, for the id of each key, the build's only thread that has it, or SEVERAL. */
static void index_threads(const struct build *own, const struct build *other, bool is_loose,
			  struct strtab *keys, struct intmap *threads)
{
	for (uint32_t id = 0; id < strtab_count(&own->names.threads); id++) {
		struct str key;

		if (!key_of(own, other, strtab_get(&own->names.threads, id), is_loose, &key))
			continue;

		uint32_t key_id = strtab_intern(keys, key);
		intmap_put(threads, key_id,
			   intmap_get(threads, key_id) == INTMAP_NONE ? id : SEVERAL);
	}
}

/* Adds the threads that correspond to a map from name to name, both in `before`. */
static void pair_threads(struct match *match, bool is_loose, struct intmap *pairs)
{
	struct intmap old_threads = { 0 }, new_threads = { 0 };
	struct strtab keys = { 0 }, *names = &match->before->names;

	index_threads(&match->old, &match->new, is_loose, &keys, &old_threads);
	index_threads(&match->new, &match->old, is_loose, &keys, &new_threads);
	for (uint32_t key = 0; key < strtab_count(&keys); key++) {
		uint32_t old = intmap_get(&old_threads, key), new = intmap_get(&new_threads, key);

		if (old < SEVERAL && new < SEVERAL)
			intmap_put(
				pairs,
				strtab_find(names, strtab_get(&match->old.names.threads, old)),
				strtab_intern(names, strtab_get(&match->new.names.threads, new)));
	}
	intmap_deinit(&old_threads);
	intmap_deinit(&new_threads);
	strtab_deinit(&keys);
}

static bool has_module(const struct profile *profile, struct str module)
{
	vec_foreach (frame, &profile->names.strings) {
		if (str_equal(program_module_of(*frame), module))
			return true;
	}
	return false;
}

/* For each name in `before`, that with the new module for the old. The caller frees the array. */
static uint32_t *map_modules(struct match *match)
{
	struct strtab *names = &match->before->names;
	uint32_t count = strtab_count(names);
	uint32_t *name_map = xcalloc(count, sizeof(*name_map));
	bool is_replaced = !has_module(match->after, match->old.program) &&
			   !has_module(match->before, match->new.program) &&
			   has_module(match->after, match->new.program);
	struct buf text = { 0 };

	for (uint32_t name = 0; name < count; name++) {
		name_map[name] = name;
		text.len = 0;

		struct str rest = strtab_get(names, name);
		/* Twice in "old`[old]". */
		for (struct str module; is_replaced && str_equal(module = program_module_of(rest),
						       match->old.program);) {
			buf_add(&text, str_between(rest.ptr, module.ptr));
			buf_add(&text, match->new.program);
			buf_add_char(&text, *str_end(module));
			rest = str_between(str_end(module) + 1, str_end(rest));
		}
		if (text.len) {
			buf_add(&text, rest);
			name_map[name] = strtab_intern(names, buf_str(&text));
		}
	}
	buf_deinit(&text);
	return name_map;
}

/* A new tree for `before`, and for each node of its own, the one there. */
struct renaming {
	struct tree tree;
	uint32_t *node_map;
	bool *is_renamed; /* for each node of the old tree */
	bool has_any;
};

static struct renaming rename_program(struct match *match)
{
	const struct tree *old = &match->before->tree;
	struct renaming renaming = { .node_map = xcalloc(tree_count(old), sizeof(uint32_t)),
				     .is_renamed = xcalloc(tree_count(old), sizeof(bool)) };
	uint32_t *name_map = map_modules(match);
	struct intmap threads = { 0 };

	pair_threads(match, true, &threads);
	pair_threads(match, false, &threads);
	tree_init(&renaming.tree);
	for (uint32_t node = 1; node < tree_count(old); node++) {
		uint32_t name = may_name_thread(&match->old.names, node)
					? intmap_get(&threads, tree_name(old, node))
					: INTMAP_NONE;

		if (name == INTMAP_NONE)
			name = name_map[tree_name(old, node)];
		renaming.is_renamed[node] = name != tree_name(old, node);
		renaming.has_any |= renaming.is_renamed[node];
		renaming.node_map[node] =
			tree_child(&renaming.tree, renaming.node_map[tree_parent(old, node)], name);
	}
	intmap_deinit(&threads);
	free(name_map);
	return renaming;
}

/*
 * Of the area of the boxes from each renamed one upwards, the share that the other side has too.
 * Threads and start-up code are in any program, and do not count. With no other box, it is NAN.
 */
static double shared_area(const struct program_names *names, bool *is_renamed,
			  const bool *is_shared, uint32_t count)
{
	const struct profile *profile = names->profile;
	bool *is_start_up = xcalloc(strtab_count(&profile->names), sizeof(*is_start_up));
	double area = 0, shared = 0;

	for (uint32_t name = 0; name < strtab_count(&profile->names); name++)
		is_start_up[name] = program_is_start_up(strtab_get(&profile->names, name));
	for (uint32_t node = 1; node < count; node++) {
		is_renamed[node] |= is_renamed[tree_parent(&profile->tree, node)];
		if (!is_renamed[node] || may_name_thread(names, node) ||
		    is_start_up[tree_name(&profile->tree, node)])
			continue;
		area += weight_to_double(names->totals[node]);
		shared += is_shared[node] ? weight_to_double(names->totals[node]) : 0;
	}
	free(is_start_up);
	return area > 0 ? shared / area : NAN;
}

/* The larger of the two sides' shares, since a change may add or remove most of the work. */
static double likeness_of(struct match *match, struct renaming *renaming)
{
	uint32_t old_count = tree_count(&match->before->tree);
	uint32_t new_count = tree_count(&match->after->tree);
	uint32_t *to_after =
		profile_graft(match->after, &(struct profile){ .names = match->before->names,
							       .tree = renaming->tree });
	bool *old_is_shared = xcalloc(old_count, sizeof(bool));
	bool *new_is_shared = xcalloc(new_count, sizeof(bool));
	bool *new_is_renamed = xcalloc(new_count, sizeof(bool));

	for (uint32_t old = 1; old < old_count; old++) {
		uint32_t new = to_after[renaming->node_map[old]];

		if (new < new_count) {
			old_is_shared[old] = new_is_shared[new] = true;
			new_is_renamed[new] |= renaming->is_renamed[old];
		}
	}

	double likeness =
		fmax(shared_area(&match->old.names, renaming->is_renamed, old_is_shared, old_count),
		     shared_area(&match->new.names, new_is_renamed, new_is_shared, new_count));
	free(new_is_renamed);
	free(new_is_shared);
	free(old_is_shared);
	free(to_after);
	return likeness;
}

/* Whether the user ran the two programs themselves, and gave them the same arguments. */
static bool were_run_alike(const struct match *match)
{
	struct str old = match->old.names.command, new = match->new.names.command;

	return str_equal(str_basename(str_split(&old, ' ')), match->old.program) &&
	       str_equal(str_basename(str_split(&new, ' ')), match->new.program) &&
	       str_equal(old, new);
}

static bool is_one_program(struct match *match, struct renaming *renaming, bool are_named)
{
	if (!renaming->has_any)
		return false;
	if (were_run_alike(match))
		return true;

	double likeness = likeness_of(match, renaming);
	return are_named ? isnan(likeness) || likeness >= NAMED_SHARE_MIN
			 : likeness >= UNNAMED_SHARE_MIN;
}

static int match_programs(struct match *match, struct error *err)
{
	struct build *old = &match->old, *new = &match->new;

	old->program = program_in_command(&old->names, &new->names);
	new->program = program_in_command(&new->names, &old->names);

	bool are_named = old->program.len && new->program.len;
	if (!are_named) {
		old->program = program_by_weight(&old->names, &new->names);
		new->program = old->program.len ? program_by_weight(&new->names, &old->names)
						: old->program;
	}
	if (!old->program.len || !new->program.len)
		return 0;

	struct renaming renaming = rename_program(match);
	int status = 0;

	if (is_one_program(match, &renaming, are_named)) {
		diag_warn("took %.*s for an earlier build of %.*s, and gave it that name",
			  STR_BRIEF(old->program), STR_BRIEF(new->program));
		status = profile_remap(match->before, &renaming.tree, renaming.node_map, err);
	} else {
		tree_deinit(&renaming.tree);
	}
	free(renaming.node_map);
	free(renaming.is_renamed);
	return status;
}

int programs_match(struct profile *before, struct profile *after, struct error *err)
{
	struct match match = { .before = before, .after = after };
	int status = -1;

	if (program_names_init(&match.old.names, before, err) == 0 &&
	    program_names_init(&match.new.names, after, err) == 0)
		status = match_programs(&match, err);
	program_names_deinit(&match.old.names);
	program_names_deinit(&match.new.names);
	return status;
}
