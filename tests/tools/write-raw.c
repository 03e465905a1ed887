/*
 * Writes what prec --raw would on another kind of machine: one process that has PROGRAM's first
 * 8 KiB at 0x10000, and one sample for each list of offsets in it, leaf first.
 *
 *   write-raw big|little 4|8 PROGRAM OFFSET[,OFFSET]...
 */
#include <linux/perf_event.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"
#include "record/archive/archive.h"
#include "record/raw/container.h"

/* Above any real one, whose namespaces perf would look into. */
#define PID 5000000
#define START 0x10000

static struct origin origin = { .sampler = "perf", .event = "cpu-clock", .period_ns = 1000 };
static struct raw_type type = {
	.type = { .name = "cpu-clock",
		  .has_period = true,
		  .call_graph = CALL_GRAPH_FP,
		  .chain_depth = DEFAULT_CHAIN_DEPTH,
		  .perf_type = PERF_TYPE_SOFTWARE },
	.id = 1,
};

static void add(struct fields *records, struct event event)
{
	static uint64_t time_ns;

	event.pid = event.tid = PID;
	event.time_ns = time_ns += 1000;
	encode_event(records, &event, &origin);
}

static void add_sample(struct fields *records, struct str offsets)
{
	uint64_t chain[DEFAULT_CHAIN_DEPTH] = { (uint64_t)PERF_CONTEXT_USER };
	size_t count = 1;

	while (count < ARRAY_LEN(chain) && str_to_u64(str_split(&offsets, ','), &chain[count]))
		chain[count++] += START;
	add(records,
	    (struct event){ .kind = EVENT_SAMPLE,
			    .sample = { .type = &type.type,
					.period = origin.period_ns,
					.ip = chain[1],
					.chain = { (char *)chain, count * sizeof(*chain) } } });
}

int main(int argc, char **argv)
{
	struct fields records = { .format = { argv[1][0] == 'b', (uint8_t)(argv[2][0] - '0') } };
	struct archive_file program = archive_file_take(open_regular_file(argv[3]));
	struct map_event map = { .start = START,
				 .len = 0x2000,
				 .path = str_from(argv[3]),
				 .identity.build_id = elf_view_build_id(program.bytes) };
	raw_type_list types = { (struct raw_type *[]){ &type }, 1, 1 };
	struct output out;
	struct error err;
	struct container container = {
		.out = &out,
		.format = records.format,
		.origin = &origin,
		.types = &types,
		.system = { .nodename = "board", .release = "6.1.0", .machine = "x86_64" },
		.cpu_count = 1,
	};

	if (output_open(&out, NULL, &err) < 0)
		return 1;
	encode_opening(&records, &types, &origin);
	add(&records, (struct event){ .kind = EVENT_COMM, .comm = { STR("app"), true } });
	add(&records, (struct event){ .kind = EVENT_MAP, .map = map });
	for (int i = 4; i < argc; i++)
		add_sample(&records, str_from(argv[i]));
	add(&records, (struct event){ .kind = EVENT_LOST, .lost = 3 });
	encode_closing(&records, &(struct outcome){ .duration_ns = 12345 }, &origin);

	container_start(&container);
	container_add_records(&container, buf_str(&records.buf));
	container_add_build_id(&container, argv[3], &map.identity.build_id, false);
	container_finish(&container, STR(""));
	container_deinit(&container);
	buf_deinit(&records.buf);
	return output_commit(&out, &err) < 0;
}
