package finding

import (
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Command joins words into a shell command, quoting those that need it.
//
// Any word may be text from the cluster, and quoting does not stop a program
// from taking an owner named --all for a flag. So a leading dash is written as
// an escape, unless flagsOf lists the word. No object that a command refers to
// can have such a name, and the command then fails with "not found".
func Command(words ...string) string {
	flags := flagsOf(subcommand(words))
	quoted := make([]string, len(words))
	for i, word := range words {
		isNamespaceFlag := i == 1 && word == "-n"
		if isNamespaceFlag || matchesAny(flags, word) {
			quoted[i] = quoteForShell(word)
		} else {
			quoted[i] = Word(word)
		}
	}
	return strings.Join(quoted, " ")
}

// Word returns text as one word of a command, and never as a flag.
func Word(text string) string {
	if strings.HasPrefix(text, "-") {
		text = `\x2d` + text[1:]
	}
	return quoteForShell(text)
}

// Kubectl returns a kubectl command in a namespace.
func Kubectl(namespace string, words ...string) string {
	return Command(append([]string{"kubectl", "-n", namespace}, words...)...)
}

// Evict returns a command that evicts one pod. Unlike a deletion, that can be
// refused by its PodDisruptionBudget and by the guard.
func Evict(namespace, pod string) string {
	name, _ := json.Marshal(pod) // A string always can be.
	eviction := `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":` + string(name) + `}}`
	address := "/api/v1/namespaces/" + url.PathEscape(namespace) + "/pods/" + url.PathEscape(pod) + "/eviction"
	return Command("echo", eviction) + " | " + Command("kubectl", "create", "--raw", address, "-f", "-")
}

// subcommand returns the word after the program and its namespace.
func subcommand(words []string) string {
	switch {
	case len(words) > 3 && words[1] == "-n":
		return words[3]
	case len(words) > 1:
		return words[1]
	}
	return ""
}

// flagsOf returns patterns for the flags that suggested commands give to a
// subcommand of kubectl or holdpoint. A name that equals one of them passes for
// it, so list none that widens a change, such as delete's --all or --force.
func flagsOf(subcommand string) []string {
	switch subcommand {
	case "annotate":
		return []string{"--overwrite"}
	case "create":
		return []string{"--selector", "--min-available", "--raw", "-f", "-"}
	case "drain":
		return []string{"--ignore-daemonsets", "--timeout=*"}
	case "exec":
		return []string{"-c", "-it", "--", "-server", "-remove"}
	case "get":
		return []string{"-o", "-l", "-L", "--field-selector"}
	case "label":
		return []string{"--overwrite", "-l"}
	case "logs":
		return []string{"-c", "--all-containers", "--tail=*"}
	case "patch":
		return []string{"-p", "--type", "--type=merge", "--subresource=status"}
	case "rebalance":
		return []string{"-n"}
	case "wait":
		return []string{"--for=*", "--field-selector", "--timeout=*"}
	case "waive":
		// A target has a slash, or is a namespace whose name has been validated, so it cannot equal --all.
		return []string{"--all", "--check", "--reason", "--gate-only", "--for", "--why", "--state.configmap=*/*"}
	}
	return nil
}

func matchesAny(patterns []string, word string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := path.Match(pattern, word)
		return err == nil && matched
	})
}

func quoteForShell(word string) string {
	if word != "" && !strings.ContainsFunc(word, specialToShell) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// quotedWord matches what quoteForShell writes.
var quotedWord = regexp.MustCompile(`'(?:'\\''|[^'])*'|\S+`)

// Words undoes Command.
func Words(command string) []string {
	words := quotedWord.FindAllString(command, -1)
	for i, word := range words {
		if len(word) > 1 && word[0] == '\'' {
			words[i] = strings.ReplaceAll(word[1:len(word)-1], `'\''`, "'")
		}
	}
	return words
}

func specialToShell(r rune) bool {
	isLetterOrDigit := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
	return !isLetterOrDigit && !strings.ContainsRune("-_./:=,@+%", r)
}
