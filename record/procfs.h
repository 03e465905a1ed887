/* What /proc and the kernel's other interfaces tell about this machine and its live processes. */
#pragma once

#include "lib/buf.h"
#include "record/event.h"

/* The number in /proc/sys/kernel/NAME, or the fallback. */
long procfs_kernel_setting(const char *name, long fallback);

/* Whether a seccomp filter restricts this process's system calls. */
bool procfs_has_seccomp_filter(void);

/* The system time of a process and of the children that it has waited for; 0 if unknown. */
uint64_t procfs_system_time_ns(uint32_t pid);

/* Of the running kernel. Its length is 0 if unknown. */
struct build_id procfs_kernel_build_id(void);

/* Reads a line in the format of /proc/PID/maps. False unless it is of executable memory. */
bool procfs_parse_executable_map(struct str line, struct map_event *map);

/* Reports a thread's name, and its process's executable mappings, as they are now. */
void procfs_report_comm(uint32_t pid, uint32_t tid, event_handler *handle, void *context);
void procfs_report_maps(uint32_t pid, event_handler *handle, void *context);

/* Reads a process's memory and throws it away, which maps the pages that it never touched. */
void procfs_touch_memory(uint32_t tid, uint64_t addr, size_t len);
