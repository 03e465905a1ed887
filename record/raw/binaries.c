#include "record/raw/binaries.h"

#include <unistd.h>

#include "lib/base/hash.h"
#include "lib/elf/elf_view.h"
#include "record/os/file_guard.h"
#include "record/os/jit_files.h"
#include "record/os/mapped_file.h"

struct binary {
	char *path;
	struct file_identity identity; /* as the sampler told it */
	struct build_id id;
	elf_load_list loads;
	enum module_problem problem;
	bool is_needed;
	const struct inspector *inspector;
	bool is_copy; /* in memory, where no one can overwrite it */
	/* Mapped, so that they outlast their names at the cost of no descriptor. */
	struct archive_file file, debug_file;
};

struct binary_use {
	uint32_t binary;
	uint32_t earlier; /* or INTMAP_NONE */
	bool is_sampled;
};

void binaries_deinit(struct binaries *binaries)
{
	vec_foreach (binary, &binaries->all) {
		free(binary->path);
		vec_deinit(&binary->loads);
		elf_view_unmap(binary->file.bytes);
		elf_view_unmap(binary->debug_file.bytes);
	}
	vec_deinit(&binaries->all);
	vec_deinit(&binaries->uses);
	intmap_deinit(&binaries->by_key);
	intmap_deinit(&binaries->inspected_by_pid);
	intmap_deinit(&binaries->last_use_of_pid);
}

static uint64_t key_of_path(const char *path)
{
	return hash_str(str_from(path));
}

static uint64_t key_of(const char *path, const struct file_identity *identity)
{
	struct str id = { (const char *)identity->build_id.bytes, identity->build_id.len };
	uint64_t parts[] = { key_of_path(path),          hash_str(id),
			     identity->device,           identity->inode,
			     identity->inode_generation, identity->change_ns };

	return hash_str((struct str){ (const char *)parts, sizeof(parts) });
}

static void look_at_file(struct binary *binary, uint32_t pid, const struct map_event *map,
			 bool keeps_files)
{
	struct mapped_file found = mapped_file_open(pid, map);

	binary->problem = found.problem;
	binary->file = archive_file_from_fd(found.fd);
	binary->loads = elf_view_loads(binary->file.bytes);
	binary->inspector = inspector_of_file(binary->file.bytes);
	if (!binary->id.len)
		binary->id = elf_view_build_id(binary->file.bytes);
	if (keeps_files && found.fd >= 0) {
		int original_fd = found.fd;

		elf_view_unmap(binary->file.bytes);
		found.fd = file_guard_copy(found.fd, binary->path);
		binary->is_copy = found.fd != original_fd;
		binary->file.bytes = elf_view_map(found.fd);
		binary->debug_file = archive_file_from_fd(found.debug_fd);
	} else {
		elf_view_unmap(binary->file.bytes);
		binary->file.bytes = STR("");
	}
	mapped_file_close(&found);
}

static uint32_t find_or_add(struct binaries *binaries, uint32_t pid, const struct map_event *map)
{
	struct binary binary = { .identity = map->identity, .id = map->identity.build_id };
	struct str path = mapped_path_plain(map->path);

	binary.path = str_dup(path);
	if (!binary.id.len)
		binary.identity.change_ns =
			file_guard_change_time(binary.path, map->identity.inode);

	uint64_t key = key_of(binary.path, &binary.identity);
	uint32_t index = intmap_get(&binaries->by_key, key);
	if (index != INTMAP_NONE) {
		struct binary *known = &binaries->all.items[index];

		if (mapped_file_may_turn_up(known->problem, path))
			look_at_file(known, pid, map, binaries->keeps_files);
		free(binary.path);
		return index;
	}
	look_at_file(&binary, pid, map, binaries->keeps_files);
	index = (uint32_t)binaries->all.count;
	intmap_put(&binaries->by_key, key, index);
	vec_push(&binaries->all, binary);
	return index;
}

