#include "record/process/id_table.h"

void id_table_add(struct id_table *table, uint32_t id, void *thing)
{
	uint32_t slot = table->free_slots.count ? table->free_slots.items[--table->free_slots.count]
						: (uint32_t)table->slots.count;

	vec_extend(&table->slots, (size_t)slot + 1);
	table->slots.items[slot] = thing;
	intmap_put(&table->slot_of, id, slot);
}

void id_table_remove(struct id_table *table, uint32_t id)
{
	uint32_t slot = intmap_get(&table->slot_of, id);

	table->slots.items[slot] = NULL;
	vec_push(&table->free_slots, slot);
	intmap_remove(&table->slot_of, id);
}

void id_table_deinit(struct id_table *table)
{
	intmap_deinit(&table->slot_of);
	vec_deinit(&table->slots);
	vec_deinit(&table->free_slots);
}
