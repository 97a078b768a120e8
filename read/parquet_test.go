package read

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/vgauss/vgauss/table"
)

func parquetWith[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) string {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// From pyarrow: the durations s, ms and ns in those units, and grade as an ordered dictionary.
const arrowSchema = "/////zABAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAQAAADUAAAAmAAAAGwAAAAUAAAAEAAYAAgABgAHAAwAEAAUABAAAAAAAAEFFAAAAEQAAAAgAAAABAAAAAAAAAAFAAAAZ3JhZGUACgAMAAAACAAHAAoAAAAAAAABDAAAAAgADAAIAAcACAAAAAAAAAEIAAAAtP///7D///8AAAESEAAAABQAAAAEAAAAAAAAAAIAAABucwAAov///wAAAwDY////AAABEhAAAAAYAAAABAAAAAAAAAACAAAAbXMAAAQABAAEAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAABzAAYACAAGAAYAAAAAAAAA"

func TestArrowTypesInParquet(t *testing.T) {
	type row struct {
		S     int64  `parquet:"s"`
		MS    int64  `parquet:"ms"`
		NS    int64  `parquet:"ns"`
		Grade string `parquet:"grade,dict"`
		Index int64  `parquet:"__null_dask_index__"`
	}
	rows := []row{{43200, -21600e3, 86400e9, "3", 0}, {0, 0, 0, "1", 1}}
	got := mustRead(t, parquetWith(t, rows, parquet.KeyValueMetadata("ARROW:schema", arrowSchema)), Options{})
	if shown := show(got.Columns); shown != "s: 0.5 0 | ms: -0.25 0 | ns: 1 0 | grade: '3' '1'" || got.Columns[0].Kind != table.Duration || !got.Columns[3].Ordered {
		t.Errorf("got %s in %+v", shown, got.Columns)
	}
	check(t, []example{{name: "a cut schema", input: parquetWith(t, rows, parquet.KeyValueMetadata("ARROW:schema", arrowSchema[:80])), fail: "damaged"}})
}

// sparkCodec does not compress nothing.
type sparkCodec struct{ compress.Codec }

func (c sparkCodec) Encode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Encode(dst, src)
}

func TestParquetWithAnEmptyPage(t *testing.T) {
	rows := []struct{ X, Y *float32 }{{nil, new(float32(1))}, {}}
	file := parquetWith(t, rows, parquet.DataPageVersion(2), parquet.Compression(sparkCodec{&parquet.Snappy}))
	check(t, []example{{name: "snappy", input: file, want: "X: NA NA | Y: 1 NA"}})
}

func TestLabelsInParquet(t *testing.T) {
	type row struct {
		ID    int64   `parquet:"id"`
		Key   int64   `parquet:"key,decimal(0:18)"`
		K     int64   `parquet:"k"`
		OK    bool    `parquet:"ok"`
		Float float64 `parquet:"float"`
	}
	file := parquetOf(t, row{1<<60 + 1, 1<<59 + 1, 4, true, 1}, row{1<<60 + 2, 7, 6, false, 1 << 60})
	check(t, []example{
		{
			name: "exact", input: file, want: "id: '1152921504606846977' '1152921504606846978' | key: '576460752303423489' '7' | k: 4 6 | ok: 1 0 | float: NA NA",
			options: Options{Use: []string{}, Kinds: map[string]table.Kind{"id": table.Factor, "key": table.Factor, "k": table.Factor, "ok": table.Number}},
		},
		{name: "already rounded", input: file, options: Options{Text: []string{"float"}}, fail: `row 2, column "float"`},
	})
}

func TestFolderOfParts(t *testing.T) {
	type xy struct{ X, Y float64 }
	type yx struct{ Y, X int32 }
	folder := t.TempDir()
	put := func(name, content string) {
		t.Helper()
		path := filepath.Join(folder, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	put("town=New%20York/part.10.parquet", parquetOf(t, yx{6, 5}))
	put("town=New%20York/part.2.parquet", parquetOf(t, xy{1, 2}, xy{3, 4}))
	put("town=New%20York/part.3.parquet", parquetOf[xy](t))
	put("town=__HIVE_DEFAULT_PARTITION__/part.0.parquet", parquetOf(t, xy{-1, 0}))
	put("_metadata", "PAR1")
	put("_temporary/part.0.parquet", "")
	put("README.md", "")
	const want = "X: 1 3 5 -1 | Y: 2 4 6 0 | town: 'New York' 'New York' 'New York' NA"
	got, err := File(t.Context(), folder, Options{})
	if err != nil || show(got.Columns) != want || len(got.Notes) != 1 {
		t.Fatalf("got %v, %v", got, err)
	}

	put("town=Z/part.0.parquet", parquetOf(t, make([]xy, parquetBatchCells/3)...))
	var lengths []int
	for batch, err := range FileBatches(t.Context(), folder, Options{}) {
		if err != nil {
			t.Fatal(err)
		}
		lengths = append(lengths, batch.Len())
	}
	if len(lengths) != 2 || lengths[1] != 4 {
		t.Errorf("got batches of %v rows", lengths)
	}

	for content, want := range map[string]string{"": "damaged", parquetOf(t, struct{ X int }{}): `column "Y"`} {
		put("town=Z/part.0.parquet", content)
		if _, err := File(t.Context(), folder, Options{}); !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(fmt.Sprint(err), "town=Z/part.0") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	put("_delta_log/0.json", "")
	if _, err := File(t.Context(), folder, Options{}); !strings.Contains(fmt.Sprint(err), "Delta") {
		t.Errorf("got %v", err)
	}
}
