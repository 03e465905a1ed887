/* The files that a raw recording's processes map: their build ids and, for --archive, their bytes.
 */
#pragma once

#include "lib/base/intmap.h"
#include "record/archive/archive.h"
#include "record/inspectors/inspector.h"
#include "record/raw/container.h"

/* Starts zeroed, but for the first. */
struct binaries {
	bool keeps_files;

	/* Private. */
	VEC(struct binary) all;
	struct intmap by_key, inspected_by_pid;
	/* Each process's files, as lists whose tails a child shares with its parent. */
	VEC(struct binary_use) uses;
	struct intmap last_use_of_pid;
};

void binaries_deinit(struct binaries *binaries);

/*
 * Gives a mapping its file's build id, where the sampler had none. Returns the file's segments,
 * which stay the property of binaries; none if it cannot be found.
 */
elf_load_list binaries_identify(struct binaries *binaries, uint32_t pid, struct map_event *map);

/* That of a runtime which the process has mapped, or NULL. */
const struct inspector *binaries_inspector(const struct binaries *binaries, uint32_t pid);

/* Takes in the other events, to learn which files the sampled processes have. */
void binaries_follow(struct binaries *binaries, const struct event *event);

void binaries_list_ids(const struct binaries *binaries, struct container *container);

/* Without unwinding, any file that a sampled process had mapped may be needed. */
void binaries_archive(const struct binaries *binaries, struct archive *archive);
