package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// kubectlStyle rewrites the spellings that kubectl's users type and kingpin
// does not take: -n=foo, --flag=false, -f - and a bare --dry-run.
func kubectlStyle(app *kingpin.Application, args []string) []string {
	model := app.Model()
	flags := slices.Clone(model.Flags)
	for _, c := range model.Commands {
		flags = append(flags, c.Flags...)
	}
	var rewritten []string
	for i := 0; i < len(args); i++ {
		name, value, assigned := strings.Cut(args[i], "=")
		at := slices.IndexFunc(flags, func(f *kingpin.FlagModel) bool {
			return name == "--"+f.Name || f.Short != 0 && name == "-"+string(f.Short)
		})
		if at < 0 {
			rewritten = append(rewritten, args[i])
			continue
		}
		flag := flags[at]
		on, err := strconv.ParseBool(value)
		switch {
		case flag.IsBoolFlag() && err == nil && on:
			rewritten = append(rewritten, "--"+flag.Name)
		case flag.IsBoolFlag() && err == nil:
			rewritten = append(rewritten, "--no-"+flag.Name)
		case flag.Name == "dry-run" && !flag.IsBoolFlag() && !assigned:
			rewritten = append(rewritten, "--dry-run=client")
		case flag.IsBoolFlag(), !assigned && i+1 == len(args):
			rewritten = append(rewritten, args[i])
		case assigned:
			rewritten = append(rewritten, "--"+flag.Name+"="+value)
		default:
			i++
			rewritten = append(rewritten, "--"+flag.Name+"="+args[i])
		}
	}
	return rewritten
}
