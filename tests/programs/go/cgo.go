package main

// void c_burn(void);
// void c_spoils(void);
// void c_waits(void);
// void c_calls_go(void);
// void c_starts_thread(void);
import "C"

//export goCallback
func goCallback() { sink = burn(sink) }

func toC()      { C.c_burn() }
func spoil()    { C.c_spoils() }
func wait()     { C.c_waits() }
func callback() { C.c_calls_go() }
func thread()   { C.c_starts_thread() }

func init() {
	modes["c"], modes["spoil"], modes["wait"] = toC, spoil, wait
	modes["callback"], modes["thread"] = callback, thread
}
