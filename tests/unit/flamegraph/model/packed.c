#include "tests/unit/flamegraph/random-profile.h"

#include "lib/encoding/zlib_base64.h"
#include "lib/formats/folded.h"
#include "lib/formats/packed.h"
#include "lib/profile/reshape.h"

/*
 * Assembled from docs/internals/file-formats.md, not by the writer. Every release must read these
 * bytes so.
 */
#define VERSION_1                                                          \
	"\x01\x0b\x03\x04"                                                 \
	"\x23# pflame {\"version\":1,\"unit\":\"ns\"}\n"                   \
	"\x08m\nf\ng\xff\0\n"                                              \
	"\x06\x00\x02\x01\x02\x02\x00"                                     \
	"\x04\x00\x00\x00\x02"                                             \
	"\x0f\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x00\x00\x01\x00\x00" \
	"\x07\x01\x00\xac\x02\x00\x03\x00"                                 \
	"\x05later"
#define VERSION_1_FOLDED                             \
	"# pflame {\"version\":1,\"unit\":\"ns\"}\n" \
	"m;f 1 18446744073709551615\n"               \
	"m;g\xff\0;f 300 0.000000000000000001\n"     \
	"m 3 0\n"

/* The output is never flushed, as these profiles are small. */
static struct buf folded_text(struct profile *profile)
{
	struct output out = { .fd = -1 };
	struct error err;

	assert_int_equal(folded_write(profile, &out, &err), 0);
	assert_int_equal(out.write_errno, 0);
	return out.buf;
}

static void assert_unpacks_to(struct str text, struct str folded)
{
	struct profile profile;
	struct error err;

	profile_init(&profile);
	if (packed_read(text, &profile, &err) < 0)
		fail_msg("%s", err.text);

	struct buf got = folded_text(&profile);
	assert_int_equal(got.len, folded.len);
	assert_memory_equal(got.data, folded.ptr, folded.len);
	buf_deinit(&got);
	profile_deinit(&profile);
}

static void version_1_stays_readable(void **state)
{
	struct buf text = { 0 };

	zlib_base64_encode(STR(VERSION_1), &text);
	assert_unpacks_to(buf_str(&text), STR(VERSION_1_FOLDED));
	buf_deinit(&text);
}

static void every_profile_comes_back_exactly(void **state)
{
	uint64_t seed = 2;

	for (int round = 0; round < 1000; round++) {
		bool reversed = round % 3 == 0;
		struct buf text = { 0 };
		struct profile profile;
		struct outline outline;
		struct error err;

		random_profile_init(&profile, &seed);

		struct buf folded = folded_text(&profile);
		if (reversed)
			assert_int_equal(reshape_reverse(&profile, &err), 0);

		struct weight *totals =
			round % 2 ? profile_totals(&profile, SIDE_AFTER, &err) : NULL;
		outline_init(&outline, &profile, totals);
		packed_write(&profile, &outline, reversed, &text);
		assert_unpacks_to(buf_str(&text), buf_str(&folded));
		free(totals);
		outline_deinit(&outline);
		profile_deinit(&profile);
		buf_deinit(&folded);
		buf_deinit(&text);
	}
}

static int try_text(struct str text, struct error *err)
{
	struct profile profile;

	profile_init(&profile);

	int status = packed_read(text, &profile, err);
	profile_deinit(&profile);
	return status;
}

static int try_bytes(struct str bytes, struct error *err)
{
	struct buf text = { 0 };

	zlib_base64_encode(bytes, &text);

	int status = try_text(buf_str(&text), err);
	buf_deinit(&text);
	return status;
}

static void a_later_version_asks_for_an_upgrade(void **state)
{
	struct error err;

	assert_int_equal(try_bytes(STR("\x02\x00"), &err), -1);
	assert_contains(err.text, "upgrade pflame");
	assert_int_equal(try_bytes(STR("\x01\x10"), &err), -1);
	assert_contains(err.text, "upgrade pflame");
}

static void cut_data_is_refused(void **state)
{
	struct str whole = STR(VERSION_1);
	struct buf text = { 0 };
	struct error err;

	for (size_t len = 0; len < whole.len - strlen("\x05later"); len++)
		assert_int_equal(try_bytes(str_take(whole, len), &err), -1);
	zlib_base64_encode(whole, &text);
	for (size_t len = 0; len < text.len - strlen("=="); len++)
		assert_int_equal(try_text(str_take(buf_str(&text), len), &err), -1);
	buf_deinit(&text);
}

static void damaged_data_is_read_or_refused_safely(void **state)
{
	uint64_t seed = 3;
	int refused = 0;

	for (int round = 0; round < 3000; round++) {
		char bytes[] = VERSION_1;
		struct error err;

		for (int i = 0; i < 2; i++)
			bytes[random_below(&seed, sizeof(bytes) - 1)] =
				(char)random_below(&seed, 256);
		refused += try_bytes((struct str){ bytes, sizeof(bytes) - 1 }, &err) < 0;
	}
	assert_in_range(refused, 1500, 2999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_stays_readable),
		cmocka_unit_test(every_profile_comes_back_exactly),
		cmocka_unit_test(a_later_version_asks_for_an_upgrade),
		cmocka_unit_test(cut_data_is_refused),
		cmocka_unit_test(damaged_data_is_read_or_refused_safely),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
