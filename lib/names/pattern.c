#include "lib/names/pattern.h"

#include "lib/names/frame.h"

#define GROUPS_MAX 10
/* Below this length, regexec() gains more by skipping bytes than it can lose by starting afresh. */
#define LONG_TEXT_LEN 128

int pattern_init(struct pattern *pattern, const char *text, bool is_literal, struct error *err)
{
	*pattern = (struct pattern){ .text = text, .is_literal = is_literal };
	if (!*text)
		return error_set(err, "the pattern is empty");
	if (is_literal)
		return 0;

	int status = regex_compile(&pattern->regex, text);
	if (status == 0) {
		pattern->has_range = match_range_init(&pattern->range, text);
		return 0;
	}
	regerror(status, &pattern->regex, err->text, sizeof(err->text));
	return error_set(
		err,
		"not an extended regular expression (%s); put \\ before ( [ { + or * to match it",
		err->text);
}

void pattern_deinit(struct pattern *pattern)
{
	if (!pattern->is_literal)
		regfree(&pattern->regex);
	if (pattern->has_range)
		match_range_deinit(&pattern->range);
}

static bool needs_range(const struct pattern *pattern, struct str text)
{
	return pattern->has_range && text.len >= LONG_TEXT_LEN;
}

/* Finds the first match at or after `start`. Only group_count groups are set, but one must fit. */
static bool search(const struct pattern *pattern, struct str text, size_t start, regmatch_t *groups,
		   size_t group_count)
{
	groups[0] = (regmatch_t){ (regoff_t)start, (regoff_t)text.len };
	if (!pattern->is_literal)
		return regex_search(&pattern->regex, text.ptr, group_count, groups);

	struct str wanted = str_from(pattern->text);
	const char *found = str_find(str_skip(text, start), wanted);
	if (found)
		groups[0] = (regmatch_t){ (regoff_t)(found - text.ptr),
					  (regoff_t)(found - text.ptr + wanted.len) };
	return found != NULL;
}

static bool matches(const struct pattern *pattern, struct str text)
{
	regmatch_t whole;

	return needs_range(pattern, text) ? match_range_exists(&pattern->range, text)
					  : search(pattern, text, 0, &whole, 0);
}

bool pattern_matches_frame(const struct pattern *pattern, struct str frame)
{
	if (frame_is_marker(frame) &&
	    !str_find(str_from(pattern->text), str_between(frame.ptr + 1, str_end(frame) - 1)))
		return false;
	if (matches(pattern, frame))
		return true;
	/* Only an anchor lets a part match where the whole does not. */
	if (pattern->is_literal || !strpbrk(pattern->text, "^$\\"))
		return false;

	struct frame_parts parts = frame_split(frame);
	return (parts.file.len && matches(pattern, str_between(frame.ptr, parts.file.ptr - 1))) ||
	       ((parts.module.len || parts.mark) && matches(pattern, parts.name));
}

int pattern_check_replacement(const struct pattern *pattern, const char *replacement,
			      struct error *err)
{
	for (const char *at = replacement; *at && !pattern->is_literal; at++) {
		if (*at == '\\' && at[1] && is_digit(*++at) &&
		    (size_t)(*at - '0') > pattern->regex.re_nsub)
			return error_set(err, "the pattern has no group \\%c", *at);
	}
	return 0;
}

static void expand(struct buf *result, const char *replacement, struct str text,
		   const regmatch_t *groups)
{
	for (const char *at = replacement; *at; at++) {
		if (*at != '\\' || !at[1] || !is_digit(*++at)) {
			buf_add_char(result, *at);
			continue;
		}

		regmatch_t group = groups[*at - '0'];
		if (group.rm_so >= 0)
			buf_add(result,
				str_between(text.ptr + group.rm_so, text.ptr + group.rm_eo));
	}
}

bool pattern_replace(const struct pattern *pattern, struct str text, const char *replacement,
		     struct buf *result)
{
	regmatch_t groups[GROUPS_MAX];
	size_t at = 0, last_end = text.len, copied = 0;
	bool found = false;
	bool may_match = !needs_range(pattern, text) ||
			 match_range_find(&pattern->range, text, &at, &last_end);

	while (may_match && search(pattern, text, at, groups, GROUPS_MAX)) {
		size_t start = groups[0].rm_so, end = groups[0].rm_eo;

		at = end + (start == end);
		may_match = end < last_end;
		/* As in sed, an empty match does not count right after another match. */
		if (found && end == copied)
			continue;
		buf_add(result, str_between(text.ptr + copied, text.ptr + start));
		if (pattern->is_literal)
			buf_add(result, str_from(replacement));
		else
			expand(result, replacement, text, groups);
		copied = end;
		found = true;
	}
	buf_add(result, str_skip(text, copied));
	return found;
}

int option_pattern(const char *value, void *target, struct error *err)
{
	struct pattern_set *set = target;
	struct pattern *pattern = xmalloc(sizeof(*pattern));

	if (pattern_init(pattern, value, false, err) < 0) {
		free(pattern);
		return -1;
	}
	vec_push(&set->patterns, pattern);
	return 0;
}

void pattern_set_deinit(struct pattern_set *set)
{
	vec_foreach (pattern, &set->patterns) {
		pattern_deinit(*pattern);
		free(*pattern);
	}
	vec_deinit(&set->patterns);
}
