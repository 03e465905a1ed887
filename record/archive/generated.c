#include "record/archive/generated.h"

#include <inttypes.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "record/os/jit_engine.h"
#include "record/os/jit_files.h"
#include "record/os/mapped_file.h"

struct generator {
	struct jit_files files;
	char *dump_path; /* NULL if it has mapped none */
	int dump_fd;
	/* Once it has ended, its files are mapped, and it holds no descriptor. */
	bool has_ended;
	struct archive_file map, dump;
};

static void take_files(struct generator *process)
{
	enum jit_files_problem problem;

	if (process->has_ended)
		return;
	process->has_ended = true;
	process->map = archive_file_take(jit_files_open_map(&process->files, &problem));
	process->dump = archive_file_take(process->dump_fd);
	jit_files_deinit(&process->files);
}

void generated_files_deinit(struct generated_files *files)
{
	vec_foreach (process, &files->processes) {
		take_files(process);
		elf_view_unmap(process->map.bytes);
		elf_view_unmap(process->dump.bytes);
		free(process->dump_path);
	}
	vec_deinit(&files->processes);
	intmap_deinit(&files->running);
}

static struct generator *find(const struct generated_files *files, uint32_t pid)
{
	uint32_t index = intmap_get(&files->running, pid);

	return index == INTMAP_NONE ? NULL : &files->processes.items[index];
}

static struct generator *find_or_add(struct generated_files *files, uint32_t pid)
{
	struct generator process = { .dump_fd = -1 };

	if (find(files, pid))
		return find(files, pid);
	jit_files_init(&process.files, pid, files->origin,
		       files->settings->symbols.debug_search.sysroot);
	if (files->origin->is_live)
		jit_files_inspect(&process.files);
	intmap_put(&files->running, pid, (uint32_t)files->processes.count);
	vec_push(&files->processes, process);
	return &vec_last(&files->processes);
}

static void open_dump(struct generator *process, const struct map_event *map)
{
	struct str path = mapped_path_plain(map->path);
	enum jit_files_problem problem;

	if (process->dump_fd >= 0)
		return;
	free(process->dump_path);
	process->dump_path = str_dup(path);
	process->dump_fd =
		jit_files_open_dump(&process->files, process->dump_path, &map->identity, &problem);
}

void generated_files_follow(struct generated_files *files, const struct event *event)
{
	if (!files->settings->archive)
		return;
	if (event->kind == EVENT_MAP && dump_is_named(event->map.path)) {
		open_dump(find_or_add(files, event->pid), &event->map);
	} else if ((event->kind == EVENT_MAP &&
		    mapped_path_holds_generated_code(event->map.path)) ||
		   (event->kind == EVENT_FORK && find(files, event->parent.pid))) {
		find_or_add(files, event->pid);
	} else if (event->kind == EVENT_EXIT && event->pid == event->tid &&
		   find(files, event->pid)) {
		take_files(find(files, event->pid));
		intmap_remove(&files->running, event->pid);
	}
}

bool generated_files_may_grow(struct generated_files *files, bool only_if_promised)
{
	vec_foreach (process, &files->processes) {
		if (!process->has_ended && jit_files_is_running(&process->files) &&
		    (!only_if_promised || jit_files_was_given(&process->files, JVM_AT_EXIT_FLAG)))
			return true;
	}
	return false;
}

/* A map goes by the pid in the profile, whatever the process's own namespace called it. */
void generated_files_archive(struct generated_files *files, struct archive *archive)
{
	vec_foreach (process, &files->processes) {
		char *map_path = xasprintf("/tmp/perf-%" PRIu32 ".map", process->files.pid);

		take_files(process);
		archive_add_plain(archive, map_path, process->map);
		archive_add_plain(archive, process->dump_path, process->dump);
		free(map_path);
	}
}
