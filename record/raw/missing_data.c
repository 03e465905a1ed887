#include "record/raw/missing_data.h"

#include "lib/base/clock.h"
#include "lib/elf/elf_view.h"
#include "record/os/maps.h"
#include "record/os/procfs.h"

#define ROUND_NS (50 * NS_PER_MS)
#define ASKED_MAX 65536
#define PROCESS_BIT ((uint64_t)1 << 32)

void missing_data_deinit(struct missing_data *self)
{
	intmap_deinit(&self->asked);
}

static bool is_news(struct intmap *asked, uint64_t key)
{
	if (intmap_get(asked, key) != INTMAP_NONE)
		return false;
	intmap_put(asked, key, 0);
	return true;
}

void missing_data_ask_process(struct missing_data *self, const struct event *sample,
			      event_handler *handle, void *context)
{
	if (!self->has_lost)
		return;
	if ((self->has_new_loss && sample->time_ns > self->round_start_ns + ROUND_NS) ||
	    self->asked.count > ASKED_MAX) {
		self->has_new_loss = false;
		self->round_start_ns = sample->time_ns;
		intmap_deinit(&self->asked);
	}
	if (!self->keeps_names && is_news(&self->asked, sample->tid))
		procfs_report_comm(sample->pid, sample->tid, handle, context);
	if (is_news(&self->asked, PROCESS_BIT | sample->pid))
		maps_report(sample->pid, handle, context);
}

/*
 * A short copy has met either the stack's top or a page that was never touched, and only unwinding
 * could tell which. Reading on does no harm at the top, and is done once for each place.
 */
void missing_data_fill_hole(struct missing_data *self, const struct event *event, uint64_t sp)
{
	const struct sample_event *sample = &event->sample;
	uint64_t end = sp + sample->stack.len;
	uint64_t key = end / SMALLEST_PAGE_SIZE * 31 + event->tid;
	uint64_t *slot = &self->touched[key % TOUCHED_STACKS_KEPT];

	if (sample->stack.len >= sample->window || sample->stack_is_whole || *slot == key)
		return;
	*slot = key;
	procfs_touch_memory(event->tid, end, sample->window - sample->stack.len);
}
