// Package jsonnet is Holdpoint's monitoring mixin. It has no Go API: this file
// only lets go generate render the mixin into generated/.
package jsonnet

//go:generate go tool -modfile=../test/tools/go.mod jsonnet --string --multi generated render.jsonnet
