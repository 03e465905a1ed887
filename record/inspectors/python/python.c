/* Finds CPython in a process, and reads the calls of its threads. */
#include <elf.h>

#include "lib/base/cursor.h"
#include "lib/base/hash.h"
#include "lib/elf/cpython.h"
#include "record/inspectors/inspector.h"
#include "record/inspectors/python/reader.h"
#include "record/model/calls.h"
#include "record/os/mapped_file.h"
#include "record/os/proc_maps.h"
#include "record/os/procfs.h"

#define PROCESS_SLOTS 1024
#define TIDS_KEPT 65536

/* Starts zeroed. */
struct python_process {
	uint32_t pid;
	uint64_t fixed_pages; /* when it was searched */
	/* Where the evaluation loop is, or 0; and its first code, which an exec takes away. */
	uint64_t loop_addr, loop_code[4];
	char *problem; /* why it cannot be read; or NULL */
	struct python_runtime runtime;
	struct intmap own_tids;
};

struct python {
	struct python_reader reader;
	struct intmap other_files; /* which hold no CPython */
	/* Processes that share a slot only cause needless searches. */
	struct python_process processes[PROCESS_SLOTS];
};

static void *create(const struct settings *settings)
{
	struct python *self = xcalloc(1, sizeof(*self));

	self->reader.with_lines = settings->symbols.lines;
	return self;
}

static void forget(struct python_process *process)
{
	python_runtime_deinit(&process->runtime);
	intmap_deinit(&process->own_tids);
	free(process->problem);
	*process = (struct python_process){ 0 };
}

static void destroy(void *state)
{
	struct python *self = state;

	for (size_t i = 0; i < PROCESS_SLOTS; i++)
		forget(&self->processes[i]);
	python_reader_deinit(&self->reader);
	intmap_deinit(&self->other_files);
	free(self);
}

/* Before Py_Version, a release is told by a function that it added. 0 for one before 3.9. */
static uint32_t minor_version(struct str file)
{
	struct elf_symbol symbol;

	if (cpython_symbol(file, "Py_Version", &symbol)) {
		struct str value = elf_view_bytes_at(file, symbol.addr, sizeof(uint64_t));

		return (uint8_t)(cursor_u64(&(struct cursor){ .rest = value }) >> 16);
	}
	if (cpython_symbol(file, "Py_NewRef", &symbol))
		return 10;
	return cpython_symbol(file, "PyFrame_GetBack", &symbol) ? 9 : 0;
}

/* Returns why the build cannot be read, or NULL. */
static const char *describe(struct str file, uint64_t bias, struct python_runtime *runtime)
{
	uint64_t words[PYTHON_PUBLISHED_WORDS];
	uint32_t minor = minor_version(file);
	struct elf_symbol symbol;

	if (file.ptr[EI_CLASS] != ELFCLASS64 || sizeof(void *) != sizeof(uint64_t))
		return "is a 32-bit CPython, or prec is a 32-bit program";
	if (minor < PYTHON_OLDEST_MINOR || !cpython_symbol(file, "_PyRuntime", &symbol))
		return "is older than CPython 3.9";
	runtime->addr = bias + symbol.addr;
	if (minor < PYTHON_FIRST_PUBLISHING_MINOR) {
		runtime->offsets = python_offsets_of(minor);
		return cpython_symbol(file, "PyModule_Create2TraceRefs", &symbol)
			       ? "was built --with-trace-refs, which moves its fields"
			       : NULL;
	}

	struct str published = elf_view_bytes_at(file, symbol.addr, sizeof(words));
	if (published.len)
		memcpy(words, published.ptr, sizeof(words));
	return published.len && python_offsets_read(words, &runtime->offsets)
		       ? NULL
		       : "publishes its offsets in a form that this prec does not know";
}

static void take_interpreter(struct python_process *process, const struct map_event *map,
			     struct str file, struct elf_symbol loop)
{
	struct str code = elf_view_bytes_at(file, loop.addr, sizeof(process->loop_code));
	uint64_t offset = code.len ? (uint64_t)(code.ptr - file.ptr) - map->file_offset : map->len;

