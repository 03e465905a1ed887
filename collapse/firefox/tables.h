/* The tables of a Firefox profile that describe stacks. Each is an object of parallel arrays. */
#pragma once

#include "collapse/firefox/libraries.h"
#include "collapse/import_json.h"

#define FIREFOX_DAMAGED "the Firefox profile is damaged: "

/* Zero all but the first three members. */
struct stack_tables {
	struct sink *sink;
	struct libraries *libraries;
	bool is_ours; /* from pexport, so that the frames are those of folded stacks */

	const json_t *owner; /* of the tables that are loaded */
	struct frame_store frames;
	VEC(struct stack_row) stacks;
};

void stack_tables_deinit(struct stack_tables *tables);

/* Loads a thread's tables: its own, or the shared ones that later versions of the format have. */
int stack_tables_load(struct stack_tables *tables, const json_t *profile, const json_t *thread,
		      struct error *err);

/* Appends the frames of the stack with that index to sink->frames. */
int stack_tables_add_frames(const struct stack_tables *tables, const json_t *index,
			    struct error *err);

static inline const json_t *table_cell(const json_t *table, const char *column, size_t row)
{
	return json_array_get(json_object_get(table, column), row);
}
