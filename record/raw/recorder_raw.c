/* Saves the events as they come. Another thread compresses and writes them. */
#include <elf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/base/human.h"
#include "lib/elf/elf_view.h"
#include "record/archive/generated.h"
#include "record/model/recorder.h"
#include "record/os/file_guard.h"
#include "record/os/mapped_file.h"
#include "record/os/maps.h"
#include "record/os/procfs.h"
#include "record/os/vdso.h"
#include "record/perf/perf_format.h"
#include "record/raw/binaries.h"
#include "record/raw/double_buffer.h"
#include "record/raw/kernel.h"
#include "record/raw/missing_data.h"
#include "record/raw/stack_trim.h"

/* Records go to the writer when there are this many bytes of them, or after this long. */
#define BATCH_SIZE ((size_t)256 << 10)
#define BATCH_AGE_NS (500 * NS_PER_MS)
/* While the writer is stuck, samples are dropped from the first size on, and all from the second.
 */
#define BACKLOG_SIZE_FOR_SAMPLES ((size_t)24 << 20)
#define BACKLOG_SIZE_MAX ((size_t)30 << 20)

struct raw {
	const struct settings *settings;
	const struct origin *origin;
	raw_type_list types;
	struct binaries binaries;
	struct recent_files recent_files;
	struct generated_files generated;
	struct raw_kernel kernel;
	struct missing_data missing_data;
	struct buf vdsos[2];

	/* The sampling thread's, until the handover is closed. */
	struct fields records;
	uint64_t latest_ns, handed_ns;
	uint64_t sample_count, unreported_drops;
	struct outcome outcome;
	bool is_cancelled;

	struct double_buffer buffers;
	struct container container;
	pthread_t thread;
	int done_fd;
};

static int raw_open_output(struct output *out, const char *path, struct error *err)
{
	if (output_open_private(out, path, err) < 0)
		return -1;
	if (isatty(out->fd))
		return error_set(
			err, "--raw writes binary data, which a terminal cannot show; add -o FILE");
	return 0;
}

static void *raw_create(const struct settings *settings, const struct origin *origin)
{
	struct raw *self = xcalloc(1, sizeof(*self));

	self->settings = settings;
	self->origin = origin;
	self->binaries.keeps_files = settings->archive;
	self->generated = (struct generated_files){ .settings = settings, .origin = origin };
	self->records.format = NATIVE_BYTE_FORMAT;
	self->done_fd = -1;
	double_buffer_init(&self->buffers);
	file_guard_install();
	self->missing_data.keeps_names = settings->commands;
	return self;
}

static void raw_destroy(void *state)
{
	struct raw *self = state;

	if (self->done_fd >= 0)
		close(self->done_fd);
	vec_foreach (type, &self->types) {
		free((char *)(*type)->type.name);
		free(*type);
	}
	vec_deinit(&self->types);
	binaries_deinit(&self->binaries);
	recent_files_deinit(&self->recent_files);
	generated_files_deinit(&self->generated);
	raw_kernel_deinit(&self->kernel);
	missing_data_deinit(&self->missing_data);
	double_buffer_deinit(&self->buffers);
	container_deinit(&self->container);
	buf_deinit(&self->records.buf);
	buf_deinit(&self->vdsos[0]);
	buf_deinit(&self->vdsos[1]);
	free(self);
}

static const struct event_type *raw_add_type(void *state, struct event_type type)
{
	struct raw *self = state;
	struct raw_type *own = xmalloc(sizeof(*own));

	type.name = xstrdup(type.name);
	if (type.is_off_cpu) {
		type.perf_type = PERF_TYPE_SOFTWARE;
		type.perf_config = PERF_COUNT_SW_CPU_CLOCK;
	}
	*own = (struct raw_type){ type, self->types.count + 1, arch_native() };
	vec_push(&self->types, own);
	return &own->type;
}

static void hand_over(struct raw *self)
{
	size_t len = self->records.buf.len;

	/* A round promises perf that no older record follows, but a wait is told when it is over.
	 */
	if (self->origin->time == TIME_ON_CPU)
		encode_end_of_round(&self->records);
	if (double_buffer_offer(&self->buffers, &self->records.buf))
		self->handed_ns = monotonic_ns();
	else
		self->records.buf.len = len;
}

/* perf sorts by time, and would put what was read from /proc, which has none, before all else. */
static void give_time(struct raw *self, struct event *event)
{
	if (!event->time_ns)
		event->time_ns = self->latest_ns;
	if (event->time_ns > self->latest_ns)
		self->latest_ns = event->time_ns;
}

static void add_record(struct raw *self, struct event event)
{
	give_time(self, &event);
	encode_event(&self->records, &event, self->origin);
}