static void add_use(struct binaries *binaries, uint32_t pid, uint32_t binary)
{
	vec_push(&binaries->uses,
		 (struct binary_use){ .binary = binary,
				      .earlier = intmap_get(&binaries->last_use_of_pid, pid) });
	intmap_put(&binaries->last_use_of_pid, pid, (uint32_t)binaries->uses.count - 1);
}

elf_load_list binaries_identify(struct binaries *binaries, uint32_t pid, struct map_event *map)
{
	if (map->in_kernel || mapped_path_is_anonymous(map->path))
		return (elf_load_list){ 0 };

	uint32_t index = find_or_add(binaries, pid, map);
	if (binaries->keeps_files)
		add_use(binaries, pid, index);
	if (binaries->all.items[index].inspector)
		intmap_put(&binaries->inspected_by_pid, pid, index);
	map->identity.build_id = binaries->all.items[index].id;
	return binaries->all.items[index].loads;
}

const struct inspector *binaries_inspector(const struct binaries *binaries, uint32_t pid)
{
	uint32_t index = intmap_get(&binaries->inspected_by_pid, pid);

	return index == INTMAP_NONE ? NULL : binaries->all.items[index].inspector;
}

static void mark_sampled(struct binaries *binaries, uint32_t pid)
{
	uint32_t at = intmap_get(&binaries->last_use_of_pid, pid);

	while (at != INTMAP_NONE && !binaries->uses.items[at].is_sampled) {
		struct binary_use *use = &binaries->uses.items[at];

		use->is_sampled = binaries->all.items[use->binary].is_needed = true;
		at = use->earlier;
	}
}

void binaries_follow(struct binaries *binaries, const struct event *event)
{
	struct intmap *last_use = &binaries->last_use_of_pid;

	if (event->kind == EVENT_SAMPLE) {
		mark_sampled(binaries, event->pid);
	} else if (event->kind == EVENT_COMM && event->comm.is_exec) {
		intmap_remove(last_use, event->pid);
		intmap_remove(&binaries->inspected_by_pid, event->pid);
	} else if (event->kind == EVENT_FORK && !event->parent.shares_nothing) {
		uint32_t inherited = intmap_get(last_use, event->parent.pid);

		if (inherited != INTMAP_NONE)
			intmap_put(last_use, event->pid, inherited);
	}
}

/* The list is by path, so it leaves out a path at which several builds ran. */
void binaries_list_ids(const struct binaries *binaries, struct container *container)
{
	const uint32_t several = INTMAP_NONE - 1;
	struct intmap first_at = { 0 };

	for (uint32_t i = 0; i < binaries->all.count; i++) {
		const struct binary *binary = &binaries->all.items[i];
		uint64_t key = key_of_path(binary->path);
		uint32_t first = intmap_get(&first_at, key);

		if (first == INTMAP_NONE)
			intmap_put(&first_at, key, i);
		else if (first != several &&
			 !build_id_equal(&binaries->all.items[first].id, &binary->id))
			intmap_put(&first_at, key, several);
	}
	for (uint32_t i = 0; i < binaries->all.count; i++) {
		const struct binary *binary = &binaries->all.items[i];

		if (binary->id.len && intmap_get(&first_at, key_of_path(binary->path)) == i)
			container_add_build_id(container, binary->path, &binary->id, false);
	}
	intmap_deinit(&first_at);
}

/* Where there is a build id, the archive checks that. */
static bool was_overwritten(const struct binary *binary)
{
	uint64_t now = file_guard_change_time(binary->path, binary->identity.inode);

	return !binary->id.len && !binary->is_copy && now && now != binary->identity.change_ns;
}

void binaries_archive(const struct binaries *binaries, struct archive *archive)
{
	vec_foreach (binary, &binaries->all) {
		struct str path = str_from(binary->path);

		if (!binary->is_needed || binary->problem == PROBLEM_NOT_ELF ||
		    dump_is_named(path) ||
		    (binary->problem && mapped_path_holds_generated_code(path)))
			continue;

		struct archive_file file = binary->file;
		if (was_overwritten(binary))
			file.bytes = STR("");
		archive_add_binary(archive, binary->path, &binary->id, file);
		archive_add_debug_file(archive, binary->path, file.bytes, binary->debug_file);
	}
}
