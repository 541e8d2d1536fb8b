package systems_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/internal/systems"
)

var (
	// word splits CassKop, cass-operator and ECKNode alike.
	word      = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)
	afterCaps = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)

	// mayNameProducts matches the definitions' package, tests and their helpers,
	// and the files of the two checks that are about one product and of their inputs.
	mayNameProducts = regexp.MustCompile(`^internal/systems/|^test/|^internal/fixture/|_test\.go$|znode|zookeeper|imageconfig`)
	// handOver matches what it takes to pass those two checks their inputs.
	handOver = regexp.MustCompile(`"[^"]*/internal/(input/zookeeper|systems/pravega|systems/cassoperator/imageconfig)"|\bzookeeper\.[A-Z]|\bpravega\.Probes\b`)
)

func wordsOf(text string) []string {
	return word.FindAllString(afterCaps.ReplaceAllString(text, "$1 $2"), -1)
}

func squash(words []string) string { return strings.ToLower(strings.Join(words, "")) }

// productNames returns the names, titles and API groups in the catalog, and
// other names that the same products go by.
func productNames() map[string]bool {
	names := strings.Fields("ceph cnpg crunchy galera k8ssandra loki mariadb mimir mongo openbao opensearch patroni percona postgres pravega valkey")
	for _, d := range systems.Builtin().All {
		// A definition of budgets alone may be of a convention, such as that tasks end, and not of a product.
		if len(d.Members) > 0 || d.Resource != nil || slices.ContainsFunc(d.Budgets, func(b systems.Budget) bool { return b.OpensOn != systems.OpensOnCompletion }) {
			names = append(names, d.Name, d.String())
		}
		for _, resource := range d.Resources() {
			names = append(names, resource.Group)
		}
	}
	products := map[string]bool{}
	for _, name := range names {
		products[squash(wordsOf(name))] = true
	}
	// These are also where Kubernetes keeps its objects, and where Holdpoint's metrics and alerts go.
	for _, name := range []string{"etcd", "prometheus", "alertmanager"} {
		delete(products, name)
	}
	return products
}

// productIn returns the first product that a line of Go names, or "".
func productIn(line string, products map[string]bool) string {
	const longestName = 6
	words := wordsOf(handOver.ReplaceAllString(line, " "))
	for start := range words {
		for end := start + 1; end <= min(start+longestName, len(words)); end++ {
			if name := squash(words[start:end]); products[name] {
				return name
			}
		}
	}
	return ""
}

func TestOnlyTheDefinitionsNameProducts(t *testing.T) {
	products, module, read := productNames(), os.DirFS("../.."), 0
	err := fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || mayNameProducts.MatchString(path) {
			return err
		}
		text, err := fs.ReadFile(module, path)
		read++
		for i, line := range strings.Split(string(text), "\n") {
			if name := productIn(line, products); name != "" {
				t.Errorf("%s:%d names %s; what is known of a product belongs in its definition or its hook", path, i+1, name)
			}
		}
		return err
	})
	if err != nil || read == 0 {
		t.Fatalf("read %d files: %v", read, err)
	}
}

func TestAProductIsFoundHoweverItIsSpelt(t *testing.T) {
	products := productNames()
	for line, want := range map[string]string{
		"func isCassKop() bool":                 "casskop",
		"// As under cass-operator.":            "cassoperator",
		"var newECKNode int":                    "eck",
		`group := "db.orange.com"`:              "dborangecom",
		`log.Info("ZooKeeper is down")`:         "zookeeper",
		"x := pravega.Convert":                  "pravega",
		"check(deck, consult, elastic)":         "",
		"prober *zookeeper.Prober":              "",
		"// After a restore of etcd, two tasks": "",
	} {
		if got := productIn(line, products); got != want {
			t.Errorf("%s names %q, want %q", line, got, want)
		}
	}
}