static void report_drops(struct raw *self)
{
	if (self->unreported_drops)
		add_record(self,
			   (struct event){ .kind = EVENT_LOST, .lost = self->unreported_drops });
	self->unreported_drops = 0;
}

/* No file holds the vDSO, so the recording does: one for each word size. */
static void identify_vdso(struct raw *self, uint32_t pid, struct map_event *map)
{
	size_t index =
		self->vdsos[0].len && !vdso_fits_address(buf_str(&self->vdsos[0]), map->start);
	struct buf *image = &self->vdsos[index];

	if (!image->len) {
		buf_deinit(image);
		*image = vdso_copy(pid, map);
		encode_notes(&self->records, index ? NOTE_OTHER_VDSO : NOTE_VDSO, buf_str(image));
	}
	map->identity.build_id = elf_view_build_id(buf_str(image));
}

static void add_map(struct raw *self, struct event event)
{
	maps_undo_reported_move(&self->recent_files, event.pid, &event.map);

	elf_load_list loads = binaries_identify(&self->binaries, event.pid, &event.map);

	if (str_equal(event.map.path, STR(VDSO_PATH)))
		identify_vdso(self, event.pid, &event.map);
	give_time(self, &event);
	encode_data_maps(&self->records, &event, &loads, (uint64_t)getpagesize());
	add_record(self, event);
}

static event_handler raw_handle;

static void add_sample(struct raw *self, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	const struct arch *arch = ((const struct raw_type *)sample->type)->arch;
	struct event saved = *event;

	report_drops(self);
	missing_data_ask_process(&self->missing_data, event, raw_handle, self);
	arch = arch ? arch_of_width(arch, sample->is_32_bit) : NULL;
	if (arch && registers_has(&sample->regs, arch->sp_reg)) {
		stack_trim(&saved.sample, arch, binaries_inspector(&self->binaries, event->pid));
		missing_data_fill_hole(&self->missing_data, event,
				       sample->regs.values[arch->sp_reg]);
	}
	add_record(self, saved);
	self->sample_count++;
	raw_kernel_note_sample(&self->kernel, sample);
}

/* Returns whether it did. A count of losses is always kept, and there are few of them. */
static bool drop_if_behind(struct raw *self, const struct event *event)
{
	bool is_sample = event->kind == EVENT_SAMPLE;

	if (event->kind == EVENT_LOST ||
	    self->records.buf.len < (is_sample ? BACKLOG_SIZE_FOR_SAMPLES : BACKLOG_SIZE_MAX))
		return false;
	self->outcome.losses.in_queue += is_sample;
	self->unreported_drops += is_sample;
	if (!is_sample)
		missing_data_note_loss(&self->missing_data);
	return true;
}

static void raw_handle(void *state, const struct event *event)
{
	struct raw *self = state;

	if (self->records.buf.len >= BATCH_SIZE)
		hand_over(self);
	if (drop_if_behind(self, event))
		return;
	if (event->kind == EVENT_SAMPLE)
		add_sample(self, event);
	else if (event->kind == EVENT_MAP)
		add_map(self, *event);
	else
		add_record(self, *event);
	binaries_follow(&self->binaries, event);
	generated_files_follow(&self->generated, event);
	self->outcome.losses.throttles += event->kind == EVENT_THROTTLE;
	if (event->kind == EVENT_LOST) {
		self->outcome.losses.in_rings += event->lost;
		missing_data_note_loss(&self->missing_data);
	}
}

static void write_opening(struct raw *self)
{
	struct fields records = { .format = NATIVE_BYTE_FORMAT };

	container_start(&self->container);
	encode_opening(&records, &self->types, self->origin);
	container_note_features(&self->container, &records);
	if (!self->origin->user_only)
		raw_kernel_describe(&self->kernel, &records, self->origin);
	container_add_records(&self->container, buf_str(&records.buf));
	buf_deinit(&records.buf);
}

static void write_closing(struct raw *self)
{
	struct buf symbols = raw_kernel_sampled_symbols(&self->kernel);

	container_add_records(&self->container, buf_str(&self->records.buf));
	if (self->kernel.id.len)
		container_add_build_id(&self->container, PERF_KERNEL_PATH, &self->kernel.id, true);
	binaries_list_ids(&self->binaries, &self->container);
	container_finish(&self->container, buf_str(&symbols));
	buf_deinit(&symbols);
}

static void *write_all(void *state)
{
	struct raw *self = state;
	struct str records = double_buffer_take(&self->buffers);
	const struct output *out = self->container.out;

	if (records.len || !self->is_cancelled)
		write_opening(self);
	while (records.len && !out->write_errno) {
		container_add_records(&self->container, records);
		double_buffer_release(&self->buffers);
		records = out->write_errno ? STR("") : double_buffer_take(&self->buffers);
	}
	if (!out->write_errno && !self->is_cancelled)
		write_closing(self);
	eventfd_write(self->done_fd, 1);
	return NULL;
}

