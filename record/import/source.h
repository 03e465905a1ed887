/* The formats of saved profiles. Each is a file or two, and a row of the table in saved.c. */
#pragma once

#include "record/import/data_file.h"
#include "record/output/naming.h"
#include "record/session/session.h"

/* What -i names, and where its samples go. */
struct saved_input {
	const char *path;
	bool is_directory;
	/* Unless it is a directory: the file, at offset 0, and its first 64 bytes if it has them.
	 */
	struct data_file file;
	struct str head;
	uint64_t saved_ns;  /* when it was last written; 0 for a pipe */
	uint32_t saved_uid; /* its owner */

	/* A copy, which the source may amend before it uses the session or the naming. */
	struct settings *settings;
	struct origin *origin;
	struct session *session;
	/* What the source knows of it. The losses go in the session. */
	struct outcome outcome;
	struct arena arena; /* for what the settings and the origin point to */
	/* The source may use it until it adds its first sample. Then it is the writer's. */
	struct naming *naming;
};

struct source {
	const char *name; /* the metadata's "sampler" */
	/* The first row that claims an input reads it. */
	bool (*claims)(const struct saved_input *input);
	/* Hands all samples to the session, or as many as session_wants_more() asks for. */
	int (*read)(struct saved_input *input, struct error *err);
	bool takes_exe;
};

extern const struct source source_perf_data, source_operf, source_oprofile_session, source_gmon,
	source_gperftools, source_gperftools_heap, source_jemalloc;
