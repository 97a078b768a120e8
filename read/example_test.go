package read_test

import (
	"context"
	"fmt"
	"log"

	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

func ExampleFileBatches() {
	path := "../examples/data/co2.csv"
	for batch, err := range read.FileBatches(context.Background(), path, read.Options{DateOrder: "ymd"}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Len(), batch.Columns[0].Name, batch.Columns[0].Kind == table.Time)
	}
	// Output: 521 month true
}
