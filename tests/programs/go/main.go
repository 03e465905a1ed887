// Spends its time in one of the places where Go's runtime switches stacks: main MODE SECONDS.
package main

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	modes = map[string]func(){
		"goroutine": goroutine, "clock": clock, "collect": collect, "yield": yield,
		"grow": grow, "signal": signal, "fault": fault, "deep": deep, "block": block,
		"preempt": preempt, "spawn": spawn, "faults": faults,
	}
	sink uint64
	kept [1 << 14]*node
)

type node struct {
	next *node
	data [6]uint64
}

//go:noinline
func burn(x uint64) uint64 {
	for i := 0; i < 200000; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func worker(done chan bool) {
	sink = burn(sink)
	done <- true
}

func goroutine() {
	done := make(chan bool)
	go worker(done)
	<-done
	sink = burn(sink)
}

func clock() {
	for i := 0; i < 10000; i++ {
		sink += uint64(time.Now().Nanosecond())
	}
}

func collect() {
	for i := range kept {
		kept[i] = &node{next: &node{}}
	}
}

// Each collection stops the other goroutine by a signal.
func preempt() {
	var done uint32
	go func() {
		for atomic.LoadUint32(&done) == 0 {
			sink = burn(sink)
		}
	}()
	for i := 0; i < 10; i++ {
		runtime.GC()
	}
	atomic.StoreUint32(&done, 1)
}

func yield() {
	for i := 0; i < 10000; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func descend(depth int, leaf func()) uint64 {
	var pad [32]uint64
	if depth == 0 {
		leaf()
	} else {
		pad[depth%32] = descend(depth-1, leaf)
	}
	return pad[sink%32]
}

func grow() {
	done := make(chan bool)
	go descend(100, func() { done <- true })
	<-done
}

// Deeper than the kernel's copy of the stack, and than its chain of frame pointers.
func deep() { descend(400, func() { sink = burn(sink) }) }

func signal() {
	runtime.LockOSThread()
	for i := 0; i < 1000; i++ {
		syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGURG)
	}
}

//go:noinline
func load(p *uint64) uint64 { return *p }

func fault() {
	defer func() {
		recover()
		sink = burn(sink)
	}()
	sink = load(nil)
}

func faults() {
	defer func() { recover() }()
	sink = load(nil)
}

func block() { syscall.Nanosleep(&syscall.Timespec{Nsec: 20e6}, nil) }

func spawn() { exec.Command("true").Run() }

func cpuSeconds() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// SECONDS is CPU time, so that a busy machine gives as many samples, except in the modes that wait.
func main() {
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	spent, start := cpuSeconds, time.Now()
	if mode := os.Args[1]; mode == "block" || mode == "wait" || mode == "spawn" {
		spent = func() float64 { return time.Since(start).Seconds() }
	}
	for spent() < seconds {
		modes[os.Args[1]]()
	}
}
