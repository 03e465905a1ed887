#include "lib/symbols/dwarf_sections.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/host.h"
#include "lib/symbols/compressed_section.h"
#include "lib/symbols/section_cache.h"

/* Decompressing takes about 2 ms for each MiB. libc, which is in every profile, has 7. */
#define CACHED_FILE_SIZE ((uint64_t)4 << 20)
#define THREADED_FILE_SIZE ((uint64_t)32 << 20)

const char *const dwarf_section_names[DWARF_SECTION_COUNT] = {
	[DEBUG_INFO] = "info",         [DEBUG_STR] = "str",
	[DEBUG_TYPES] = "types",       [DEBUG_LINE] = "line",
	[DEBUG_RANGES] = "ranges",     [DEBUG_RNGLISTS] = "rnglists",
	[DEBUG_ABBREV] = "abbrev",     [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_ADDR] = "addr",         [DEBUG_LINE_STR] = "line_str",
	[DEBUG_ARANGES] = "aranges",   [DEBUG_FRAME] = "frame",
	[DEBUG_CU_INDEX] = "cu_index",
};

struct dwarf_sections {
	struct dwarf_bytes bytes;
	struct job {
		enum dwarf_section section;
		struct compressed_section input;
		struct decompressed_section output;
	} jobs[DWARF_SECTION_COUNT];
	unsigned job_count;
	_Atomic unsigned next_job;
	int cache_fd;
	struct file_version version;
	/* One for .debug_info, and one for the rest, which together are smaller. */
	pthread_t threads[2];
	unsigned thread_count;
	bool is_finished;
};

/* Limits the threads at work, over all files, to the number of CPUs. */
static sem_t free_cpus;

static void count_cpus(void)
{
	sem_init(&free_cpus, 0, host_usable_cpus());
}

static void run_jobs(struct dwarf_sections *self)
{
	for (unsigned i; (i = self->next_job++) < self->job_count;)
		self->jobs[i].output = compressed_section_read(&self->jobs[i].input, self->cache_fd,
							       &self->version);
}

static void *run_thread(void *self)
{
	while (sem_wait(&free_cpus) < 0)
		continue;
	run_jobs(self);
	sem_post(&free_cpus);
	return NULL;
}

static void start_threads(struct dwarf_sections *self)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, count_cpus);
	while (self->thread_count < ARRAY_LEN(self->threads) &&
	       pthread_create(&self->threads[self->thread_count], NULL, run_thread, self) == 0)
		self->thread_count++;
}

static bool is_section(const struct elf_section *section, enum dwarf_section which, bool is_split)
{
	const char *own = elf_section_dwarf_name(section);
	struct str name = str_from(own ? own : "");

	/* In an object file, a group holds a type unit. A package's index has no suffix. */
	return !(section->header.sh_flags & SHF_GROUP) &&
	       (!is_split || which == DEBUG_CU_INDEX || str_cut_suffix(&name, STR(".dwo"))) &&
	       str_equal(name, str_from(dwarf_section_names[which]));
}

/* GCC's .dwo files have a .debug_info.dwo for each type unit, and then one for the code. */
static bool find_last_section(Elf *elf, enum dwarf_section which, bool is_split,
			      struct elf_section *ret)
{
	*ret = (struct elf_section){ 0 };
	for (struct elf_section section = { 0 }; elf_file_next_section(elf, &section);) {
		if (is_section(&section, which, is_split))
			*ret = section;
	}
	return ret->scn;
}

struct dwarf_sections *dwarf_sections_create(Elf *elf, struct dwarf_request request)
{
	struct dwarf_sections *self = xcalloc(1, sizeof(*self));
	uint64_t total = 0;

	self->cache_fd = -1;
	self->bytes.swap = elf_file_is_swapped(elf);
	for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++) {
		struct job job = { .section = which };
		struct elf_section section;

		self->bytes.of[which] = STR("");
		if (!(request.sections & 1u << which) ||
		    !find_last_section(elf, which, request.is_split, &section))
			continue;
		if (compressed_section_find(elf, &section, &job.input))
			self->jobs[self->job_count++] = job;
		else
			self->bytes.of[which] = elf_section_bytes(&section);
		total += job.input.size;
	}
	if (request.cache_as && total >= CACHED_FILE_SIZE) {
		self->cache_fd = section_cache_open();
		self->version = file_version_of(elf, request.cache_as);
	}
	if (total >= THREADED_FILE_SIZE)
		start_threads(self);
	return self;
}

static void join_threads(struct dwarf_sections *self)
{
	while (self->thread_count)
		pthread_join(self->threads[--self->thread_count], NULL);
	if (self->cache_fd >= 0)
		close(self->cache_fd);
	self->cache_fd = -1;
}

void dwarf_sections_destroy(struct dwarf_sections *sections)
{
	if (!sections)
		return;
	sections->next_job = sections->job_count;
	join_threads(sections);
	for (unsigned i = 0; i < sections->job_count; i++)
		decompressed_section_deinit(&sections->jobs[i].output);
	free(sections);
}

bool dwarf_sections_wait(struct dwarf_sections *sections, uint64_t timeout_ns)
{
	uint64_t end_ns = wall_ns() + timeout_ns;
	struct timespec end = { (time_t)(end_ns / NS_PER_S), (long)(end_ns % NS_PER_S) };

	while (sections->thread_count &&
	       pthread_timedjoin_np(sections->threads[sections->thread_count - 1], NULL, &end) == 0)
		sections->thread_count--;
	return !sections->thread_count;
}

const struct dwarf_bytes *dwarf_sections_bytes(struct dwarf_sections *sections)
{
	struct dwarf_bytes *bytes = &sections->bytes;

	if (sections->is_finished)
		return bytes;
	if (!sections->thread_count)
		run_jobs(sections);
	join_threads(sections);
	for (unsigned i = 0; i < sections->job_count; i++) {
		const struct job *job = &sections->jobs[i];

		if (job->output.bytes.ptr)
			bytes->of[job->section] = job->output.bytes;
		else
			bytes->problem =
				"a compressed DWARF section is damaged, or is neither zlib nor zstd";
	}
	sections->is_finished = true;
	return bytes;
}

void dwarf_sections_release_pages(const struct dwarf_sections *sections)
{
	for (unsigned i = 0; i < sections->job_count; i++)
		decompressed_section_release_pages(&sections->jobs[i].output);
}
