/*
 * A JIT compiler whose right stacks are known: each generated function jit_X calls the native
 * function X, so a wrong name shows as a mismatch. It writes its pid to the file "pid".
 *
 *   ./jit NAMES MODE [SECONDS]
 *
 * NAMES says how the code is named:
 *   none, map, late-map (buffered until exit), dump, late-dump
 * MODE says what runs:
 *   once       main;...;jit_first;first
 *   reuse      that, and then jit_second;second at the same address
 *   move       that, and then the same function at another address
 *   fork       that, and a child that runs it too, and then replaces it by jit_second
 *   memfd      as once, from a memfd; and shared, file: from shared memory and a plain file
 *   table      as once, with no frame pointer but an unwinding record
 *   frameless  main;...;jit_loop, which sets up no frame
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define CODE_ADDR ((char *)0x200000000)
#define CODE_SIZE 4096

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const char with_frame[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
/* push %rbp; xor %rbp,%rbp; call *%rdi; pop %rbp; ret */
static const char with_table[] = "\x55\x48\x31\xed\xff\xd7\x5d\xc3";
/* 1: dec %rdi; jnz 1b; ret */
static const char loop[] = "\x48\xff\xcf\x75\xfb\xc3\xcc\xcc";
#define FUNCTION_SIZE 8
#define CALL_OFFSET 4

/* A CIE, an FDE for the 8 bytes before them, and a search table that nothing reads. */
static const char table[] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
			    "\x14\0\0\0\x1c\0\0\0\xd8\xff\xff\xff\x08\0\0\0\0\x41\x0e\x10\x86\2\0\0"
			    "\1\x1b\3\x3b\0\0\0\0\0\0\0\0\0\0\0";

enum {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_LINES,
	RECORD_UNWINDING = 4
};

static const char *names;
static double seconds = 0.1;
static FILE *file;
static volatile unsigned long sink;

static uint64_t now_ns(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return (uint64_t)t.tv_sec * 1000000000 + (uint64_t)t.tv_nsec;
}

static uint64_t deadline_ns(void)
{
	return now_ns(CLOCK_THREAD_CPUTIME_ID) + (uint64_t)(seconds * 1e9);
}

FRAME static void burn(void)
{
	for (uint64_t end = deadline_ns(); now_ns(CLOCK_THREAD_CPUTIME_ID) < end;) {
		for (int i = 0; i < 100000; i++)
			sink += i;
	}
}

FRAME static void first(void)
{
	burn();
	NO_TAIL_CALL();
}

FRAME static void second(void)
{
	burn();
	NO_TAIL_CALL();
}

static void open_names(void)
{
	char path[64];

	if (strstr(names, "map")) {
		snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
		file = fopen(path, "w");
	} else if (strstr(names, "dump")) {
		uint32_t header[] = { 0x4A695444, 1, 40, 62, 0, (uint32_t)getpid() };

		snprintf(path, sizeof(path), "jit-%d.dump", getpid());
		file = fopen(path, "w+");
		if (!file || mmap(NULL, CODE_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file),
				  0) == MAP_FAILED)
			abort();
		fwrite(header, sizeof(header), 1, file);
		fwrite((uint64_t[]){ now_ns(CLOCK_MONOTONIC), 0 }, 8, 2, file);
	}
}

static void begin_record(uint32_t kind, const uint64_t *words, size_t count, size_t more)
{
	fwrite((uint32_t[]){ kind, (uint32_t)(16 + 8 * count + more) }, 4, 2, file);
	fwrite((uint64_t[]){ now_ns(CLOCK_MONOTONIC) }, 8, 1, file);
	fwrite(words, 8, count, file);
}

