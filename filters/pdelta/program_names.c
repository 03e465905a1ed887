#include "filters/pdelta/program_names.h"

#include <sys/param.h>

#include "lib/analysis/stable_names.h"
#include "lib/names/frame.h"

int program_names_init(struct program_names *names, const struct profile *profile,
		       struct error *err)
{
	const char *command = meta_text(&profile->meta, "command");

	*names = (struct program_names){ .profile = profile,
					 .totals = profile_totals(profile, SIDE_AFTER, err),
					 .command = str_from(command ? command : "") };
	if (!names->totals)
		return -1;
	names->is_comm = comm_find_nodes(profile);
	for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
		if (may_name_thread(names, node))
			strtab_intern(&names->threads, profile_name(profile, node));
	}
	return 0;
}

void program_names_deinit(struct program_names *names)
{
	free(names->totals);
	free(names->is_comm);
	strtab_deinit(&names->threads);
}

static bool is_in_word(char c)
{
	return is_alpha(c) || is_digit(c);
}

bool program_cut_from_thread(struct str *thread, struct str program)
{
	struct str rest = *thread;

	if (!str_cut_prefix(&rest, str_take(program, MIN(program.len, COMM_LEN_MAX))) ||
	    (rest.len && is_in_word(*rest.ptr)))
		return false;
	*thread = rest;
	return true;
}

struct str program_module_of(struct str frame)
{
	struct frame_parts parts = frame_split(frame);

	if (parts.module.len || !frame_is_bracketed(parts.name))
		return parts.module;

	struct str name = frame_without_function_start(parts.name);
	struct str inside = str_between(name.ptr + 1, str_end(name) - 1);
	const char *address = str_find(inside, STR(" <"));
	return address ? str_between(inside.ptr, address) : inside;
}

static bool is_in_path(char c)
{
	return !strchr(" \t\n'\"\\;|&<>()=", c);
}

/* Takes a word off a command, also from inside the quotes of sh -c, and returns its last part. */
static struct str take_file_name(struct str *command)
{
	struct str word = str_take(*command, str_span(*command, is_in_path));

	*command = str_skip(*command, MIN(word.len + 1, command->len));
	return str_basename(word);
}

static bool has_run(const struct program_names *names, const struct strtab *modules,
		    struct str program)
{
	vec_foreach (thread, &names->threads.strings) {
		if (program_cut_from_thread(&(struct str){ thread->ptr, thread->len }, program))
			return true;
	}
	return strtab_find(modules, program) != STRTAB_NONE;
}

struct str program_in_command(const struct program_names *names, const struct program_names *other)
{
	struct strtab other_words = { 0 }, modules = { 0 };
	struct str found = STR("");

	if (!other->command.len || str_equal(names->command, other->command))
		return found;
	for (struct str rest = other->command; rest.len;)
		strtab_intern(&other_words, take_file_name(&rest));
	vec_foreach (frame, &names->profile->names.strings)
		strtab_intern(&modules, program_module_of(*frame));
	for (struct str rest = names->command; rest.len && !found.len;) {
		struct str word = take_file_name(&rest);

		if (word.len && strtab_find(&other_words, word) == STRTAB_NONE &&
		    has_run(names, &modules, word))
			found = word;
	}
	strtab_deinit(&other_words);
	strtab_deinit(&modules);
	return found;
}

/* The shortest thread's name that this one starts with, as "app" is for "app:io". */
static struct str program_of(const struct strtab *threads, struct str thread)
{
	for (size_t len = 1; len < MIN(thread.len, COMM_LEN_MAX); len++) {
		if (!is_in_word(thread.ptr[len]) &&
		    strtab_find(threads, str_take(thread, len)) != STRTAB_NONE)
			return str_take(thread, len);
	}
	return thread;
}

bool program_is_start_up(struct str frame)
{
	static const char *const names[] = {
		"_start",
		"__libc_start_main",
		"__libc_start_main_impl",
		"__libc_start_call_main",
		"main",
		"runtime.goexit",
		"runtime.goexit.abi0",
		"clone",
		"clone3",
		"__clone",
		"__clone3",
		"__GI___clone",
		"__GI___clone3",
		"thread_start",
		"start_thread",
		"ret_from_fork",
		"ret_from_fork_asm",
		"kthread",
	};
	struct str name = frame_split(frame).name;

	name = str_split(&name, '@');
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		if (str_equal(name, str_from(names[i])))
			return true;
	}
	return str_starts_with(name, STR("["));
}

/*
 * For each node, whether it may be a thread's own frame: no label or CPU, and no function. Where
 * the metadata does not say, a root that leads to start-up code may be.
 */
static bool *find_threads(const struct program_names *names)
{
	const struct tree *tree = &names->profile->tree;
	bool *is_thread = xcalloc(tree_count(tree), sizeof(*is_thread));
	bool is_known = meta_has(&names->profile->meta, META_THREAD_FRAMES);

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t parent = tree_parent(tree, node);

		is_thread[node] = names->is_comm[node];
		if (names->is_comm[node])
			is_thread[parent] = false;
		else if (!is_known && parent != TREE_ROOT && tree_parent(tree, parent) == TREE_ROOT)
			is_thread[parent] |=
				program_is_start_up(profile_name(names->profile, node)) &&
				!program_is_start_up(profile_name(names->profile, parent));
	}
	return is_thread;
}

static void add_without_ids(struct strtab *threads, const struct program_names *names)
{
	vec_foreach (thread, &names->threads.strings)
		strtab_intern(threads, stable_names_thread(*thread));
}

struct str program_by_weight(const struct program_names *names, const struct program_names *other)
{
	struct strtab threads = { 0 }, other_threads = { 0 };
	bool *is_thread = find_threads(names);
	struct str found = STR("");

	add_without_ids(&threads, names);
	add_without_ids(&other_threads, other);

	double *weights = xcalloc(strtab_count(&threads), sizeof(*weights));
	for (uint32_t node = 1; node < tree_count(&names->profile->tree); node++) {
		if (!is_thread[node])
			continue;

		struct str thread = stable_names_thread(profile_name(names->profile, node));
		struct str program = program_of(&threads, thread);
		double *weight = &weights[strtab_find(&threads, program)];

		*weight += weight_to_double(names->totals[node]);
		if (*weight > weight_to_double(names->totals[TREE_ROOT]) / 2)
			found = program;
	}
	if (strtab_find(&other_threads, found) != STRTAB_NONE)
		found = STR("");
	free(weights);
	free(is_thread);
	strtab_deinit(&threads);
	strtab_deinit(&other_threads);
	return found;
}
