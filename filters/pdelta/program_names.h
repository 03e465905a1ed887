/* The names that programs have in one profile: in its command, its threads and its modules. */
#pragma once

#include "lib/profile/comm.h"
#include "lib/profile/profile.h"

/* It points into the profile, whose stacks must not change while it is in use. */
struct program_names {
	const struct profile *profile;
	struct weight *totals; /* for each node */
	bool *is_comm;         /* for each node */
	struct str command;    /* empty if unknown */
	struct strtab threads; /* the frames that may name one */
};

/* Fails if a sum overflows. Call program_names_deinit() even then. */
int program_names_init(struct program_names *names, const struct profile *profile,
		       struct error *err);
void program_names_deinit(struct program_names *names);

/* A root counts even where nothing shows that it is a thread, since the command may. */
static inline bool may_name_thread(const struct program_names *names, uint32_t node)
{
	return names->is_comm[node] || tree_parent(&names->profile->tree, node) == TREE_ROOT;
}

/* The first file name in the command that `other`'s lacks, and that ran; or nothing. */
struct str program_in_command(const struct program_names *names, const struct program_names *other);

/* The program whose threads have most of the weight, if `other` has no such thread; or nothing. */
struct str program_by_weight(const struct program_names *names, const struct program_names *other);

/* Whether the thread is "app", "app-12" or "app:io" for the program "app". Leaves the rest. */
bool program_cut_from_thread(struct str *thread, struct str program);

/* The part of a frame that names its module, in "app`f" and in "[app]"; or nothing. */
struct str program_module_of(struct str frame);

/* Whether any program may have the frame: start-up code, main, a marker or code with no name. */
bool program_is_start_up(struct str frame);
