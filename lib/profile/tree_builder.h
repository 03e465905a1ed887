/*
 * Adds stacks to a profile from their text, "root;caller;leaf". If there are many, a second thread
 * looks up the names and grows the tree while the caller reads on. So from tree_builder_add() to
 * the next tree_builder_settle(), the caller must leave the profile alone, but for its metadata.
 */
#pragma once

#include "lib/profile/profile.h"

struct tree_builder;

struct tree_builder *tree_builder_create(struct profile *profile);
void tree_builder_destroy(struct tree_builder *builder);

/*
 * Call it while settled: before the first stack, and whenever the profile's tree has been replaced.
 * Stacks will go under a root frame of that name, unless it is NULL. The name must stay as it is.
 */
void tree_builder_restart(struct tree_builder *builder, const struct buf *root_name);

/*
 * The stack's node is ignored. Returns false once this stack or an earlier one is known to have
 * failed; tree_builder_settle() tells why.
 */
bool tree_builder_add(struct tree_builder *builder, struct str text, const struct stack *stack,
		      uint64_t line_number);

/* Completes the profile. For a stack that is too deep or too heavy, fails and gives its line. */
int tree_builder_settle(struct tree_builder *builder, uint64_t *line_ret, struct error *err);

/* Call it while settled. From then on, the leaf of each stack that is added is noted. */
void tree_builder_note_leaves(struct tree_builder *builder);

/* Those leaves in order, while settled. */
const uint32_t *tree_builder_leaves(const struct tree_builder *builder);

/* About how much memory the profile's stacks take: no less than it will, once settled. */
size_t tree_builder_bytes(const struct tree_builder *builder);