	/* The file's code may be in several mappings. */
	if (offset >= map->len)
		return;
	process->loop_addr = map->start + offset;
	memcpy(process->loop_code, code.ptr, code.len);

	const char *problem = describe(file, process->loop_addr - loop.addr, &process->runtime);
	if (problem)
		process->problem = xasprintf("%.*s %s", (int)map->path.len, map->path.ptr, problem);
}

static void search_file(struct python *self, struct python_process *process,
			const struct map_event *map)
{
	uint64_t key = hash_str(map->path) ^ map->identity.inode ^ map->identity.device << 32;
	struct elf_symbol loop;

	if (intmap_get(&self->other_files, key) != INTMAP_NONE)
		return;

	struct mapped_file opened = mapped_file_open(process->pid, map);
	struct str file = opened.fd < 0 ? STR("") : elf_view_map(opened.fd);
	if (cpython_find_loop(file, &loop))
		take_interpreter(process, map, file, loop);
	else if (file.len)
		intmap_put(&self->other_files, key, 0);
	elf_view_unmap(file);
	mapped_file_close(&opened);
}

static void search(struct python *self, struct python_process *process, uint32_t pid, uint32_t tid)
{
	struct maps_line line;

	forget(process);
	process->pid = pid;
	process->fixed_pages = procfs_fixed_pages(tid);

	struct buf text = proc_maps_read(tid);
	for (struct str rest = buf_str(&text);
	     !process->loop_addr && proc_maps_next(&rest, &line);) {
		if (line.is_executable && line.map.identity.inode)
			search_file(self, process, &line.map);
	}
	buf_deinit(&text);
}

/* Whether the process has neither called exec nor, if it had no interpreter, loaded a library. */
static bool is_as_found(struct python *self, const struct python_process *process, uint32_t tid)
{
	uint64_t code[ARRAY_LEN(process->loop_code)];

	if (!process->loop_addr)
		return procfs_fixed_pages(tid) == process->fixed_pages;
	remote_read(&self->reader.memory, process->loop_addr, code, sizeof(code));
	return memcmp(code, process->loop_code, sizeof(code)) == 0;
}

/* In a container, a thread knows itself by another id. */
static uint32_t own_tid_of(struct python_process *process, uint32_t tid)
{
	uint64_t own = intmap_get(&process->own_tids, tid);

	if (own != INTMAP_NONE)
		return (uint32_t)own;

	struct buf status = procfs_status(tid);
	own = tid;
	for (struct str ids = procfs_status_field(buf_str(&status), "NSpid"); ids.len;)
		str_to_u64(str_split(&ids, '\t'), &own);
	buf_deinit(&status);
	if (process->own_tids.count == TIDS_KEPT)
		intmap_clear(&process->own_tids);
	intmap_put(&process->own_tids, tid, (uint32_t)own);
	return (uint32_t)own;
}

static void read_calls(void *state, uint32_t pid, uint32_t tid, uint64_t wait_addr,
		       struct buf *calls)
{
	struct python *self = state;
	struct python_process *process = &self->processes[pid % PROCESS_SLOTS];

	remote_memory_begin(&self->reader.memory, tid);
	if (process->pid != pid || !is_as_found(self, process, tid))
		search(self, process, pid, tid);
	if (process->problem) {
		calls_add(calls, (struct call_header){ .kind = CALL_UNSUPPORTED },
			  str_from(process->problem));
	} else if (process->loop_addr) {
		python_read_thread(&self->reader, &process->runtime, own_tid_of(process, tid),
				   wait_addr, calls);
		/* The id may have gone to a new thread. */
		if (!calls->len)
			intmap_remove(&process->own_tids, tid);
	}
}

const struct inspector inspector_python = {
	.interpreter = "python",
	.create = create,
	.destroy = destroy,
	.read_calls = read_calls,
};
