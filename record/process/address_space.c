#include "record/process/address_space.h"

#include "lib/base/search.h"

void address_space_deinit(struct address_space *space)
{
	vec_deinit(&space->mappings);
}

void address_space_copy(struct address_space *into, const struct address_space *from)
{
	into->mappings.count = 0;
	vec_foreach (mapping, &from->mappings)
		vec_push(&into->mappings, *mapping);
}

/* The index of the first mapping that ends after addr. */
static size_t first_after(const struct address_space *space, uint64_t addr)
{
	return partition_point(i, space->mappings.count, space->mappings.items[i].end <= addr);
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
	size_t old_count = space->mappings.count;
	size_t first = first_after(space, mapping.start), after = first;
	struct mapping pieces[3];
	size_t count = 0;

	if (mapping.start >= mapping.end)
		return;
	vec_reserve(&space->mappings, old_count + 2);

	struct mapping *all = space->mappings.items;
	while (after < old_count && all[after].start < mapping.end)
		after++;
	if (first < after && all[first].start < mapping.start) {
		pieces[count] = all[first];
		pieces[count++].end = mapping.start;
	}
	pieces[count++] = mapping;
	if (first < after && all[after - 1].end > mapping.end) {
		pieces[count] = all[after - 1];
		pieces[count++].start = mapping.end;
	}
	memmove(all + first + count, all + after, (old_count - after) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	space->mappings.count = old_count - (after - first) + count;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t addr)
{
	size_t index = first_after(space, addr);

	if (index < space->mappings.count && space->mappings.items[index].start <= addr)
		return &space->mappings.items[index];
	return NULL;
}
