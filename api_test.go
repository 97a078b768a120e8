package vgauss_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A program outside the module can name every type in the API.
func TestNoExportedSignatureNamesAnInternalType(t *testing.T) {
	files, public := token.NewFileSet(), map[string]bool{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "internal" || name != "." && entry.Name()[0] == '.') {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file := must(parser.ParseFile(files, name, nil, parser.SkipObjectResolution))
		if file.Name.Name != "main" {
			public[filepath.Dir(name)] = true
			for _, use := range internalTypes(file) {
				t.Errorf("%v: %v.%v is internal", files.Position(use.Pos()), use.X, use.Sel)
			}
		}
		return nil
	})
	want := []string{".", "covar", "infer", "kernel", "read", "report", "rows", "sensing", "site", "table"}
	if got := slices.Sorted(maps.Keys(public)); err != nil || !slices.Equal(got, want) {
		t.Errorf("the public packages are %v (%v), and the manual names %v", got, err, want)
	}
}

// internalTypes returns the uses of internal packages in a file's exported signatures and fields.
func internalTypes(file *ast.File) (uses []*ast.SelectorExpr) {
	internal := map[string]bool{}
	for _, spec := range file.Imports {
		from := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(from)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		internal[name] = strings.Contains(from, "/internal/")
	}
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return node.Recv == nil || hasExportedName(node.Recv.List[0].Type)
		case *ast.BlockStmt, *ast.ValueSpec:
			return false
		case *ast.TypeSpec:
			return !node.Assign.IsValid() // an alias gives a type its public name
		case *ast.SelectorExpr:
			if from, ok := node.X.(*ast.Ident); ok && internal[from.Name] {
				uses = append(uses, node)
			}
		}
		return true
	})
	return uses
}

func hasExportedName(receiver ast.Expr) bool {
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	name, ok := receiver.(*ast.Ident)
	return ok && name.IsExported()
}
