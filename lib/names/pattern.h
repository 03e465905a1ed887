/* Patterns that users give for frames: extended regular expressions over bytes, or literal text. */
#pragma once

#include "lib/cli/options.h"
#include "lib/names/match_range.h"

struct pattern {
	const char *text;
	bool is_literal;
	regex_t regex; /* unless it is literal */
	bool has_range;
	struct match_range range;
};

/* The text must outlive the pattern. After a failure there is nothing to release. */
int pattern_init(struct pattern *pattern, const char *text, bool is_literal, struct error *err);
void pattern_deinit(struct pattern *pattern);

/*
 * Whether it matches a frame's whole text, that text without its position, or the name alone, so
 * that "^main$" finds "app`main_[i]:a.c:3". A marker matches only a pattern that spells out its
 * word, so that "cat" does not find "[truncated]".
 */
bool pattern_matches_frame(const struct pattern *pattern, struct str frame);

/* Fails if the replacement refers to a group that the pattern lacks. */
int pattern_check_replacement(const struct pattern *pattern, const char *replacement,
			      struct error *err);

/*
 * Adds text with every match replaced, and says whether there was one. Unless the pattern is
 * literal, \0 to \9 in the replacement stand for groups, and \ quotes any other character.
 */
bool pattern_replace(const struct pattern *pattern, struct str text, const char *replacement,
		     struct buf *result);

/* Alternatives, from an option that may be repeated. Starts zeroed. */
struct pattern_set {
	VEC(struct pattern *) patterns;
};

option_setter option_pattern; /* struct pattern_set */
void pattern_set_deinit(struct pattern_set *set);
