/*
 * A library to preload under qemu-user, which has neither perf events nor ptrace. A timer's signal
 * copies the registers and the stack, and at exit the recorder's own encoder writes them to
 * standard output as perf.data. The program is called /bin/workload there, and libraries /lib/NAME.
 *   SNAPSHOTS=COUNT    the most to take
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#include "lib/io/fd.h"
#include "record/os/maps.h"
#include "record/os/procfs.h"
#include "record/perf/perf_format.h"
#include "record/raw/encoder.h"

#define WINDOW 8192
#define PAGE 4096
#define INTERVAL_US 100
#define PID 100

/* Below it are frames, and above it the environment. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern void *__libc_stack_end;

static struct snapshot {
	struct registers regs;
	size_t len;
	char stack[WINDOW];
} * snapshots;
static size_t count, wanted;
static struct fields out;
static const struct origin origin = { .window = WINDOW, .user_only = true };

static uintptr_t register_in(const mcontext_t *context, unsigned reg)
{
#if defined(__aarch64__)
	return reg < 31 ? context->regs[reg] : reg == 31 ? context->sp : context->pc;
#elif defined(__arm__)
	return (&context->arm_r0)[reg];
#elif defined(__mips__)
	return (uintptr_t)(reg < 32 ? context->gregs[reg] : context->pc);
#else
	return 0;
#endif
}

/* It runs once, so that the program gets that long between snapshots however long they take. */
static void set_timer(void)
{
	if (count < wanted)
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = INTERVAL_US },
			  NULL);
}

static void take_snapshot(int signo, siginfo_t *info, void *context)
{
	const struct arch *arch = arch_native();
	struct snapshot *snapshot = &snapshots[count++];

	for (unsigned reg = 0; reg < arch->reg_count; reg++)
		registers_set(&snapshot->regs, reg,
			      register_in(&((ucontext_t *)context)->uc_mcontext, reg));

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	char *sp = (char *)(uintptr_t)snapshot->regs.values[arch->sp_reg], *end = sp;
	char *top = __libc_stack_end;
	while (end < sp + WINDOW && msync(end - (uintptr_t)end % PAGE, PAGE, MS_ASYNC) == 0)
		end += PAGE - (uintptr_t)end % PAGE;
	/* _start has no frame yet, and msync() passes the unreadable page above the stack. */
	if (sp < top + PAGE && end > top)
		end = sp < top ? top : sp;
	snapshot->len = end - sp < WINDOW ? (size_t)(end - sp) : WINDOW;
	memcpy(snapshot->stack, sp, snapshot->len);
	set_timer();
}

static void add_map(void *context, const struct event *found)
{
	struct event event = { EVENT_MAP, PID, PID, .map = found->map };
	char *path = xasprintf("%.*s", (int)found->map.path.len, found->map.path.ptr);
	const char *name = str_basename(str_from(path)).ptr;
	char *neutral = strstr(name, ".so") ? xasprintf("/lib/%s", name) : xstrdup("/bin/workload");
	int fd = open_regular_file(path);

	if (fd >= 0) {
		event.map.identity =
			(struct file_identity){ .build_id = elf_view_build_id(elf_view_map(fd)) };
		event.map.path = str_from(neutral);
		encode_event(&out, &event, &origin);
		close(fd);
	}
	free(neutral);
	free(path);
}

static void add_header(const struct raw_type *type)
{
	struct utsname system;

	uname(&system);
	fields_u64(&out, PERF_MAGIC);
	fields_u64(&out, PERF_PIPE_HEADER_SIZE);

	size_t start = fields_start_record(&out, RECORD_ATTR, 0);
	encode_attr(&out, type, &origin);
	fields_u64(&out, type->id);
	fields_end_record(&out, start);

	start = fields_start_record(&out, RECORD_FEATURE, 0);
	fields_u64(&out, FEATURE_ARCH);
	fields_u32(&out, (uint32_t)fields_aligned(strlen(system.machine) + 1));
	fields_text(&out, str_from(system.machine));
	fields_u32(&out, 0);
	fields_end_record(&out, start);
}

__attribute__((constructor)) static void start(void)
{
	const char *setting = getenv("SNAPSHOTS");

	wanted = setting ? strtoul(setting, NULL, 10) : 1;
	snapshots = xcalloc(wanted, sizeof(*snapshots));
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_sigaction = take_snapshot,
				       .sa_flags = SA_SIGINFO | SA_RESTART },
		  NULL);
	set_timer();
}

__attribute__((destructor)) static void finish(void)
{
	const struct raw_type type = { { .perf_type = 1 }, 1, arch_native() };

	signal(SIGALRM, SIG_IGN);
	out.format = NATIVE_BYTE_FORMAT;
	add_header(&type);
	encode_event(&out, &(struct event){ EVENT_COMM, PID, PID, .comm.name = STR("workload") },
		     &origin);
	maps_report((uint32_t)getpid(), add_map, NULL);
	for (size_t i = 0; i < count; i++) {
		struct sample_event sample = {
			.type = &type.type,
			.ip = snapshots[i].regs.values[type.arch->pc_reg],
			.regs = snapshots[i].regs,
			.is_32_bit = sizeof(long) == sizeof(uint32_t),
			.stack = { snapshots[i].stack, snapshots[i].len },
			.window = WINDOW,
		};

		encode_event(&out,
			     &(struct event){ EVENT_SAMPLE, PID, PID, i + 1, .sample = sample },
			     &origin);
	}
	if (write(STDOUT_FILENO, out.buf.data, out.buf.len) != (ssize_t)out.buf.len)
		_exit(1);
}
