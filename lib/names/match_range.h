/*
 * Finds where in a text the matches of a regular expression lie, in time linear in its length.
 *
 * regexec() starts afresh at each byte, so ".*a" takes quadratic time on a long text that has no
 * "a". An expression that is anchored, "^.*(.*a)", gets a single pass.
 */
#pragma once

#include <regex.h>

#include "lib/base/str.h"

/* regcomp() with REG_EXTENDED and regexec() with REG_STARTEND, which end the tool if out of memory.
 */
int regex_compile(regex_t *regex, const char *expression);
bool regex_search(const regex_t *regex, const char *text, size_t group_count, regmatch_t *groups);

struct match_range {
	regex_t forward, backward;
};

/*
 * Takes a valid extended regular expression. Returns false, with nothing to release, if it has no
 * repetition and so needs no help, or has a back reference and so cannot be helped.
 */
bool match_range_init(struct match_range *range, const char *expression);
void match_range_deinit(struct match_range *range);

bool match_range_exists(const struct match_range *range, struct str text);

/* Gives the least offset at which a match starts and the greatest at which one ends, if any does.
 */
bool match_range_find(const struct match_range *range, struct str text, size_t *start, size_t *end);
