/* Each of pcollapse's formats, by its name for --format. */
#include "collapse/formats.h"
#include "lib/encoding/zlib_base64.h"
#include "lib/formats/folded.h"
#include "lib/formats/packed.h"
#include "tests/fuzz/fuzz.h"

static struct fold_settings choose_settings(struct str input)
{
	uint64_t bits = fuzz_choices(input);

	if (bits & 1)
		return (struct fold_settings){ .meta = true };
	return (struct fold_settings){
		.tid = bits & 2,
		.no_comm = bits & 4,
		.kernel = bits & 8,
		.jit = bits & 8,
		.mark_inlined = bits & 16,
		.addrs = bits & 32,
		.modules = bits & 64,
		.srcline = bits & 128,
		.inlines = !(bits & 0x7000),
		.count = !(bits & 0x300),
		.time_order = !(bits & 0xc00),
		.timeline = (bits & 0xc00) >= 0x800,
	};
}

static bool add_line(const struct folded_line *line, void *text)
{
	fuzz_check(line->stack.len && !str_find_char(line->stack, '\n'));
	fuzz_check(*line->stack.ptr != '#');
	buf_add(text, line->stack);
	buf_add_char(text, ' ');
	weight_format(text, line->weight);
	buf_add_char(text, '\n');
	return true;
}

/* The stacks, or nothing after an error. */
static struct buf fold(char *path, const struct format *format, struct fold_settings settings)
{
	struct error err = { "" };
	struct profile profile;
	struct buf text = { 0 };

	profile_init(&profile);
	if (collapse_files((char *[]){ path, NULL }, format, &settings, &profile, &err) < 0 ||
	    folded_visit(&profile, add_line, &text, &err) < 0) {
		fuzz_check(err.text[0]);
		text.len = 0;
	} else {
		vec_foreach (stack, &profile.stacks)
			fuzz_check(!str_find_char(profile_name(&profile, stack->node), ';'));
	}
	profile_deinit(&profile);
	return text;
}

static const struct format *format_of(const struct fuzz_entry *entry)
{
	const struct format *format = NULL;
	struct error err;

	fuzz_check(strcmp(entry->name, "detected") == 0 ||
		   option_format(entry->name, &format, &err) == 0);
	return format;
}

static void collapse(struct str input, const struct fuzz_entry *entry)
{
	struct buf text = fold(fuzz_file(input), format_of(entry), choose_settings(input));

	buf_deinit(&text);
}

/* Now and then the input is repeated until threads share it, which must change nothing. */
static void collapse_perf(struct str input, const struct fuzz_entry *entry)
{
	struct fold_settings settings = choose_settings(input);
	struct buf repeated = { 0 };

	collapse(input, entry);
	if (fuzz_choices(input) >> 58 || !input.len)
		return;
	while (repeated.len < STEP_SIZE(1 << 20))
		buf_add(&repeated, input);

	char *path = fuzz_file(buf_str(&repeated));
	struct buf alone = fold(path, format_of(entry), settings);
	settings.threads = 3;

	struct buf shared = fold(path, format_of(entry), settings);
	fuzz_check(str_equal(buf_str(&alone), buf_str(&shared)));
	buf_deinit(&alone);
	buf_deinit(&shared);
	buf_deinit(&repeated);
}

/* A changed graph fails its checksum, so the input is also put in one as its profile. */
static void collapse_graph(struct str input, const struct fuzz_entry *entry)
{
	struct buf graph = { 0 };

	collapse(input, entry);
	buf_add(&graph, STR("<svg><metadata id='" PACKED_ELEMENT_ID "'>"));
	zlib_base64_encode(input, &graph);
	buf_add(&graph, STR("</metadata></svg>"));
	collapse(buf_str(&graph), entry);
	buf_deinit(&graph);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "perf", "tests/golden/pcollapse/cases/*.perf", collapse_perf },
	{ "pprof", "tests/fixtures/imports/*.pb.gz", collapse },
	{ "speedscope", "", collapse },
	{ "cpuprofile", "tests/fixtures/imports/*.cpuprofile", collapse },
	{ "chrome-trace", "tests/fixtures/imports/chrome-trace.json", collapse },
	{ "firefox", "tests/fixtures/imports/samply.json", collapse },
	{ "bpftrace", "tests/fixtures/imports/bpftrace*", collapse },
	{ "bcc", "tests/fixtures/imports/bcc*", collapse },
	{ "dtrace", "tests/fixtures/imports/dtrace*", collapse },
	{ "gdb", "tests/fixtures/imports/gdb*", collapse },
	{ "eu-stack", "tests/fixtures/imports/eu-stack*", collapse },
	{ "massif", "tests/fixtures/imports/massif.out", collapse },
	{ "opreport", "tests/fixtures/oprofile/*/opreport*.txt", collapse },
	{ "opreport-xml", "tests/fixtures/oprofile/*/opreport*.xml", collapse },
	{ "callgrind", "tests/fixtures/callgrind/*.out", collapse },
	{ "pflame", "tests/fixtures/graph-*", collapse_graph },
	/* This one also meets gzip, zstd and UTF-16, folded stacks and their metadata. */
	{ "detected", "tests/fixtures/imports/* tests/golden/pcollapse/cases/*.*", collapse },
	{ 0 },
};
