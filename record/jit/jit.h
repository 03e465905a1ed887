/*
 * Names generated code from perf maps and jitdumps, on the thread that unwinds. All anonymous
 * memory is one module, and a sample's sites there are swapped for named ones before it is queued.
 * As names may be written long after their code has run, samples wait here, in order, until theirs
 * are sure.
 */
#pragma once

#include "record/jit/report.h"
#include "record/outcome.h"
#include "record/output/queue.h"
#include "record/tasks.h"

struct jit;

/* The arguments must outlive it, and it must outlive the tasks and the sites' readers. */
struct jit *jit_create(const struct settings *settings, const struct origin *origin,
		       struct modules *modules, struct sites *sites);
void jit_destroy(struct jit *jit);

/* Takes in a mapping if it is of a jitdump, which holds no code to run. Returns whether it was. */
bool jit_take_dump(struct jit *jit, struct process *process, const struct event *event);

/* Whether a mapping holds generated code, though it has a path. Live, the module was sought. */
bool jit_is_in_file(const struct jit *jit, const struct module *module);

/* These follow the tasks' own update for an EVENT_MAP, and for an EVENT_FORK or EVENT_COMM. */
void jit_note_map(struct jit *jit, struct process *process, const struct module *module,
		  const struct map_event *map);
void jit_note_task(struct jit *jit, struct tasks *tasks, const struct event *event);

/* For the tasks, when they forget a process. NULL does nothing. */
void jit_forget(struct jit_process *process);

/* Says whose stack is about to be unwound, and when it was taken. */
void jit_focus(struct jit *jit, const struct process *process, uint64_t time_ns);

/* Marks the batch's last sample, if its frames need names from here. */
void jit_claim(struct jit *jit, const struct tasks *tasks, struct batch *batch);

/* Takes over the batch, which may be NULL, and reads what the processes have written. */
void jit_put(struct jit *jit, struct batch *batch);

/* The oldest batch, which the caller destroys, if its names are settled; otherwise NULL. */
struct batch *jit_take(struct jit *jit);

/* Whether batches are still to be taken. */
bool jit_holds_batches(struct jit *jit);

/* After the last sample: settles for what the files hold now, unless a process is worth a wait. */
void jit_stop_waiting(struct jit *jit, enum patience patience);

/* Once all is taken: warns of unusable files. The result lasts as long as jit. */
const struct jit_report *jit_conclude(struct jit *jit, uint64_t last_sample_ns,
				      struct losses *losses);
