package finding_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestANameCannotPassForAFlag(t *testing.T) {
	for got, want := range map[string]string{
		finding.Kubectl("shop", "edit", "cluster", "--help"):                    `kubectl -n shop edit cluster '\x2d-help'`,
		finding.Kubectl("shop", "edit", "--kubeconfig=/tmp/x", "db"):            `kubectl -n shop edit '\x2d-kubeconfig=/tmp/x' db`,
		finding.Kubectl("shop", "delete", "pod", "--all"):                       `kubectl -n shop delete pod '\x2d-all'`,
		finding.Kubectl("shop", "delete", "pod", "-l"):                          `kubectl -n shop delete pod '\x2dl'`,
		finding.Kubectl("-A", "get", "pod", "-o=name", "-o", "yaml"):            `kubectl -n '\x2dA' get pod '\x2do=name' -o yaml`,
		finding.Command("kubectl", "cordon", "a", "-n"):                         `kubectl cordon a '\x2dn'`,
		finding.Command("holdpoint", "waive", "--all/db", "--for", "4h"):        `holdpoint waive '\x2d-all/db' --for 4h`,
		finding.Kubectl("shop", "annotate", "--overwrite", "pvc", "db-0", "a-"): `kubectl -n shop annotate --overwrite pvc db-0 a-`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// A flag that flagsOf lacks would be escaped like a name, and spoil its command.
func TestEveryFlagInTheSourceIsKept(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			command := commandOf(node)
			if command != "" {
				checked++
			}
			if strings.Contains(command, `\x2d`) {
				t.Errorf("%s suggests %s; add the flag to flagsOf", path, command)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Errorf("checked %d commands: %v", checked, err)
	}
}

// commandOf returns what a call of finding.Command or finding.Kubectl makes of
// the string literals in its arguments, or "" for any other node.
func commandOf(node ast.Node) string {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return ""
	}
	function, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return ""
	}
	if name, ok := function.X.(*ast.Ident); !ok || name.Name != "finding" {
		return ""
	}
	switch function.Sel.Name {
	case "Command":
		return finding.Command(wordsOf(call.Args)...)
	case "Kubectl":
		return finding.Kubectl("shop", wordsOf(call.Args[1:])...)
	}
	return ""
}

// wordsOf puts a stand-in for each word that is computed.
func wordsOf(arguments []ast.Expr) []string {
	const computed = "a/b"
	var words []string
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case *ast.BasicLit:
			word, _ := strconv.Unquote(argument.Value)
			words = append(words, word)
		case *ast.BinaryExpr:
			words = append(words, strings.Join(wordsOf([]ast.Expr{argument.X, argument.Y}), ""))
		case *ast.CompositeLit:
			words = append(words, wordsOf(argument.Elts)...)
		case *ast.CallExpr:
			// Words may be put together with append or slices.Concat.
			words = append(words, wordsOf(argument.Args)...)
			if len(argument.Args) == 0 {
				words = append(words, computed)
			}
		default:
			words = append(words, computed)
		}
	}
	return words
}
