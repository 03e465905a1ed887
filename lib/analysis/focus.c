#include "lib/analysis/focus.h"

#include "lib/analysis/rename.h"
#include "lib/base/diag.h"
#include "lib/names/frame.h"
#include "lib/profile/comm.h"
#include "lib/profile/reshape.h"

#define NAMELESS "[unknown]"

static const char *const option_names[] = {
	[FOCUS_KEEP] = "--keep", [FOCUS_DROP] = "--drop",   [FOCUS_HIDE] = "--hide",
	[FOCUS_FROM] = "--from", [FOCUS_UNTIL] = "--until", [FOCUS_RENAME] = "--rename",
	[FOCUS_ONLY] = "--only",
};

/* The last '=' that no backslash quotes, because names such as operator== hold some. */
static char *find_separator(char *text, bool is_literal)
{
	char *separator = NULL;

	for (; *text; text++) {
		if (*text == '=')
			separator = text;
		else if (*text == '\\' && text[1] && !is_literal)
			text++;
	}
	return separator;
}

static int compile(struct focus_step *step, bool is_literal, struct error *err)
{
	if (step->action == FOCUS_RENAME) {
		char *separator = find_separator(step->pattern_text, is_literal);

		if (!separator)
			return error_set(err, "expected RE=TEXT");
		*separator = '\0';
		step->replacement = separator + 1;
	}
	if (pattern_init(&step->pattern, step->pattern_text, is_literal, err) < 0)
		return error_set(err, "%s%s", err->text, *step->pattern_text ? ", or use -F" : "");
	if (step->replacement &&
	    pattern_check_replacement(&step->pattern, step->replacement, err) < 0) {
		pattern_deinit(&step->pattern);
		return -1;
	}
	return 0;
}

int focus_step_prepare(struct focus_step *step, bool is_literal, struct error *err)
{
	if (!step->argument)
		return 0;
	step->pattern_text = xstrdup(step->argument);
	if (compile(step, is_literal, err) == 0)
		return 0;
	free(step->pattern_text);
	return error_set(err, "%s '%s': %s", option_names[step->action], step->argument, err->text);
}

void focus_step_deinit(struct focus_step *step)
{
	if (step->argument)
		pattern_deinit(&step->pattern);
	free(step->pattern_text);
}

/* For each name, whether it matches and is still in some stack. NULL if none is. */
static bool *match_names(const struct pattern *pattern, const struct profile *profile)
{
	bool *matches = profile_used_names(profile);
	bool any = false;

	for (uint32_t name = 0; name < strtab_count(&profile->names); name++) {
		matches[name] = matches[name] &&
				pattern_matches_frame(pattern, strtab_get(&profile->names, name));
		any |= matches[name];
	}
	if (any)
		return matches;
	free(matches);
	return NULL;
}

/* For each node, the outermost match at or above it, or TREE_ROOT. */
static uint32_t *find_outermost(const struct tree *tree, const bool *matches)
{
	uint32_t *outermost = xcalloc(tree_count(tree), sizeof(*outermost));

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		outermost[node] = outermost[tree_parent(tree, node)];
		if (outermost[node] == TREE_ROOT && matches[tree_name(tree, node)])
			outermost[node] = node;
	}
	return outermost;
}

static int select_stacks(struct profile *profile, const bool *matches, bool keep, struct error *err)
{
	uint32_t *node_map = find_outermost(&profile->tree, matches);

	for (uint32_t node = 1; node < tree_count(&profile->tree); node++)
		node_map[node] = (node_map[node] != TREE_ROOT) == keep ? node : TREE_NONE;

	int status = profile_remap(profile, NULL, node_map, err);
	free(node_map);
	return status;
}

static int cut_below(struct profile *profile, const bool *matches, struct error *err)
{
	struct tree *tree = &profile->tree;
	uint32_t count = tree_count(tree);
	uint32_t marker = strtab_find(&profile->names, STR(MARKER_ESTIMATED));
	uint32_t *node_map = find_outermost(tree, matches);
	bool *loses_marker = xcalloc(count, sizeof(*loses_marker));

	for (uint32_t node = 1; node < count; node++) {
		if (node_map[node] == TREE_ROOT)
			node_map[node] = node;
		if (node_map[node] == node)
			continue;
		/* In a reversed stack, the marker is near the leaf. */
		loses_marker[node] =
			loses_marker[tree_parent(tree, node)] || tree_name(tree, node) == marker;
		if (loses_marker[node])
			node_map[node] = tree_child(tree, node_map[node], marker);
	}

	int status = profile_remap(profile, NULL, node_map, err);
	free(loses_marker);
	free(node_map);
	return status;
}

