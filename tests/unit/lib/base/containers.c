/* Tables, arenas and the tree, each against a plain model. */
#include "lib/base/buf.h"
#include "lib/base/radix_sort.h"
#include "lib/base/strtab.h"
#include "lib/profile/tree.h"
#include "tests/unit/unit.h"

static void the_map_matches_an_array(void **state)
{
	/* Few keys keep the table small, so that removals often wrap around its end. */
	for (uint32_t key_count = 4; key_count <= 1024; key_count *= 4) {
		uint32_t model[1024];
		struct intmap map = { 0 };
		uint64_t seed = key_count;

		memset(model, 0xff, sizeof(model));
		for (uint32_t step = 0; step < 3000; step++) {
			uint64_t key = random_below(&seed, key_count);
			size_t present = 0;

			model[key] = random_below(&seed, 3) ? step : INTMAP_NONE;
			if (model[key] == INTMAP_NONE)
				intmap_remove(&map, key * key << 20);
			else
				intmap_put(&map, key * key << 20, step);
			for (key = 0; key < key_count; key++) {
				assert_int_equal(intmap_get(&map, key * key << 20), model[key]);
				present += model[key] != INTMAP_NONE;
			}
			assert_int_equal(map.count, present);
		}
		intmap_deinit(&map);
	}
}

static void strings_are_numbered_once_and_never_move(void **state)
{
	struct strtab tab = { 0 };
	struct buf text = { 0 };

	assert_int_equal(strtab_find(&tab, STR("")), STRTAB_NONE);
	assert_int_equal(strtab_intern(&tab, STR("")), 0);
	assert_int_equal(strtab_intern(&tab, STR("\0")), 1);

	const char *early = strtab_get(&tab, 1).ptr;
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t id = 2; id < 20000; id++) {
			text.len = 0;
			buf_printf(&text, "%*u", id % 1000 ? 1 : 70000, id);
			assert_int_equal(strtab_find(&tab, buf_str(&text)),
					 pass ? id : STRTAB_NONE);
			assert_int_equal(strtab_intern(&tab, buf_str(&text)), id);
			assert_string_equal(strtab_get(&tab, id).ptr, buf_cstr(&text));
		}
	}
	assert_ptr_equal(strtab_get(&tab, 1).ptr, early);
	strtab_deinit(&tab);
	buf_deinit(&text);
}

static void arena_blocks_are_aligned_and_apart(void **state)
{
	struct arena arena = { 0 };
	struct str blocks[250];
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_LEN(blocks); i++) {
		size_t size = random_below(&seed, i % 2 ? 9 : 12000);

		blocks[i] = (struct str){ memset(arena_alloc(&arena, size), (int)i, size), size };
		assert_int_equal((uintptr_t)blocks[i].ptr % _Alignof(uint64_t), 0);
	}
	for (size_t i = 0; i < ARRAY_LEN(blocks); i++) {
		for (size_t at = 0; at < blocks[i].len; at++)
			assert_int_equal((unsigned char)blocks[i].ptr[at], i);
	}
	arena_deinit(&arena);
}

static void extending_an_array_zeroes_what_it_held(void **state)
{
	VEC(int) numbers = { 0 };

	vec_push(&numbers, 7);
	vec_push(&numbers, 8);
	numbers.count = 1;
	vec_extend(&numbers, 3);
	assert_memory_equal(numbers.items, ((int[]){ 7, 0, 0 }), 3 * sizeof(int));
	vec_deinit(&numbers);
}

static void check_children_and_depths(const struct tree *tree)
{
	uint32_t *depths = tree_depths(tree);
	struct tree_children children;

	tree_children_init(&children, tree);
	assert_int_equal(children.first[tree_count(tree)], tree_count(tree) - 1);
	for (uint32_t node = 0; node < tree_count(tree); node++) {
		uint32_t previous = node;

		for (uint32_t i = children.first[node]; i < children.first[node + 1]; i++) {
			uint32_t child = children.nodes[i];

			assert_true(child > previous);
			assert_int_equal(tree_parent(tree, child), node);
			assert_int_equal(depths[child], depths[node] + 1);
			previous = child;
		}
	}
	tree_children_deinit(&children);
	free(depths);
}

static void check_depth_first(const struct tree *tree)
{
	struct tree_visit *visits = tree_depth_first(tree);
	bool *is_seen = xcalloc(tree_count(tree), sizeof(*is_seen));
	VEC(struct tree_visit) path = { 0 };

	assert_int_equal(visits[0].node, TREE_ROOT);
	assert_int_equal(visits[0].end, tree_count(tree));
	vec_push(&path, visits[0]);
	for (uint32_t i = 1; i < tree_count(tree); i++) {
		while (vec_last(&path).end == i)
			path.count--;
		assert_int_equal(tree_parent(tree, visits[i].node), vec_last(&path).node);
		assert_in_range(visits[i].end, i + 1, vec_last(&path).end);
		assert_false(is_seen[visits[i].node]);
		is_seen[visits[i].node] = true;
		vec_push(&path, visits[i]);
	}
	vec_deinit(&path);
	free(is_seen);
	free(visits);
}

struct sortable {
	uint32_t index, narrow;
	uint64_t wide;
};

static int compare_sortables(const void *left, const void *right)
{
	const struct sortable *a = left, *b = right;

	if (a->wide != b->wide)
		return a->wide < b->wide ? -1 : 1;
	if (a->narrow != b->narrow)
		return a->narrow < b->narrow ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

static void the_radix_sort_is_stable_and_reads_every_bit(void **state)
{
	for (uint64_t count = 0, seed = 1; count < 20000; count = count * 3 + 1) {
		VEC(struct sortable) sorted = { 0 }, model = { 0 };

		for (uint32_t i = 0; i < count; i++) {
			struct sortable item = { i, UINT32_C(1) << random_below(&seed, 32),
						 UINT64_C(1) << random_below(&seed, 64) };

			vec_push(&sorted, item);
			vec_push(&model, item);
		}
		radix_sort(&sorted, narrow);
		radix_sort(&sorted, wide);
		vec_sort(&model, compare_sortables);
		assert_memory_equal(sorted.items, model.items, count * sizeof(*model.items));
		/* It must still know its room. */
		vec_push(&sorted, (struct sortable){ 0 });
		vec_deinit(&sorted);
		vec_deinit(&model);
	}
}

static void the_tree_has_one_node_per_path(void **state)
{
	enum {
		STEPS = 5000,
		NAMES = 3
	};
	static uint32_t model[STEPS + 1][NAMES];
	uint32_t count = 1;
	uint64_t seed = 1;
	struct tree tree;

	tree_init(&tree);
	for (int step = 0; step < STEPS; step++) {
		uint32_t parent = random_below(&seed, 3) ? random_below(&seed, count) : count - 1;
		uint32_t name = random_below(&seed, NAMES);

		if (!model[parent][name])
			model[parent][name] = count++;
		assert_int_equal(tree_child(&tree, parent, name), model[parent][name]);
	}
	assert_int_equal(tree_count(&tree), count);
	check_children_and_depths(&tree);
	check_depth_first(&tree);
	tree_deinit(&tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_map_matches_an_array),
		cmocka_unit_test(strings_are_numbered_once_and_never_move),
		cmocka_unit_test(arena_blocks_are_aligned_and_apart),
		cmocka_unit_test(extending_an_array_zeroes_what_it_held),
		cmocka_unit_test(the_radix_sort_is_stable_and_reads_every_bit),
		cmocka_unit_test(the_tree_has_one_node_per_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
