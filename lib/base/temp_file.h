/* An unfinished file that must not outlast the tool. */
#pragma once

/*
 * Has the file removed if the tool dies of an error or of a signal that can be caught. The path
 * must last until litter_forget(). Only the first of several at a time is kept.
 */
void litter_keep(const char *path);
void litter_forget(const char *path);

/* Removes the file now. A signal handler may call it. */
void litter_remove(void);

/* Watches again for a signal whose own handler has been reset. A signal handler may call it. */
void litter_watch(int signo);