static void dump_function(uint64_t addr, const char *code, const char *name)
{
	static const char source[] = "script.toy";

	begin_record(RECORD_LINES, (uint64_t[]){ addr, 3 }, 2, 3 * (16 + sizeof(source)));
	for (uint64_t i = 0; i < 3; i++) {
		fwrite((uint64_t[]){ addr + (i ? CALL_OFFSET + 2 * (i - 1) : 0), 10 + i }, 8, 2,
		       file);
		fwrite(source, sizeof(source), 1, file);
	}
	if (code == with_table) {
		begin_record(RECORD_UNWINDING, (uint64_t[]){ sizeof(table), 16, 0 }, 3,
			     sizeof(table));
		fwrite(table, sizeof(table), 1, file);
	}
	begin_record(RECORD_LOAD, (uint64_t[]){ 0, addr, addr, FUNCTION_SIZE, 0 }, 5,
		     strlen(name) + 1 + FUNCTION_SIZE);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(code, FUNCTION_SIZE, 1, file);
}

static void flush_names(void)
{
	if (file && !strstr(names, "late"))
		fflush(file);
}

static void compile(char *at, const char *code, const char *name)
{
	memcpy(at, code, FUNCTION_SIZE);
	if (strstr(names, "map"))
		fprintf(file, "%lx %x %s\n", (unsigned long)at, FUNCTION_SIZE, name);
	else if (file)
		dump_function((uintptr_t)at, code, name);
	flush_names();
}

FRAME static void run(char *at, uintptr_t argument)
{
	((void (*)(uintptr_t))at)(argument);
	NO_TAIL_CALL();
}

static void map_code(const char *mode)
{
	int fd = !strcmp(mode, "memfd")  ? memfd_create("code", 0)
		 : !strcmp(mode, "file") ? open("code", O_RDWR | O_CREAT, 0600)
					 : -1;
	int flags = fd >= 0                   ? MAP_SHARED
		    : !strcmp(mode, "shared") ? MAP_SHARED | MAP_ANONYMOUS
					      : MAP_PRIVATE | MAP_ANONYMOUS;

	if ((fd >= 0 && ftruncate(fd, CODE_SIZE) < 0) ||
	    mmap(CODE_ADDR, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, flags | MAP_FIXED, fd,
		 0) == MAP_FAILED)
		abort();
}

static void write_pid(void)
{
	FILE *pids = fopen("pid", "a");

	if (pids) {
		fprintf(pids, "%d\n", getpid());
		fclose(pids);
	}
}

static void run_child(void)
{
	if (file)
		fflush(file);
	if (fork()) {
		run(CODE_ADDR, (uintptr_t)first);
		wait(NULL);
		return;
	}
	write_pid();
	run(CODE_ADDR, (uintptr_t)first);
	open_names();
	compile(CODE_ADDR, with_frame, "jit_second");
	run(CODE_ADDR, (uintptr_t)second);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "once";
	uint64_t from = (uintptr_t)CODE_ADDR, to = from + CODE_SIZE / 2;

	names = argc > 1 ? argv[1] : "map";
	seconds = argc > 3 ? strtod(argv[3], NULL) : seconds;
	open_names();
	map_code(mode);
	if (!strcmp(mode, "frameless")) {
		write_pid();
		compile(CODE_ADDR, loop, "jit_loop");
		for (uint64_t end = deadline_ns(); now_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
			run(CODE_ADDR, 1000000);
		return 0;
	}
	compile(CODE_ADDR, strcmp(mode, "table") ? with_frame : with_table, "jit_first");
	write_pid();
	run(CODE_ADDR, (uintptr_t)first);
	if (!strcmp(mode, "reuse")) {
		compile(CODE_ADDR, with_frame, "jit_second");
		run(CODE_ADDR, (uintptr_t)second);
	} else if (!strcmp(mode, "move")) {
		memcpy(CODE_ADDR + CODE_SIZE / 2, CODE_ADDR, FUNCTION_SIZE);
		begin_record(RECORD_MOVE, (uint64_t[]){ 0, to, from, to, FUNCTION_SIZE, 0 }, 6, 0);
		flush_names();
		run(CODE_ADDR + CODE_SIZE / 2, (uintptr_t)first);
	} else if (!strcmp(mode, "fork")) {
		run_child();
	}
	return 0;
}
