// One goroutine works, while those with the stacks around its own wait and hold a secret.
package main

var sink int

//go:noinline
func hold(done chan bool) {
	var secret [64]byte
	copy(secret[:], "hunter2")
	<-done
	sink += int(secret[sink%64])
}

//go:noinline
func work(done chan bool) {
	for i := 0; i < 400000000; i++ {
		sink += i & 1
	}
	close(done)
}

func main() {
	done := make(chan bool)
	for i := 0; i < 200; i++ {
		if i == 100 {
			go work(done)
		}
		go hold(done)
	}
	<-done
}
