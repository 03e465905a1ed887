// Workers parse, print and compress Go source. The argument multiplies the work of planted.
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"regexp"
	"strconv"
)

var call = regexp.MustCompile(`\w+\([^)]*\)`)

func reformat(file int) []byte {
	source := bytes.NewBufferString("package p\n")
	for i := 0; i < 200; i++ {
		fmt.Fprintf(source, "func f%d(a, b int) int { if a > %d { return g(a-1, b*%d) }; return b }\n", i, file, i)
	}
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, "", source, 0)
	if err != nil {
		panic(err)
	}
	var text bytes.Buffer
	printer.Fprint(&text, files, tree)
	return text.Bytes()
}

func compress(text []byte) int {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	writer.Write(text)
	writer.Close()
	return packed.Len()
}

func planted(text []byte, rounds int) (calls int) {
	for round := 0; round < rounds; round++ {
		calls += len(call.FindAll(text, -1))
	}
	return calls
}

func main() {
	const workers, files = 4, 60
	rounds, _ := strconv.Atoi(os.Args[1])
	results := make(chan int)
	for worker := 0; worker < workers; worker++ {
		go func() {
			for file := 0; file < files; file++ {
				text := reformat(file)
				results <- compress(text) + planted(text, 4*rounds)
			}
		}()
	}
	sum := 0
	for i := 0; i < workers*files; i++ {
		sum += <-results
	}
	fmt.Println(sum)
}