static int raw_start(void *state, struct output *out, struct error *err)
{
	struct raw *self = state;

	self->container = (struct container){
		.out = out,
		.format = NATIVE_BYTE_FORMAT,
		.origin = self->origin,
		.types = &self->types,
		.cpu_count = procfs_possible_cpus(),
	};
	uname(&self->container.system);
	self->done_fd = eventfd(0, EFD_CLOEXEC);

	int cause =
		self->done_fd < 0 ? errno : pthread_create(&self->thread, NULL, write_all, self);
	return cause ? error_set(
			       err,
			       "cannot start a thread: %s; out of memory, or at the limit of ulimit -u?",
			       strerror(cause))
		     : self->done_fd;
}

static struct progress raw_flush(void *state)
{
	struct raw *self = state;

	if (self->records.buf.len && monotonic_ns() - self->handed_ns >= BATCH_AGE_NS)
		hand_over(self);
	return (struct progress){ self->sample_count, outcome_lost(&self->outcome), false };
}

/* A program may write its perf map only as it exits. */
static bool raw_settle(void *state, enum name_wait wait)
{
	return wait != NAME_WAIT_NONE && generated_files_may_grow(&((struct raw *)state)->generated,
								  wait == NAME_WAIT_FOR_PROMISED);
}

static void raw_finish(void *state, const struct outcome *outcome)
{
	struct raw *self = state;
	struct losses losses = self->outcome.losses;

	self->is_cancelled = !outcome;
	if (outcome) {
		self->outcome = *outcome;
		self->outcome.losses = losses;
		report_drops(self);
		encode_closing(&self->records, outcome, self->origin);
	}
	double_buffer_close(&self->buffers);
}

static void raw_join(void *state)
{
	pthread_join(((struct raw *)state)->thread, NULL);
}

static void print_advice(const struct raw *self)
{
	const struct losses *losses = &self->outcome.losses;
	const char *slow_down = self->origin->goes_by_count ? "raise -c" : "lower -F";
	uint64_t lost = outcome_lost(&self->outcome);

	if (losses->throttles)
		diag_warn("throttled: the kernel paused sampling; %s", slow_down);
	else if (lost && lost * 100 >= lost + self->sample_count)
		diag_warn("lost: %s; %s, or copy less stack with --call-graph dwarf,16384",
			  losses->in_queue > losses->in_rings
				  ? "the output could not be written fast enough"
				  : "the kernel's buffers filled up",
			  slow_down);
	else if (!self->sample_count)
		diag_warn("no samples: record for longer, or %s",
			  self->origin->goes_by_count ? "lower -c" : "raise -F");
}

static void print_summary(const struct raw *self)
{
	struct buf line = { 0 };

	human_count(&line, self->sample_count);
	buf_printf(&line, " sample%s in ", self->sample_count == 1 ? "" : "s");
	human_duration(&line, (double)self->outcome.duration_ns);
	buf_add(&line, STR("; "));
	human_count(&line, outcome_lost(&self->outcome));
	buf_add(&line, STR(" lost; "));
	if (self->origin->user_only) {
		human_duration(&line, (double)self->outcome.system_ns);
		buf_add(&line, STR(" of system time not seen; "));
	}
	human_count(&line, self->container.size);
	diag_warn("%s bytes saved, for prec -i", buf_cstr(&line));
	print_advice(self);
	buf_deinit(&line);
}

static int raw_conclude(void *state, struct error *err)
{
	struct raw *self = state;
	struct archive archive;

	print_summary(self);
	if (!self->settings->archive)
		return 0;
	archive_init(&archive, self->settings->archive, &self->settings->symbols.debug_search);
	binaries_archive(&self->binaries, &archive);
	generated_files_archive(&self->generated, &archive);
	if (self->vdsos[0].len)
		archive_add_vdso(&archive, buf_str(&self->vdsos[0]));
	if (self->kernel.addresses.count)
		archive_add_kallsyms(&archive, buf_str(&self->kernel.kallsyms));
	return archive_finish(&archive, err);
}

const struct recorder recorder_raw = {
	.open_output = raw_open_output,
	.create = raw_create,
	.destroy = raw_destroy,
	.add_type = raw_add_type,
	.handle = raw_handle,
	.start = raw_start,
	.flush = raw_flush,
	.settle = raw_settle,
	.finish = raw_finish,
	.join = raw_join,
	.conclude = raw_conclude,
};
