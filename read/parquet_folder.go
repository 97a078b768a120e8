package read

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Parts lists the Parquet files under a folder, as Dask, Spark and Arrow write them, in the order
// in which they are read. The names are relative to the folder.
func Parts(folder string) ([]string, error) {
	parts, _, err := listFolder(folder)
	return parts, err
}

func listFolder(folder string) (parts, others []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.Name() == "_delta_log":
			return fault("this is a Delta table, whose folder also holds deleted rows: export it as plain Parquet")
		case strings.IndexAny(entry.Name(), "._") == 0 && !strings.Contains(entry.Name(), "="): // such as _metadata
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case slices.Contains([]string{"", ".parquet", ".parq", ".pq"}, strings.ToLower(path.Ext(name))):
			parts = append(parts, name)
		default:
			others = append(others, name)
		}
		return nil
	})
	numbers, keys := regexp.MustCompile(`\d+`), map[string]string{}
	for _, name := range parts { // part.2 comes before part.10
		keys[name] = numbers.ReplaceAllStringFunc(name, func(digits string) string { return fmt.Sprintf("%020s", digits) })
	}
	slices.SortStableFunc(parts, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
	return parts, others, err
}

func (r *reader) openFolder(folder string) (source, error) {
	parts, others, err := listFolder(folder)
	switch {
	case err != nil:
		return nil, err
	case len(parts) == 0:
		return nil, fault("this is a folder with no Parquet files")
	case len(others) > 0:
		r.note("skipped %s in the folder, such as %s: only Parquet is read", counted(len(others), "file"), quote(others[0]))
	}
	p := r.newParquet()
	p.folder, p.parts = folder, parts
	return p, p.openNextPart()
}

// partitionColumns returns the columns that a part's path gives all its rows, as in year=2021/part.0.parquet.
func partitionColumns(part string) (names, values []string) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for folder := range strings.SplitSeq(path.Dir(part), "/") {
		if name, value, found := strings.Cut(folder, "="); found {
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			names, values = append(names, unescape(name)), append(values, unescape(value))
		}
	}
	return names, values
}
