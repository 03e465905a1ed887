/*
 * Adds stacks to a profile from their text, "root;caller;leaf". If there are many, a second thread
 * looks up the names and grows the tree while the caller reads on. So from placer_add() to the next
 * placer_settle(), the caller must leave the profile alone, but for its metadata.
 */
#pragma once

#include "lib/profile/profile.h"

struct placer;

struct placer *placer_create(struct profile *profile);
void placer_destroy(struct placer *placer);

/*
 * Call it while settled: before the first stack, and whenever the profile's tree has been replaced.
 * Stacks will go under a root frame of that name, unless it is NULL. The name must stay as it is.
 */
void placer_restart(struct placer *placer, const struct buf *root_name);

/*
 * The stack's node is ignored. Returns false once this stack or an earlier one is known to have
 * failed; placer_settle() tells why.
 */
bool placer_add(struct placer *placer, struct str text, const struct stack *stack,
		uint64_t line_number);

/* Completes the profile. For a stack that is too deep or too heavy, fails and gives its line. */
int placer_settle(struct placer *placer, uint64_t *line_ret, struct error *err);

/* About how much memory the profile's stacks take: no less than it will, once settled. */
size_t placer_bytes(const struct placer *placer);
