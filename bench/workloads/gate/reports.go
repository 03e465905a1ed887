// Fills a template from CSV, through a channel. The argument multiplies the work of planted.
package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/big"
	"os"
	"strconv"
	"text/template"
)

var table = template.Must(template.New("").Parse(`{{range .}}{{index . 0 | html}}: {{index . 1 | printf "%8s"}}{{end}}`))

func read(report int) [][]string {
	var text bytes.Buffer
	for i := 0; i < 500; i++ {
		fmt.Fprintf(&text, "\"row <%d>\",%d\n", i, i*report)
	}
	rows, err := csv.NewReader(&text).ReadAll()
	if err != nil {
		panic(err)
	}
	return rows
}

func planted(rows [][]string, rounds int) (digits int) {
	for round := 0; round < rounds; round++ {
		product := big.NewInt(1)
		for i := range rows {
			product = new(big.Int).Mul(product, big.NewInt(int64(i+1)))
		}
		digits += len(product.String())
	}
	return digits
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	reports := make(chan [][]string, 4)
	go func() {
		for report := 0; report < 500; report++ {
			reports <- read(report)
		}
		close(reports)
	}()
	sum := 0
	for rows := range reports {
		var text bytes.Buffer
		table.Execute(&text, rows)
		sum += text.Len() + planted(rows, 9*rounds)
	}
	fmt.Println(sum)
}
