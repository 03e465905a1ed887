/* An unfinished file that must not outlast the tool. */
#pragma once

/*
 * Has the file removed if the tool dies of an error or of a signal that can be caught. The path
 * must last until temp_file_forget(). Only the first of several at a time is kept.
 */
void temp_file_keep(const char *path);
void temp_file_forget(const char *path);

/* Removes the file now. A signal handler may call it. */
void temp_file_remove(void);

/* Watches again for a signal whose own handler has been reset. A signal handler may call it. */
void temp_file_watch(int signo);
