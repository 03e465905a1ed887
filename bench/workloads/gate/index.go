// Indexes records that go through JSON. The argument multiplies the work of planted.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"sort"
	"strconv"
	"strings"
)

type record struct {
	ID   int
	Text string
	Tags []string
}

func load(batch int) []record {
	var records, decoded []record
	for i := 0; i < 2000; i++ {
		text := fmt.Sprintf("item %d of batch %d in row %d", i*7919%1000, batch, i%97)
		records = append(records, record{i, text, strings.Fields(text)})
	}
	data, _ := json.Marshal(records)
	if err := json.Unmarshal(data, &decoded); err != nil {
		panic(err)
	}
	sort.Slice(decoded, func(a, b int) bool { return decoded[a].Text < decoded[b].Text })
	return decoded
}

func planted(records []record, rounds int) (words int) {
	for round := 0; round < rounds; round++ {
		index := map[string][]int{}
		for _, record := range records {
			for _, tag := range record.Tags {
				index[tag] = append(index[tag], record.ID)
			}
		}
		words += len(index)
	}
	return words
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	sum := 0
	for batch := 0; batch < 200; batch++ {
		sum += planted(load(batch), 3*rounds)
	}
	fmt.Println(sum)
}
