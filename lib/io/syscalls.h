/* Recent system calls, so that a prec built with old headers still uses them on a new kernel. */
#pragma once

#include <sys/syscall.h>

/* Since Linux 5.1, a new call has one number on every CPU, to which MIPS adds its ABI's base. */
#ifdef __NR_Linux
#define SYSCALL_BASE __NR_Linux
#else
#define SYSCALL_BASE 0
#endif

#ifndef SYS_close_range
#define SYS_close_range (SYSCALL_BASE + 436)
#endif
#ifndef SYS_openat2
#define SYS_openat2 (SYSCALL_BASE + 437)
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 (SYSCALL_BASE + 441)
#endif
