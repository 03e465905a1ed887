/* The readers of other profilers' files, on real files that are damaged at random. */
#include "collapse/formats.h"
#include "lib/base/diag.h"
#include "lib/encoding/protobuf.h"
#include "tests/unit/lib/memory_file.h"

#define ROUNDS 400
#define FIXTURE(name) "tests/fixtures/imports/" name

static void load(const char *path, struct buf *bytes)
{
	struct input in;
	struct error err;
	struct str all;

	assert_int_equal(input_open(&in, path, false, &err), 0);
	assert_int_equal(input_read_all(&in, &all, &err), 0);
	buf_add(bytes, all);
	input_close(&in);
}

static void damage(struct buf *bytes, uint64_t *seed)
{
	static const char telling[] = "\n\0\x7f\x80\xff 0019-,:;()[]@#\"";

	for (uint32_t left = 1 + random_below(seed, 3); left && bytes->len > 1; left--) {
		uint32_t at = random_below(seed, (uint32_t)bytes->len);
		uint32_t other = random_below(seed, (uint32_t)bytes->len);
		uint32_t kind = random_below(seed, 8);

		if (kind == 0)
			bytes->len = at + 1;
		else if (kind == 1)
			memmove(bytes->data + at, bytes->data + other,
				(bytes->len - (at > other ? at : other)) % 40);
		else if (kind < 5)
			bytes->data[at] = bytes->data[other];
		else
			bytes->data[at] = telling[random_below(seed, sizeof(telling) - 1)];
	}
}

static void check_profile(const struct profile *profile)
{
	struct weight total = weight_of(0);

	assert_true(profile->stacks.count > 0);
	vec_foreach (stack, &profile->stacks) {
		assert_true(weight_add(&total, stack->weight));
		for (uint32_t node = stack->node; node != TREE_ROOT;
		     node = tree_parent(&profile->tree, node)) {
			assert_null(str_find_char(profile_name(profile, node), ';'));
			assert_null(str_find_char(profile_name(profile, node), '\n'));
		}
	}
	if (meta_exists(&profile->meta))
		assert_int_equal(weight_compare(total, meta_number(&profile->meta, "weight")), 0);
}

static bool collapses(struct str bytes, bool decorate)
{
	struct fold_settings settings = { .meta = true,
					  .srcline = decorate,
					  .modules = decorate,
					  .kernel = decorate,
					  .addrs = decorate };
	struct memory_file file;
	struct profile profile;
	struct error err = { "" };

	memory_file_init(&file, bytes);
	profile_init(&profile);

	bool is_read =
		collapse_files((char *[]){ file.path, NULL }, NULL, &settings, &profile, &err) == 0;
	if (is_read)
		check_profile(&profile);
	else
		assert_true(err.text[0] != '\0');
	profile_deinit(&profile);
	memory_file_deinit(&file);
	return is_read;
}

static void damage_often(struct str sound, uint64_t seed)
{
	struct buf bytes = { 0 };

	assert_true(collapses(sound, true));
	for (int round = 0; round < ROUNDS; round++) {
		bytes.len = 0;
		buf_add(&bytes, sound);
		damage(&bytes, &seed);
		collapses(buf_str(&bytes), round % 2);
	}
	buf_deinit(&bytes);
}

static void damaged_files_give_sound_stacks_or_an_error(void **state)
{
	static const char *const paths[] = {
		FIXTURE("go-cpu.pb.gz"),      FIXTURE("go-heap.pb.gz"),
		FIXTURE("busy.cpuprofile"),   FIXTURE("bpftrace.txt"),
		FIXTURE("bpftrace-perf.txt"), FIXTURE("gdb.txt"),
		FIXTURE("gdb-wrapped.txt"),   FIXTURE("eu-stack-all.txt"),
		FIXTURE("massif.out"),        FIXTURE("bcc-profile.txt"),
		FIXTURE("dtrace.txt"),
	};

	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		struct buf sound = { 0 };

		load(paths[i], &sound);
		damage_often(buf_str(&sound), i);
		buf_deinit(&sound);
	}
	damage_often(
		STR("{\"shared\":{\"frames\":[{\"name\":\"a\\n;\",\"file\":\"f\",\"line\":1},{\"name\":\"b\"}]},\"profiles\":["
		    "{\"type\":\"sampled\",\"unit\":\"seconds\",\"samples\":[[0,1],[1],[]],\"weights\":[1.5,20,1e9]},"
		    "{\"type\":\"evented\",\"unit\":\"seconds\",\"events\":[{\"type\":\"O\",\"frame\":1,\"at\":10},"
		    "{\"type\":\"C\",\"frame\":1,\"at\":19}]}]}"),
		1);
}

static void varints_read_back_and_overlong_ones_fail(void **state)
{
	struct cursor overlong = { .rest = STR("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02") };
	struct buf bytes = { 0 };

	for (unsigned shift = 0; shift < 64; shift++) {
		bytes.len = 0;
		proto_add_varint(&bytes, UINT64_MAX >> shift);

		struct cursor whole = { .rest = buf_str(&bytes) };
		struct cursor cut = { .rest = str_take(buf_str(&bytes), bytes.len - 1) };
		assert_true(proto_varint(&whole) == UINT64_MAX >> shift);
		assert_true(!whole.failed && !whole.rest.len);
		proto_varint(&cut);
		assert_true(cut.failed);
	}
	proto_varint(&overlong);
	assert_true(overlong.failed);
	buf_deinit(&bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_files_give_sound_stacks_or_an_error),
		cmocka_unit_test(varints_read_back_and_overlong_ones_fail),
	};

	diag_set_quiet(true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
