#include "record/stat/table.h"

#include "lib/base/clock.h"
#include "lib/base/human.h"

#define VALUE_COLUMNS 18
#define UNIT_COLUMNS 4
#define LABEL_COLUMNS 26

double reading_scaled(struct reading reading)
{
	if (!reading.running_ns || reading.running_ns >= reading.due_ns)
		return (double)reading.count;
	return (double)reading.count * (double)reading.due_ns / (double)reading.running_ns;
}

static bool is_hardware(struct generic_event event, enum perf_hw_id id)
{
	return event.type == PERF_TYPE_HARDWARE && (uint32_t)event.config == id;
}

/* The config's upper half, which picks the kind of core, stays. */
static struct generic_event on_same_cores(struct generic_event event, enum perf_hw_id id)
{
	return (struct generic_event){ PERF_TYPE_HARDWARE, (event.config >> 32 << 32) | id };
}

bool stat_accesses_of(struct generic_event miss, struct generic_event *ret)
{
	if (miss.type == PERF_TYPE_HW_CACHE && (miss.config & CACHE_MISS_BIT))
		*ret = (struct generic_event){ miss.type, miss.config & ~CACHE_MISS_BIT };
	else if (is_hardware(miss, PERF_COUNT_HW_CACHE_MISSES))
		*ret = on_same_cores(miss, PERF_COUNT_HW_CACHE_REFERENCES);
	else if (is_hardware(miss, PERF_COUNT_HW_BRANCH_MISSES))
		*ret = on_same_cores(miss, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	else
		return false;
	return true;
}

static const char *problem_of(const struct stat_row *row)
{
	return row->problem || row->reading.running_ns || !row->reading.due_ns ? row->problem
									       : "not counted";
}

/* A row of that event that has a count to divide the given one by, or NULL. */
static const struct stat_row *find_divisor(const struct stat_table *table,
					   const struct stat_row *row, struct generic_event event)
{
	vec_foreach (other, &table->rows) {
		if (other->event.type == event.type && other->event.config == event.config &&
		    other->levels == row->levels && !problem_of(other) && other->reading.count)
			return other;
	}
	return NULL;
}

/* False if the row has no ratio, or the table lacks its other half. */
static bool add_ratio(const struct stat_table *table, const struct stat_row *row, struct buf *text)
{
	bool is_instructions = is_hardware(row->event, PERF_COUNT_HW_INSTRUCTIONS);
	struct generic_event whole = on_same_cores(row->event, PERF_COUNT_HW_CPU_CYCLES);

	if (!is_instructions && !is_hardware(row->event, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND) &&
	    !is_hardware(row->event, PERF_COUNT_HW_STALLED_CYCLES_BACKEND) &&
	    !stat_accesses_of(row->event, &whole))
		return false;

	const struct stat_row *divisor = find_divisor(table, row, whole);
	if (!divisor)
		return false;

	double ratio = reading_scaled(row->reading) / reading_scaled(divisor->reading);
	if (is_instructions)
		buf_printf(text, "%8.2f per cycle", ratio);
	else
		buf_printf(text, "%7.2f%% of %s", 100 * ratio, divisor->label);
	return true;
}

static void add_rate(double count, double cpu_ns, struct buf *text)
{
	static const char *const prefixes[] = { "", "K", "M", "G" };
	double rate = count * NS_PER_S / cpu_ns;
	size_t prefix = 0;

	for (; rate >= 1000 && prefix + 1 < ARRAY_LEN(prefixes); prefix++)
		rate /= 1000;
	buf_printf(text, "%8.3f %s/sec", rate, prefixes[prefix]);
}

static void add_remark(const struct stat_table *table, const struct stat_row *row, struct buf *text)
{
	const struct stat_row *clock = table->rows.items;
	double cpu_ns = problem_of(clock) ? 0 : reading_scaled(clock->reading);
	double count = reading_scaled(row->reading);

	if (row->is_clock && table->elapsed_ns)
		buf_printf(text, "%8.3f CPUs utilized", count / (double)table->elapsed_ns);
	else if (row->is_clock || row->scale || add_ratio(table, row, text) || !cpu_ns)
		return;
	else if (is_hardware(row->event, PERF_COUNT_HW_CPU_CYCLES))
		buf_printf(text, "%8.3f GHz", count / cpu_ns);
	else
		add_rate(count, cpu_ns, text);
}

static void add_value(const struct stat_row *row, struct buf *text)
{
	double count = reading_scaled(row->reading);

	if (problem_of(row))
		buf_printf(text, "<%s>", problem_of(row));
	else if (row->is_clock || row->scale)
		buf_printf(text, "%.2f", row->is_clock ? count / NS_PER_MS : count * row->scale);
	else if (row->reading.running_ns >= row->reading.due_ns)
		human_count(text, row->reading.count);
	else
		human_count(text, count < 0x1p64 ? (uint64_t)(count + 0.5) : UINT64_MAX);
}

/* Clocks that are read one after another differ by a little, which is no multiplexing. */
static void add_scaling(struct reading reading, struct buf *text)
{
	double percent =
		reading.due_ns ? 100.0 * (double)reading.running_ns / (double)reading.due_ns : 100;

	if (percent < 99.95)
		buf_printf(text, "  (scaled from %.1f%% of the time)", percent);
}

static void add_row(const struct stat_table *table, const struct stat_row *row, struct buf *text)
{
	const char *unit = row->is_clock ? "msec" : row->unit ? row->unit : "";
	struct buf value = { 0 }, remark = { 0 };

	add_value(row, &value);
	if (!problem_of(row)) {
		add_remark(table, row, &remark);
		add_scaling(row->reading, &remark);
	}
	buf_printf(text, "%*s %-*s ", VALUE_COLUMNS, buf_cstr(&value), UNIT_COLUMNS, unit);
	if (remark.len)
		buf_printf(text, "%-*s # %s\n", LABEL_COLUMNS, row->label, buf_cstr(&remark));
	else
		buf_printf(text, "%s\n", row->label);
	buf_deinit(&value);
	buf_deinit(&remark);
}

static void add_seconds(uint64_t ns, const char *what, struct buf *text)
{
	buf_printf(text, "%*.6f seconds %s\n", VALUE_COLUMNS, (double)ns / NS_PER_S, what);
}

void stat_table_format(const struct stat_table *table, struct buf *text)
{
	vec_foreach (row, &table->rows)
		add_row(table, row, text);
	buf_add_char(text, '\n');
	add_seconds(table->elapsed_ns, "time elapsed", text);
	if (table->has_cpu_time) {
		add_seconds(table->user_ns, "user", text);
		add_seconds(table->system_ns, "sys", text);
	}
}