/* Rewrites the first of these that matches: the name, all but the position, the whole frame. */
static void rewrite(const struct focus_step *step, struct str frame, struct buf *result)
{
	struct frame_parts parts = frame_split(frame);
	struct str placeless = parts.file.len ? str_between(frame.ptr, parts.file.ptr - 1) : frame;
	const struct str choices[] = { parts.name, placeless, frame };

	for (size_t i = 0; i < ARRAY_LEN(choices); i++) {
		struct str before = str_between(frame.ptr, choices[i].ptr);

		result->len = 0;
		buf_add(result, before);

		bool found = pattern_replace(&step->pattern, choices[i], step->replacement, result);
		if (found && result->len == before.len)
			buf_add(result, STR(NAMELESS));
		buf_add(result, str_between(str_end(choices[i]), str_end(frame)));
		if (found)
			return;
	}
}

struct renaming {
	const struct focus_step *step;
	const bool *matches;
};

static bool add_if_renamed(const void *context, uint32_t id, struct str name, struct buf *text)
{
	const struct renaming *renaming = context;
	struct buf raw = { 0 };

	if (!renaming->matches[id])
		return false;
	rewrite(renaming->step, name, &raw);
	frame_add_text(text, buf_str(&raw));
	buf_deinit(&raw);
	return true;
}

/* Markers stay, since they tell what kind of weight it is. */
static int hide_others(struct profile *profile, const bool *matches, struct error *err)
{
	bool *is_hidden = xcalloc(strtab_count(&profile->names), sizeof(*is_hidden));

	for (uint32_t name = 0; name < strtab_count(&profile->names); name++)
		is_hidden[name] =
			!matches[name] && !frame_is_marker(strtab_get(&profile->names, name));

	int status = reshape_hide(profile, is_hidden, err);
	free(is_hidden);
	return status;
}

static int apply_to_matches(const struct focus_step *step, struct profile *profile,
			    const bool *matches, struct error *err)
{
	switch (step->action) {
	case FOCUS_HIDE:
		return reshape_hide(profile, matches, err);
	case FOCUS_ONLY:
		return hide_others(profile, matches, err);
	case FOCUS_FROM:
		return reshape_rebase(profile, matches, BASE_OUTERMOST, err);
	case FOCUS_UNTIL:
		return cut_below(profile, matches, err);
	case FOCUS_RENAME:
		return rename_frames(profile, add_if_renamed, &(struct renaming){ step, matches },
				     err);
	default:
		return select_stacks(profile, matches, step->action == FOCUS_KEEP, err);
	}
}

/* A matching root whose name a matching frame further down has too, or TREE_ROOT. */
static uint32_t find_root_named_twice(const struct profile *profile, const bool *matches)
{
	const struct tree *tree = &profile->tree;
	bool *is_seen = xcalloc(strtab_count(&profile->names), sizeof(*is_seen));
	struct strtab functions = { 0 };
	uint32_t found = TREE_ROOT;

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t name = tree_name(tree, node);

		if (tree_parent(tree, node) == TREE_ROOT || !matches[name] || is_seen[name])
			continue;
		is_seen[name] = true;
		strtab_intern(&functions, frame_split(profile_name(profile, node)).name);
	}
	for (uint32_t node = 1; node < tree_count(tree) && found == TREE_ROOT; node++) {
		if (tree_parent(tree, node) == TREE_ROOT && matches[tree_name(tree, node)] &&
		    strtab_find(&functions, profile_name(profile, node)) != STRTAB_NONE)
			found = node;
	}
	strtab_deinit(&functions);
	free(is_seen);
	return found;
}

/* In a profile of ./fib, a pattern meant for fib() matches the comm first, in every stack. */
static void warn_of_comm(const struct focus_step *step, const struct profile *profile,
			 const bool *matches)
{
	uint32_t root = find_root_named_twice(profile, matches);

	if (root != TREE_ROOT && comm_depth(profile))
		diag_warn(
			"%s '%s' matches a thread's name as well as the function of that name; pcollapse --no-comm leaves the thread's out",
			option_names[step->action], step->argument);
}

int focus_step_apply(const struct focus_step *step, struct profile *profile, struct error *err)
{
	if (step->action == FOCUS_REVERSE) {
		comm_limit_depth(profile, 0);
		return reshape_reverse(profile, err);
	}

	bool *matches = match_names(&step->pattern, profile);
	if (!matches) {
		bool has_operators =
			!step->pattern.is_literal && strpbrk(step->pattern_text, "()[+*");

		diag_warn("%s '%s' matches no frame; preport lists the names%s",
			  option_names[step->action], step->argument,
			  has_operators ? ", and -F takes a pattern literally" : "");
		matches = xcalloc(strtab_count(&profile->names), sizeof(*matches));
	} else if (step->action != FOCUS_HIDE && step->action != FOCUS_ONLY &&
		   step->action != FOCUS_RENAME) {
		warn_of_comm(step, profile, matches);
	}

	int status = apply_to_matches(step, profile, matches, err);
	free(matches);
	return status;
}
