/* Things by id, where ids come and go. It does not own them. */
#pragma once

#include "lib/base/intmap.h"
#include "lib/base/vec.h"

/* Starts zeroed. */
struct id_table {
	VEC(void *) slots; /* NULL where a thing was removed */

	/* Private. */
	struct intmap slot_of;
	VEC(uint32_t) free_slots;
};

void id_table_deinit(struct id_table *table);

/* NULL if there is none. */
static inline void *id_table_get(const struct id_table *table, uint32_t id)
{
	uint32_t slot = intmap_get(&table->slot_of, id);

	return slot == INTMAP_NONE ? NULL : table->slots.items[slot];
}

/* The id must not be in use. */
void id_table_add(struct id_table *table, uint32_t id, void *thing);

/* The id must be in use. */
void id_table_remove(struct id_table *table, uint32_t id);
